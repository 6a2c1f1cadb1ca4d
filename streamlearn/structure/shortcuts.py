"""Edges that only repeat what two others say. Only direct influence is an edge."""

from collections import defaultdict
from collections.abc import Sequence

from streamlearn.structure.ddin.penalty import between
from streamlearn.structure.influence import Influence
from streamlearn.structure.signals import Signal, StateSignal

Edges = dict[tuple[str, str], Influence]

# As shares of the gains of the two edges that an echo repeats.
_ECHO = 0.35, 0.5  # with no crowding, and with full
_FAINT_ECHO = 0.04  # whatever its delay

_LOUDEST_ECHO, _ONE_THING = 0.6, 0.95  # strengths


class Shortcuts:
    def __init__(self, edges: Edges, signals: Sequence[Signal], crowding: float) -> None:
        self._edges, self._most_share = dict(edges), between(_ECHO, crowding)
        self._around: dict[str, list[str]] = defaultdict(list)
        for source, target in edges:
            self._around[target].append(source)
            self._around[source].append(target)
        numeric = {s.process: s.model.numeric for s in signals if isinstance(s, StateSignal)}
        self._switched = {process for process, own in numeric.items() if not own.all()}
        # Switches and words are seen without noise, so nothing leaks past them.
        self._exact = {
            process for process, own in numeric.items() if not own.any() and crowding < 0.5
        }

    def removed(self) -> list[Influence]:
        """The edges that are left when shortcuts go, weakest first."""
        for pair, edge in sorted(self._edges.items(), key=lambda item: item[1].gain):
            middles = [middle for middle in self._around[edge.target] if middle != edge.source]
            repeats = (self._echoes(edge, m) or self._goes_to_a_copy(edge, m) for m in middles)
            if not edge.required and any(repeats):
                del self._edges[pair]
        return [self._edges[pair] for pair in sorted(self._edges)]

    def _echoes(self, edge: Influence, middle: str) -> bool:
        """Whether two far stronger edges, a chain or a fork, have the same delay between them.

        A middle process that is seen through noise lets some of its cause's influence past it.
        """
        last = self._edges.get((middle, edge.target))
        if not last or edge.strength > _LOUDEST_ECHO:
            return False
        for pair, way in ((edge.source, middle), 1), ((middle, edge.source), -1):
            if first := self._edges.get(pair):
                share = edge.gain / max(min(first.gain, last.gain), 1e-9)
                in_time = abs(last.term.delay + way * first.term.delay - edge.term.delay) <= 1
                leaky = middle not in self._exact
                if share < _FAINT_ECHO or (share < self._most_share and in_time and leaky):
                    return True
        return False

    def _goes_to_a_copy(self, edge: Influence, original: str) -> bool:
        """Whether its target only shows what another does, which the source acts on as well.

        The data cannot tell which is the copy. But a switch is thrown, and a pressure follows it.
        """
        twin = self._edges.get((original, edge.target)) or self._edges.get((edge.target, original))
        other = self._edges.get((edge.source, original))
        if not (twin and other and edge.term.delay) or edge.target in self._switched:
            return False
        same = twin.term.delay == 0 and twin.strength > _ONE_THING
        return same and abs(other.term.delay - edge.term.delay) <= 1

"""All of the table families together, and the edges that they amount to."""

from collections.abc import Iterator, Sequence

import networkx as nx

from streamlearn.config.learning import Link
from streamlearn.config.settings import Settings
from streamlearn.errors import ConfigError
from streamlearn.structure.ddin.score import CHANGE, Parents, Term
from streamlearn.structure.ddin.search import Structure, total_score
from streamlearn.structure.ddin.tables.data import CompleteData
from streamlearn.structure.ddin.tables.family import TableFamily, parent
from streamlearn.structure.ddin.tables.rows import Lagged
from streamlearn.structure.influence import Influence, log_odds
from streamlearn.structure.series import Features
from streamlearn.structure.signals import Signal

_CLEAR_DIRECTION_NATS = 4.0


class TableNetwork:
    """Starts with the required edges alone."""

    def __init__(self, signals: Sequence[Signal], settings: Settings, alpha: int) -> None:
        self.data = CompleteData(signals, alpha)
        self.families = {c: TableFamily(c, self.data, settings) for c in self.data.states}
        self.parents: Structure = {child: frozenset() for child in self.families}
        for link in settings.knowledge.required:
            self._require(link)

    def offer(self, source: int, child: int) -> None:
        """Add the edge, unless it closes a cycle, or breaks a limit or the prior knowledge."""
        parents = self.parents[child] | {parent(source)}
        if self.families[child].allows(parents) and not _closes_cycle(source, child, self.parents):
            self.parents[child] = parents

    def surprises(self, child: int) -> Features:
        """Tables forecast no number, so for an edge's summary every move is a surprise."""
        return self.data.signals[child].view(CHANGE)

    def influences(self) -> list[Influence]:
        """One for each ordered pair of processes: that of its strongest pair of signals."""
        found = [edge for child in self.families for edge in self._influences_on(child)]
        found.sort(key=lambda edge: (edge.required, edge.gain))
        edges = {(edge.source, edge.target): edge for edge in found}
        for pair, edge in sorted(edges.items(), key=lambda item: item[1].gain):
            if not edge.directed and pair[::-1] in edges:
                del edges[pair]
        return [edges[pair] for pair in sorted(edges)]

    def _require(self, link: Link) -> None:
        """Put in the best edge from a signal of one process to a signal of the other."""
        options = [
            (family.score(self.parents[c] | {parent(s)}) - family.score(self.parents[c]), s, c)
            for c, family in self.families.items()
            for s in family.sources
            if Link(family.process_of(s), family.process) == link
        ]
        acyclic = [(g, s, c) for g, s, c in options if not _closes_cycle(s, c, self.parents)]
        if options and not acyclic:
            raise ConfigError(
                f"The required edge {link.source} -> {link.target} closes a cycle of required "
                "edges, and `ddin.family: tables` allows none. Remove one, or use `additive`."
            )
        if acyclic:
            _, source, child = max(acyclic)
            self.parents[child] |= {parent(source)}
            self.families[child].required = self.parents[child]

    def _influences_on(self, child: int) -> Iterator[Influence]:
        family, parents, alpha = self.families[child], self.parents[child], self.data.alpha
        for term in sorted(parents):
            if family.process_of(term.source) == family.process:
                continue
            others = parents - {term}
            without = family.log_likelihood(others)
            gain = family.log_likelihood(parents) - without
            price = family.price * (family.dimension(parents) - family.dimension(others))
            delay = _most_telling_delay(family, others, term.source)
            yield Influence(
                family.process_of(term.source),
                family.process,
                child,
                Term(term.source, delay),
                (0, alpha),
                gain,
                gain / max(-without, 1e-9),
                log_odds(gain, max(price, 1.0), crowding=0.0),
                ("ddin",),
                directed=delay > 0 or not self._reversible(term.source, child),
                required=term in family.required,
            )

    def _reversible(self, source: int, child: int) -> bool:
        """Whether the edge could point the other way, and score about as well."""
        cut = self.parents | {child: self.parents[child] - {parent(source)}}
        turned = {child: cut[child], source: cut[source] | {parent(child)}}
        if _closes_cycle(child, source, cut):
            return False
        now = total_score(self.families, {c: self.parents[c] for c in turned})
        allowed = all(self.families[c].allows(parents) for c, parents in turned.items())
        return allowed and total_score(self.families, turned) > now - _CLEAR_DIRECTION_NATS


def _closes_cycle(source: int, child: int, structure: Structure) -> bool:
    """Whether adding that edge to the structure would."""
    to_parents = {c: [term.source for term in parents] for c, parents in structure.items()}
    return bool(nx.has_path(nx.DiGraph(to_parents), source, child))


def _most_telling_delay(family: TableFamily, others: Parents, source: int) -> int:
    delays = range(family.data.alpha + 1)
    return max(delays, key=lambda delay: family.log_likelihood(others, Lagged(source, delay)))

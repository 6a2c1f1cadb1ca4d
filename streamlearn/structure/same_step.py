"""Influence faster than a step: CBL on what the delayed edges leave unexplained."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import networkx as nx
import numpy as np

from streamlearn.config.settings import Settings
from streamlearn.structure.cbl import learn_cbl
from streamlearn.structure.cbl.pattern import Pair
from streamlearn.structure.closeness import Closeness
from streamlearn.structure.coincidence import coinciding
from streamlearn.structure.ddin.penalty import between
from streamlearn.structure.ddin.score import CHANGE, Term
from streamlearn.structure.influence import Influence, log_odds
from streamlearn.structure.series import Features
from streamlearn.structure.signals import Signal

# Each pair of figures is for a plant that is not crowded, and for one that fully is.
_FLOOR_NATS = 0.0002, 0.03  # a step
_LEAK = 0.2, 0.6  # the share of a pair's dependence that may get past a true mediator
_KEPT_GIVEN_ALL = 0.25, 1.25

_CLEAR_LEAD = 3.0  # standard errors
_ONE_AND_THE_SAME = 0.97  # Of a link this strong, any lead is a quirk of the two models.
_CHANCE_NATS = 10


class SameStep:
    """The links, and the evidence behind them."""

    def __init__(
        self,
        signals: Sequence[Signal],
        surprises: Sequence[Features],
        residuals: Sequence[Features],
        crowding: float,
        settings: Settings,
    ) -> None:
        """`surprises` are what a signal's own past leaves; `residuals`, what parents leave too."""
        self.graph: nx.Graph[str] = nx.Graph()
        """Of processes. Each edge holds its `link`."""
        self.graph.add_nodes_from(signal.process for signal in signals)
        joined = coinciding(signals, residuals, settings.cbl)
        involved = np.flatnonzero(joined.any(axis=0)).tolist()
        self._variables = {signal: variable for variable, signal in enumerate(involved)}
        if not involved:
            return
        self._closeness = Closeness(
            [signals[s] for s in involved],
            [surprises[s] for s in involved],
            joined[np.ix_(involved, involved)],
            leak=between(_LEAK, crowding),
        )
        names = [signals[s].process for s in involved]
        for link in _Linker(self._closeness, involved, names, crowding, settings).links():
            if not self.graph.has_edge(link.source, link.target):
                self.graph.add_edge(link.source, link.target, link=link)

    @property
    def links(self) -> list[Influence]:
        return [held["link"] for held in self.graph.edges.values()]

    def spill(self, edge: Influence) -> float:
        """How plainly a delayed edge carries on the link on its pair, in standard errors."""
        return self._closeness.spill(
            self._end(edge.source, edge.target), self._end(edge.target, edge.source)
        )

    def survival(self, edge: Influence, path: list[str]) -> float:
        """The share of what an edge's source foretells that is left, given those on the path."""
        if not {edge.term.source, edge.child} <= self._variables.keys():
            return 1.0
        middles = {self._end(*hop) for hop in pairwise(path[1:])}
        ends = self._variables[edge.term.source], self._variables[edge.child]
        given, alone = (self._closeness.shared(*ends, known).forward for known in (middles, ()))
        return given / max(alone, 1e-9)

    def _end(self, process: str, other: str) -> int:
        """The variable by which a process is linked to another."""
        link: Influence = self.graph.edges[process, other]["link"]
        return self._variables[link.term.source if link.source == process else link.child]


@dataclass(frozen=True)
class _Linker:
    """CBL over the variables of `closeness`, each of which is one of `signals`, of a process."""

    closeness: Closeness
    signals: list[int]
    processes: list[str]
    crowding: float
    settings: Settings

    def links(self) -> Iterator[Influence]:
        """Strongest first."""
        total, floor = self.closeness.total, between(_FLOOR_NATS, self.crowding)
        forbidden = [(x, y) for x, y in np.argwhere(total).tolist() if not self._allows(x, y)]
        found = learn_cbl(self.closeness, self.settings.cbl, floor=floor, forbidden=forbidden)
        pairs = found.arcs | found.links
        # Where all move together, so do the causes of one effect, and colliders say nothing.
        arcs = set() if self.crowding else found.arcs
        for x, y in sorted([*pairs, *self._cancelled(pairs, floor)], key=lambda p: (-total[p], p)):
            yield self._link(*self._oriented(x, y, arcs), floor)

    def _allows(self, x: int, y: int) -> bool:
        return self.settings.knowledge.allows(self.processes[x], self.processes[y])

    def _cancelled(self, pairs: set[Pair], floor: float) -> Iterator[Pair]:
        """Pairs that CBL cut, though they stay close given all of their neighbours.

        In a dense graph, its search finds a set under which two paths happen to cancel.
        """
        closeness, skeleton = self.closeness, nx.Graph(sorted(pairs))
        for x, y in np.argwhere(np.triu(closeness.total) > floor).tolist():
            cut = x in skeleton and y in skeleton and not skeleton.has_edge(x, y)
            if cut and (self._allows(x, y) or self._allows(y, x)):
                nats = sum(closeness.shared(x, y, {*skeleton[x], *skeleton[y]}))
                chance = (closeness.degrees(x, y) / 2 + _CHANCE_NATS) / closeness.steps
                kept = closeness.total[x, y] * between(_KEPT_GIVEN_ALL, self.crowding)
                if nats > max(kept, floor + chance):
                    yield x, y

    def _oriented(self, x: int, y: int, arcs: set[Pair]) -> tuple[int, int, bool]:
        """Source, target, and whether that is known: from knowledge, a lead or a collider."""
        if self._allows(x, y) != self._allows(y, x):
            return (x, y, True) if self._allows(x, y) else (y, x, True)
        lead = self.closeness.lead(x, y)
        if self.closeness.strength(x, y) < _ONE_AND_THE_SAME:
            if abs(lead) > _CLEAR_LEAD:
                return (x, y, True) if lead > 0 else (y, x, True)
            if (x, y) in arcs:
                return x, y, True
        return min(x, y), max(x, y), False

    def _link(self, x: int, y: int, directed: bool, floor: float) -> Influence:
        closeness = self.closeness
        gain = float(closeness.total[x, y]) * closeness.steps
        price = float(floor * closeness.steps + closeness.degrees(x, y) + _CHANCE_NATS)
        return Influence(
            self.processes[x],
            self.processes[y],
            self.signals[y],
            Term(self.signals[x], 0, CHANGE),
            (0, int(directed)),
            gain,
            closeness.strength(x, y),
            log_odds(gain, price, self.crowding),
            ("cbl",),
            directed,
        )

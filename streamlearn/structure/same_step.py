"""Influence faster than a step: CBL on what the delayed edges leave unexplained."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from streamlearn.config.settings import Settings
from streamlearn.structure.bins import surprise_codes
from streamlearn.structure.cbl import IndependenceTest, learn_cbl
from streamlearn.structure.closeness import Closeness
from streamlearn.structure.counting import Samples
from streamlearn.structure.ddin.score import CHANGE, Term
from streamlearn.structure.influence import Influence, log_odds
from streamlearn.structure.knobs import K
from streamlearn.structure.series import Features
from streamlearn.structure.signals import Signal

_LEAST_NATS = K("F0",0.0005)  # a step


@dataclass(frozen=True)
class SameStep:
    links: list[Influence]
    graph: "nx.Graph[str]"
    """The links between processes, each with its `gain`."""
    closeness: Closeness | None = None
    variables: dict[int, int] = field(default_factory=dict)
    """The number that `closeness` knows each signal by."""

    def survival(self, source: int, child: int, path: list[str]) -> float:
        """The share of what `source` foretells of `child` that is left, given those between."""
        if not self.closeness or not {source, child} <= self.variables.keys():
            return 1.0
        between = {self.graph.edges[hop]["ends"][hop[0]] for hop in pairwise(path[1:])}
        ends = self.variables[source], self.variables[child]
        given, alone = (self.closeness.shared(*ends, known).forward for known in (between, ()))
        return given / max(alone, 1e-9)


def find_links(
    signals: Sequence[Signal],
    surprises: Sequence[Features],
    residuals: Sequence[Features],
    crowding: float,
    settings: Settings,
) -> SameStep:
    """`surprises` are what a signal's own past leaves; `residuals`, what its parents also leave."""
    graph: nx.Graph[str] = nx.Graph()
    graph.add_nodes_from(signal.process for signal in signals)
    joined = _joined(signals, residuals, settings)
    involved = np.flatnonzero(joined.any(axis=0)).tolist()
    if not involved:
        return SameStep([], graph)
    closeness = Closeness(
        [signals[s] for s in involved],
        [surprises[s] for s in involved],
        joined[np.ix_(involved, involved)],
        leak=K("KA",0.2) + K("KB",0.4) * crowding,
    )
    # Where most pairs are close, being that close says nothing.
    pairs = len(signals) * (len(signals) - 1)
    usual = np.median(np.append(closeness.total[closeness.total > 0], np.zeros(pairs - joined.sum())))
    floor = max(_LEAST_NATS + K("FC",.03) * crowding, float(usual) * K("CF",.5) * (len(graph) > 5))
    names = [signals[s].process for s in involved]
    forbidden = [
        (x, y)
        for x, y in np.argwhere(closeness.total).tolist()
        if not settings.knowledge.allows(names[x], names[y])
    ]
    found = learn_cbl(closeness, settings.cbl, floor=floor, forbidden=forbidden)
    links = []
    for x, y in sorted(found.arcs | found.links, key=lambda pair: (-closeness.total[pair], pair)):
        if not graph.has_edge(names[x], names[y]):
            x, y, directed = _orient(closeness, x, y, found.arcs, forbidden, crowding)
            gain = closeness.total[x, y] * closeness.steps
            price = floor * closeness.steps + closeness.degrees(x, y) + 5
            graph.add_edge(names[x], names[y], gain=gain, ends={names[x]: x, names[y]: y})
            links.append(
                Influence(
                    names[x],
                    names[y],
                    involved[y],
                    Term(involved[x], 0, CHANGE),
                    (0, 0 if not directed else 1),
                    gain,
                    float(-np.expm1(-2 * closeness.total[x, y] / closeness.widths[y])),
                    log_odds(gain, float(price), crowding),
                    ("cbl",),
                    directed,
                )
            )
    return SameStep(links, graph, closeness, {s: v for v, s in enumerate(involved)})


def _joined(
    signals: Sequence[Signal], residuals: Sequence[Features], settings: Settings
) -> NDArray[np.bool_]:
    """The pairs from different processes whose residuals are dependent within a step."""
    rows, firsts = np.vstack(residuals), np.cumsum([0, *map(len, residuals[:-1])])
    steps, products = rows.shape[1], (rows @ rows.T) ** 2
    correlated = np.add.reduceat(np.add.reduceat(products, firsts), firsts, axis=1) / steps**2
    # Measured against their own spread, a few coincidences or a shared storm count for little.
    squares = np.square(rows, out=rows)
    steady = products / (squares @ squares.T + 1e-9)
    steady = np.maximum.reduceat(np.maximum.reduceat(steady, firsts), firsts, axis=1)
    names, pairs = np.array([signal.process for signal in signals]), math.comb(len(signals), 2)
    likely = (steady > K("Z2",6) + np.log(pairs)) & (correlated > K("EC",.0003)) & (names[:, None] != names)
    # Counting has the last word, except that its bins blur a few large coincidences.
    joined = likely & (correlated > max(K("C2",0.02), 50 / steps))
    doubtful = np.argwhere(np.triu(likely & ~joined)).tolist()
    if doubtful:
        codes = np.array([surprise_codes(*pair) for pair in zip(signals, residuals, strict=True)])
        test = IndependenceTest(Samples(codes), settings.cbl)
        for x, y in doubtful:
            joined[x, y] = joined[y, x] = not test.separated(x, y)
    return np.asarray(joined & joined.T)


def _orient(
    closeness: Closeness,
    x: int,
    y: int,
    arcs: set[tuple[int, int]],
    forbidden: list[tuple[int, int]],
    crowding: float,
) -> tuple[int, int, bool]:
    """Source, target, and whether that is known: from what is forbidden, or from which leads."""
    forward, backward, _ = (nats * closeness.steps for nats in closeness.shared(x, y))
    if (x, y) in forbidden or ((y, x) not in forbidden and backward > forward):
        x, y, forward, backward = y, x, backward, forward
    leads = forward - backward > (K("LG",10) + closeness.degrees(x, y) / 2) * (1 + 2 * crowding)
    if (y, x) in forbidden or (leads and forward > K("LR",2) * backward):
        return x, y, True
    if K("ARC",0) and not crowding and ((x, y) in arcs or (y, x) in arcs):
        return (x, y, True) if (x, y) in arcs else (y, x, True)
    return min(x, y), max(x, y), False

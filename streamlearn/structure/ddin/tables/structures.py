"""The paper's search, and the structures that it compares it with.

Each obeys the prior knowledge and the limits. The paper's "no structure" is the required edges
alone when there are none, its "true structure" is the same with the true ones, and a limited
in-degree is `max_parents`.
"""

import random
from collections.abc import Sequence

import networkx as nx

from streamlearn.config.settings import Settings
from streamlearn.structure.ddin.score import CachedFamily
from streamlearn.structure.ddin.search import search
from streamlearn.structure.ddin.tables.family import parent
from streamlearn.structure.ddin.tables.network import TableNetwork
from streamlearn.structure.signals import Signal

_PAPERS_ALPHA, _PAPERS_EDGES_A_NODE = 2, 1.5


def learn_tables(signals: Sequence[Signal], settings: Settings, step_s: float) -> TableNetwork:
    alpha = settings.ddin.alpha
    if alpha is None:
        alpha = settings.max_delay.steps(step_s) if settings.max_delay else _PAPERS_ALPHA
    network = TableNetwork(signals, settings, alpha)
    match settings.ddin.structure:
        case "search":
            cached = {child: CachedFamily(family) for child, family in network.families.items()}
            network.parents = search(cached, network.parents, settings.ddin)
        case "tree":
            _span(network)
        case "random":
            _scatter(network)
    return network


def _scatter(network: TableNetwork) -> None:
    """As densely as the paper's ground truth, if there is room."""
    pairs = _pairs(network)
    random.Random(0).shuffle(pairs)
    for source, child in pairs:
        if sum(map(len, network.parents.values())) < _PAPERS_EDGES_A_NODE * len(network.parents):
            network.offer(source, child)


def _span(network: TableNetwork) -> None:
    """The maximum-weight spanning tree, where an edge weighs what it adds to the score.

    Delays make that weight differ with direction, so this is Edmonds's algorithm and not Prim's.
    """
    gains = {}
    for source, child in _pairs(network):
        family, alone = network.families[child], frozenset({parent(source)})
        if family.allows(alone):
            gains[source, child] = family.score(alone) - family.score(frozenset())
    # Enough that one edge more always beats any choice among edges, so that the tree spans.
    bonus = 1 + sum(map(abs, gains.values()))
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_weighted_edges_from((*pair, gain + bonus) for pair, gain in gains.items())
    for source, child in sorted(nx.maximum_branching(graph).edges):
        network.offer(source, child)


def _pairs(network: TableNetwork) -> list[tuple[int, int]]:
    return [(source, child) for child, f in network.families.items() for source in f.sources]

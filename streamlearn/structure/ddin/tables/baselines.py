"""The structures that the paper compares its search with. Each obeys knowledge and the limits.

No structure is a `TableNetwork` that has not searched, and a limited in-degree is `max_parents`.
"""

import random
from collections.abc import Iterable

import networkx as nx

from streamlearn.errors import InputError
from streamlearn.structure.ddin.search import Structure
from streamlearn.structure.ddin.tables.family import parent
from streamlearn.structure.ddin.tables.network import TableNetwork


def given_structure(network: TableNetwork, edges: Iterable[tuple[int, int]]) -> Structure:
    """From (source, child) pairs of signals, such as those of the true structure."""
    structure = dict(network.parents)
    for source, child in edges:
        if not _add(network, structure, source, child):
            raise InputError(
                f"The edge {source} -> {child} closes a cycle, or breaks a limit or the "
                "prior knowledge. Remove it, or change the settings."
            )
    return structure


def random_structure(network: TableNetwork, edges: int, seed: int = 0) -> Structure:
    """With that many edges, or as many as there is room for."""
    structure = dict(network.parents)
    pairs = _pairs(network)
    random.Random(seed).shuffle(pairs)
    for source, child in pairs:
        if sum(map(len, structure.values())) < edges:
            _add(network, structure, source, child)
    return structure


def spanning_tree(network: TableNetwork) -> Structure:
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
    structure = dict(network.parents)
    for source, child in sorted(nx.maximum_branching(graph).edges):
        _add(network, structure, source, child)
    return structure


def _pairs(network: TableNetwork) -> list[tuple[int, int]]:
    return [(source, child) for child, f in network.families.items() for source in f.sources]


def _add(network: TableNetwork, structure: Structure, source: int, child: int) -> bool:
    parents = structure[child] | {parent(source)}
    if not network.families[child].allows(parents) or network.closes_cycle(
        source, child, structure
    ):
        return False
    structure[child] = parents
    return True

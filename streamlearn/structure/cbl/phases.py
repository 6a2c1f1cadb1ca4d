"""Drafting, thickening and thinning: section 3.1 of Cheng, Bell and Liu."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from networkx.utils import UnionFind

from streamlearn.config.learning import Cbl
from streamlearn.structure.cbl.independence import IndependenceTest, InformationSource
from streamlearn.structure.cbl.orientation import orient_edges
from streamlearn.structure.cbl.pattern import Constraints, Nodes, Pair, Pattern
from streamlearn.structure.cbl.separation import Separator
from streamlearn.structure.counting import Floats

Procedure = Callable[[int, int], Nodes | None]


class Phase(NamedTuple):
    edges: list[Pair]
    """At the end of the phase, low index first."""
    tests: Counter[int]
    """By the size of the condition-set."""


class CblResult(NamedTuple):
    arcs: set[Pair]
    """Edges with a direction, as (source, target)."""
    links: set[Pair]
    """Edges with none, low index first."""
    phases: dict[str, Phase]
    """Drafting, thickening, thinning and orienting."""


def learn_cbl(
    source: InformationSource,
    settings: Cbl,
    *,
    floor: float = 0.0,
    required: Iterable[Pair] = (),
    forbidden: Iterable[Pair] = (),
    order: Sequence[int] | None = None,
) -> CblResult:
    """Learn a network's equivalence class from tests of conditional independence.

    A pair with less corrected information than `floor` nats counts as separated. `required`
    arcs must have no cycle. `order` lists every variable, causes first, if that is known.
    """
    places = None if order is None else np.argsort(order).tolist()
    constraints = Constraints(frozenset(required), frozenset(forbidden), places)
    test = IndependenceTest(source, settings, floor=floor)
    graph = Pattern(source.variables)
    closeness = test.closeness()
    quick, thorough = _procedures(Separator(graph, test, closeness), settings, places)
    separating: dict[Pair, Nodes] = {}
    phases: dict[str, Phase] = {}

    def finish(phase: str) -> None:
        phases[phase] = Phase(graph.edges(), test.take_counts())

    pairs = _dependent_pairs(closeness, constraints)
    left_over = _draft(graph, pairs, constraints)
    finish("drafting")
    separating |= _thicken(graph, left_over, quick)
    finish("thickening")
    weakest_first = [pair for pair in reversed(pairs) if not _is_required(pair, constraints)]
    for procedure in (quick, *thorough):
        separating |= _thin(graph, weakest_first, procedure)
    finish("thinning")
    orient_edges(graph, test, separating, constraints)
    finish("orienting")
    return CblResult(graph.arcs(), graph.links(), phases)


def _procedures(
    separator: Separator, settings: Cbl, places: Sequence[int] | None
) -> tuple[Procedure, list[Procedure]]:
    """The procedure that thickens and first thins, and any that thins after it."""
    if places is not None:
        return partial(separator.try_parents, places), []
    thorough = separator.try_every_subset if settings.exhaustive else separator.try_to_separate_b
    return separator.try_to_separate_a, [thorough]


def _dependent_pairs(closeness: Floats, constraints: Constraints) -> list[Pair]:
    """The paper's list L: the pairs that could be edges, closest first."""
    xs, ys = np.nonzero(np.triu(closeness, 1))
    ranks = np.argsort(-closeness[xs, ys], kind="stable")
    pairs = zip(xs[ranks].tolist(), ys[ranks].tolist(), strict=True)
    return [(x, y) for x, y in pairs if constraints.allows(x, y) or constraints.allows(y, x)]


def _is_required(pair: Pair, constraints: Constraints) -> bool:
    return pair in constraints.required or pair[::-1] in constraints.required


def _draft(graph: Pattern, pairs: list[Pair], constraints: Constraints) -> list[Pair]:
    """Grow Chow and Liu's tree around the required arcs, and return the pairs left out."""
    connected = UnionFind(graph.nodes)
    for source, target in sorted(constraints.required):
        connected.union(source, target)
        graph.join(source, target)
        graph.orient(source, target)
    for x, y in pairs:
        if connected[x] != connected[y]:
            connected.union(x, y)
            graph.join(x, y)
    return [(x, y) for x, y in pairs if y not in graph.neighbours[x]]


def _thicken(graph: Pattern, pairs: list[Pair], separate: Procedure) -> dict[Pair, Nodes]:
    """Join each pair that cannot be separated, and return what separates the others."""
    separating = {}
    for x, y in pairs:
        if (given := separate(x, y)) is None:
            graph.join(x, y)
        else:
            separating[x, y] = given
    return separating


def _thin(graph: Pattern, pairs: list[Pair], separate: Procedure) -> dict[Pair, Nodes]:
    """Cut each edge whose ends can be separated, and return what separates them."""
    separating = {}
    for x, y in pairs:
        has_other_paths = y in graph.neighbours[x] and graph.neighbours_towards(x, y)
        if has_other_paths and (given := separate(x, y)) is not None:
            graph.cut(x, y)
            separating[x, y] = given
    return separating

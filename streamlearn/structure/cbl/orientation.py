"""The paper's orient_edges: colliders first, then all that follows from them."""

from collections.abc import Iterator, Mapping
from itertools import combinations

from streamlearn.structure.cbl.independence import IndependenceTest
from streamlearn.structure.cbl.pattern import Constraints, Nodes, Pair, Pattern


def orient_edges(
    graph: Pattern,
    test: IndependenceTest,
    separating: Mapping[Pair, Nodes],
    constraints: Constraints,
) -> None:
    """Orient `graph` in place. `separating` has the set that parted each dependent pair."""
    orient_by_knowledge(graph, constraints)
    # Samples can give colliders that contradict each other, so the clearest go first.
    for _, x, middle, y in sorted(_colliders(graph, test, separating, constraints), reverse=True):
        if not graph.children[middle] & {x, y}:
            graph.orient(x, middle)
            graph.orient(y, middle)
    graph.apply_meek_rules()


def orient_by_knowledge(graph: Pattern, constraints: Constraints) -> None:
    """Orient the links that may point one way only, and cut those that then close a cycle."""
    for x, y in sorted(graph.links()):
        for source, target in ((x, y), (y, x)):
            if not constraints.allows(target, source):
                graph.orient(source, target)
                if source not in graph.parents[target]:
                    graph.cut(x, y)


def _colliders(
    graph: Pattern,
    test: IndependenceTest,
    separating: Mapping[Pair, Nodes],
    constraints: Constraints,
) -> Iterator[tuple[float, int, int, int]]:
    """Each x - middle - y where blocking `middle` lets information through, and how much."""
    for middle in graph.nodes:
        for x, y in combinations(sorted(graph.neighbours[middle]), 2):
            linked = graph.linked(middle)
            if y in graph.neighbours[x] or not linked & {x, y}:
                continue
            if not (constraints.allows(x, y) or constraints.allows(y, x)):
                continue  # No test parted them.
            given = separating.get((x, y), frozenset())
            if middle not in given:
                blocked = test.judge(x, y, given | {middle})
                if not blocked.separated:
                    yield blocked.nats - test.judge(x, y, given).nats, x, middle, y

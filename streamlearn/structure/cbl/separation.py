"""Ways to find a condition-set that separates two nodes (sections 3.1, 3.2 and 5 of the paper).

Each returns the set, or None if it fails. An edge between the two nodes is disregarded.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from streamlearn.structure.cbl.independence import IndependenceTest
from streamlearn.structure.cbl.pattern import Nodes, Pattern
from streamlearn.structure.counting import Floats


@dataclass
class Separator:
    graph: Pattern
    test: IndependenceTest
    closeness: Floats

    def try_to_separate_a(self, x: int, y: int) -> Nodes | None:
        """Block one node's neighbours, and drop them one by one while the information falls."""
        sides = [
            self.graph.neighbours_towards(node, goal) - self.graph.children[node]
            for node, goal in ((x, y), (y, x))
        ]
        for side in sorted(sides, key=len):
            given = self._testable(x, y, side)
            verdict = self.test.judge(x, y, given)
            while not verdict.separated and len(given) > 1:
                smaller = min(
                    (given - {node} for node in sorted(given)),
                    key=lambda nodes: self._rank(x, y, nodes),
                )
                if not self._is_no_worse(x, y, smaller, given):
                    break
                given, verdict = smaller, self.test.judge(x, y, smaller)
            if verdict.separated:
                return given
        return None

    def try_to_separate_b(self, x: int, y: int) -> Nodes | None:
        """Block two nodes of every path, then drop each node that keeps no path closed."""
        given = self._testable(x, y, min(self._two_deep(x, y), self._two_deep(y, x), key=len))
        while not self.test.separated(x, y, given):
            before = given
            for node in sorted(before):
                if self._is_no_worse(x, y, given - {node}, given):
                    given -= {node}
                    if self.test.separated(x, y, given):
                        return given
            if given == before:
                return None
        return given

    def try_every_subset(self, x: int, y: int) -> Nodes | None:
        """Try the subsets of each node's neighbours, smallest first."""
        sides = [sorted(self.graph.neighbours_towards(*ends)) for ends in ((x, y), (y, x))]
        for size in range(max(map(len, sides)) + 1):
            any_reliable = False
            for given in (subset for side in sides for subset in combinations(side, size)):
                verdict = self.test.judge(x, y, given)
                if verdict.separated and verdict.reliable:
                    return frozenset(given)
                any_reliable |= verdict.reliable
            if not any_reliable:
                break
        return None

    def try_parents(self, places: Sequence[int], x: int, y: int) -> Nodes | None:
        """With the order known, one test: given the later node's parents on paths between them."""
        earlier, later = (x, y) if places[x] < places[y] else (y, x)
        near = self.graph.neighbours_towards(later, earlier)
        given = self._testable(x, y, {node for node in near if places[node] < places[later]})
        return given if self.test.separated(x, y, given) else None

    def _two_deep(self, node: int, goal: int) -> set[int]:
        """The first two nodes of each path from `node` to `goal`: the paper's N + N'."""
        first = self.graph.neighbours_towards(node, goal)
        return first.union(*(self.graph.neighbours_towards(n, goal, {node}) for n in first))

    def _testable(self, x: int, y: int, nodes: set[int]) -> Nodes:
        """As many of `nodes` as the rows can bear, keeping those closest to both x and y."""
        if self.test.judge(x, y, nodes).reliable:
            return frozenset(nodes)
        ranked = sorted(nodes, key=lambda n: (-min(self.closeness[x, n], self.closeness[y, n]), n))
        size = 0
        while self.test.judge(x, y, ranked[: size + 1]).reliable:
            size += 1
        return frozenset(ranked[:size])

    def _rank(self, x: int, y: int, given: Nodes) -> tuple[bool, float]:
        verdict = self.test.judge(x, y, given)
        return not verdict.separated, verdict.nats

    def _is_no_worse(self, x: int, y: int, smaller: Nodes, larger: Nodes) -> bool:
        """The paper's v_i <= v + e, where e is the sampling noise."""
        after, before = self.test.judge(x, y, smaller), self.test.judge(x, y, larger)
        return after.separated or after.nats <= before.nats + before.noise + 1e-12

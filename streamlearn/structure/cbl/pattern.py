"""A graph whose edges may or may not have a direction, and what is known of it beforehand."""

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

Pair = tuple[int, int]
Nodes = frozenset[int]


class Constraints(NamedTuple):
    """Arcs that must be there, arcs that must not, and each node's place if the order is known."""

    required: frozenset[Pair] = frozenset()
    forbidden: frozenset[Pair] = frozenset()
    places: Sequence[int] | None = None

    def allows(self, source: int, target: int) -> bool:
        if self.places is not None and self.places[source] > self.places[target]:
            return False
        return (source, target) not in self.forbidden and (target, source) not in self.required


def reachable(
    start: int, steps: Sequence[Iterable[int]], avoiding: Collection[int] = ()
) -> set[int]:
    """`start` and all that can be reached from it, where `steps[node]` are the next nodes."""
    seen, queue = {start, *avoiding}, [start]
    for node in queue:
        for following in steps[node]:
            if following not in seen:
                seen.add(following)
                queue.append(following)
    return set(queue)


class Pattern:
    """An edge is an arc once it has a direction, and a link until then."""

    def __init__(self, size: int) -> None:
        self.nodes = range(size)
        self.neighbours: list[set[int]] = [set() for _ in self.nodes]
        self.parents: list[set[int]] = [set() for _ in self.nodes]
        self.children: list[set[int]] = [set() for _ in self.nodes]

    def join(self, x: int, y: int) -> None:
        self.neighbours[x].add(y)
        self.neighbours[y].add(x)

    def cut(self, x: int, y: int) -> None:
        for relatives in (self.neighbours, self.parents, self.children):
            relatives[x].discard(y)
            relatives[y].discard(x)

    def orient(self, source: int, target: int) -> None:
        """Make an arc of a link, unless it would close a cycle."""
        if source not in reachable(target, self.children):
            self.parents[target].add(source)
            self.children[source].add(target)

    def linked(self, node: int) -> set[int]:
        return self.neighbours[node] - self.parents[node] - self.children[node]

    def edges(self) -> list[Pair]:
        return [(x, y) for x in self.nodes for y in sorted(self.neighbours[x]) if x < y]

    def arcs(self) -> set[Pair]:
        return {(parent, node) for node in self.nodes for parent in self.parents[node]}

    def links(self) -> set[Pair]:
        return {(x, y) for x in self.nodes for y in self.linked(x) if x < y}

    def neighbours_towards(self, node: int, goal: int, avoiding: Collection[int] = ()) -> set[int]:
        """The neighbours of `node` that lie on its paths to `goal`."""
        others = self.neighbours[node] - {goal}
        return others and others & reachable(goal, self.neighbours, {node, *avoiding})

    def apply_meek_rules(self) -> None:
        """Orient every link whose other direction would make a new collider or a cycle."""
        links = None
        while links != (links := self.links()):
            for x, y in sorted(links):
                if self._compelled(x, y):
                    self.orient(x, y)
                elif self._compelled(y, x):
                    self.orient(y, x)

    def _compelled(self, source: int, target: int) -> bool:
        """Meek's four rules. The fourth applies only where prior knowledge has made arcs."""
        near_target = self.neighbours[target]
        if self.parents[source] - near_target or target in reachable(source, self.children):
            return True
        linked = self.linked(source) - {target}
        sides = linked & self.parents[target]
        if any(b not in self.neighbours[a] for a, b in combinations(sides, 2)):
            return True
        return any(
            self.parents[middle] & (linked - near_target)
            for middle in self.parents[target] & self.neighbours[source]
        )

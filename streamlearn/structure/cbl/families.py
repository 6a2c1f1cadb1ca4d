"""Which parents a variable may have, and the best of them among those that come before it."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from streamlearn.structure.cbl.evidence import FamilyScore
from streamlearn.structure.cbl.pattern import Constraints, Nodes, reachable

LEAST_GAIN = 1e-6
# Parents that are too weak one by one can be clear together, as the inputs of an AND gate are.
_LOOK_AHEAD = 3


class Family(NamedTuple):
    score: float
    parents: Nodes


class FamilyChooser:
    """Only nodes that are `near` each other can be joined. `widen` finds more such pairs."""

    def __init__(
        self, start: Sequence[Nodes], score: FamilyScore, constraints: Constraints
    ) -> None:
        self._score = score
        self._constraints = constraints
        self.required = [
            frozenset(source for source, target in constraints.required if target == node)
            for node in range(len(start))
        ]
        self.near: list[set[int]] = [set() for _ in start]
        self._shortlists = score.shortlists()
        self._promising = [[parents] for parents in start]
        self._known: list[dict[Nodes, Family]] = [{} for _ in start]

    def best(self, child: int, earlier: Nodes) -> Family:
        """The best family that greedy adding and dropping finds among `earlier`."""
        known = self._known[child]
        if earlier not in known:
            required = self.required[child]
            free = [n for n in sorted(earlier - required) if self._constraints.allows(n, child)]
            family = self._climb(child, required, free)
            for parents in self._promising[child]:
                if parents <= earlier and self._score(child, parents) > family.score + LEAST_GAIN:
                    family = self._climb(child, parents, free)
            known[earlier] = family
        return known[earlier]

    def widen(self, network: Sequence[Nodes]) -> bool:
        """Look beyond the near nodes for further parents. Say whether anything is new."""
        size = self._size()
        children: list[list[int]] = [[] for _ in network]
        for child, parents in enumerate(network):
            # Turning an arc can need a new one between two parents.
            for x, y in combinations(parents | {child}, 2):
                self._bring_near(x, y)
            for parent in parents:
                children[parent].append(child)
        for child, parents in enumerate(network):
            others = sorted(self._shortlists[child] - reachable(child, children))
            self._screen(child, parents, [n for n in others if self._constraints.allows(n, child)])
        return self._size() > size

    def _screen(self, child: int, parents: Nodes, others: list[int]) -> None:
        """Note each of `others` that would be a good further parent, alone or with a few more."""
        to_beat = last = self._score(child, parents)
        for _ in range(_LOOK_AHEAD):
            scores = {n: self._score(child, parents | {n}) for n in others if n not in parents}
            if better := [n for n in scores if scores[n] > to_beat + LEAST_GAIN]:
                for node in parents.union(better):
                    self._bring_near(node, child)
                self._remember(child, parents | {max(better, key=scores.__getitem__)})
                return
            if not scores or max(scores.values()) < last - self._score.arc_odds:
                return
            node = max(scores, key=scores.__getitem__)
            parents, last = parents | {node}, scores[node]

    def _climb(self, child: int, parents: Nodes, free: list[int]) -> Family:
        best, previous = self._score(child, parents), None
        while parents is not previous:
            previous = parents
            for node in free:
                changed = previous ^ {node}
                if (score := self._score(child, changed)) > best + LEAST_GAIN:
                    best, parents = score, changed
        return Family(best, parents)

    def _remember(self, child: int, parents: Nodes) -> None:
        if parents not in self._promising[child]:
            self._promising[child].append(parents)
            self._known[child].clear()

    def _bring_near(self, x: int, y: int) -> None:
        self.near[x].add(y)
        self.near[y].add(x)

    def _size(self) -> int:
        return sum(map(len, self.near)) + sum(map(len, self._promising))

"""A search over orders of the variables, in which each takes its best parents from earlier ones.

One move can turn, add and drop many arcs together, so the search crosses between equivalence
classes where a climb by single arcs gets stuck.
"""

from collections.abc import Callable, Iterable, Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

from streamlearn.structure.cbl.pattern import Constraints, Nodes

Score = Callable[[int, Nodes], float]

_LEAST_GAIN = 1e-6


class Family(NamedTuple):
    score: float
    parents: Nodes


def improve(start: Sequence[Nodes], score: Score, constraints: Constraints) -> list[Nodes]:
    """Each variable's parents in the best network that is found from `start`'s."""
    search = _OrderSearch(start, score, constraints)
    search.widen()
    while True:
        search.settle(range(len(start)))
        while search.turn_arcs():
            pass
        if not search.widen():
            return [family.parents for family in search.families]


class _OrderSearch:
    def __init__(self, start: Sequence[Nodes], score: Score, constraints: Constraints) -> None:
        self._score = score
        self._constraints = constraints
        self._nodes = range(len(start))
        self._required = [
            frozenset(s for s, t in constraints.required if t == n) for n in self._nodes
        ]
        self._order = list(TopologicalSorter(dict(enumerate(map(sorted, start)))).static_order())
        if constraints.places is not None:
            self._order.sort(key=constraints.places.__getitem__)
        # Only pairs that are near each other can be joined. `widen` finds more of them.
        self._near: list[set[int]] = [set() for _ in start]
        for child, parents in enumerate(start):
            for parent in parents:
                self._bring_near(parent, child)
        self._best: list[dict[Nodes, Family]] = [{} for _ in start]
        self._earlier: list[Nodes] = [frozenset() for _ in start]
        self.families = [Family(0.0, parents) for parents in start]

    def widen(self) -> bool:
        """Bring near each pair of which one would be a good further parent of the other."""
        grew = False
        for child, (_, parents) in enumerate(self.families):
            current = self._score(child, parents)
            for other in self._nodes:
                is_new = other != child and other not in self._near[child]
                if is_new and self._score(child, parents | {other}) > current + _LEAST_GAIN:
                    self._bring_near(other, child)
                    grew = True
        self._refresh(self._nodes)
        return grew

    def settle(self, nodes: Iterable[int]) -> None:
        """Move these nodes, and those whose arcs then change, until none has a better place."""
        waiting = dict.fromkeys(nodes)
        while waiting:
            node = next(iter(waiting))
            del waiting[node]
            waiting |= dict.fromkeys(self._move(node))

    def turn_arcs(self) -> bool:
        """Turn each arc and let the order settle; keep what is no worse. Say if any was better."""
        start = self._total()
        for target in self._nodes:
            for source in sorted(self.families[target].parents):
                total = self._total()
                saved = self._order[:], self._earlier[:], self.families[:]
                self.settle(self._turn(source, target))
                if self._total() < total:
                    self._order, self._earlier, self.families = saved
        return self._total() > start + _LEAST_GAIN

    def _move(self, node: int) -> list[int]:
        """Put `node` in its best place among those near it, and return the nodes affected."""
        near = sorted(self._near[node], key=self._order.index)
        earlier: Nodes = frozenset()
        shift, totals = 0.0, [self._family(node, earlier).score]
        for other in near:
            shift += self._family(other, self._earlier[other] - {node}).score
            shift -= self._family(other, self._earlier[other] | {node}).score
            earlier |= {other}
            totals.append(shift + self._family(node, earlier).score)
            if node in self._required[other]:
                del totals[-1]
                break
        first = max((near.index(parent) + 1 for parent in self._required[node]), default=0)
        best, now = max(range(first, len(totals)), key=totals.__getitem__), len(self._earlier[node])
        if totals[best] <= totals[now] + _LEAST_GAIN:
            return []
        self._order.remove(node)
        place = (
            self._order.index(near[best]) if best < now else self._order.index(near[best - 1]) + 1
        )
        self._order.insert(place, node)
        return self._refresh([node, *near[min(best, now) : max(best, now)]])

    def _turn(self, source: int, target: int) -> list[int]:
        """Put `target` and its ancestors before `source`, and return the nodes affected."""
        start, end = self._order.index(source), self._order.index(target) + 1
        between, moved = self._order[start:end], {target}
        for node in reversed(between):
            if node in moved:
                moved |= self.families[node].parents - {source}
        if any(source in self._required[node] for node in moved):
            return []
        self._order[start:end] = sorted(between, key=lambda node: node not in moved)
        return self._refresh(between)

    def _refresh(self, nodes: Iterable[int]) -> list[int]:
        """Choose these nodes' parents anew, and return the members of each family that changed."""
        affected: set[int] = set()
        for node in nodes:
            before = self._order[: self._order.index(node)]
            self._earlier[node] = frozenset(self._near[node].intersection(before))
            old, new = self.families[node], self._family(node, self._earlier[node])
            self.families[node] = new
            if new.parents != old.parents:
                affected |= {node} | old.parents | new.parents
        return sorted(affected)

    def _family(self, child: int, earlier: Nodes) -> Family:
        """The parents that greedy adding and dropping picks from `earlier`."""
        known = self._best[child]
        if earlier not in known:
            parents = self._required[child]
            free = [n for n in sorted(earlier - parents) if self._constraints.allows(n, child)]
            best, previous = self._score(child, parents), None
            while parents is not previous:
                previous = parents
                for node in free:
                    changed = previous ^ {node}
                    if (score := self._score(child, changed)) > best + _LEAST_GAIN:
                        best, parents = score, changed
            known[earlier] = Family(best, parents)
        return known[earlier]

    def _bring_near(self, x: int, y: int) -> None:
        self._near[x].add(y)
        self._near[y].add(x)

    def _total(self) -> float:
        return sum(family.score for family in self.families)

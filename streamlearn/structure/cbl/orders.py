"""A search over orders of the variables, in which each takes its best parents from earlier ones.

One move can turn, add and drop many arcs together, so the search crosses between equivalence
classes where a climb by single arcs gets stuck.
"""

from collections.abc import Iterable, Sequence
from graphlib import TopologicalSorter

from streamlearn.structure.cbl.evidence import FamilyScore
from streamlearn.structure.cbl.families import LEAST_GAIN, Family, FamilyChooser
from streamlearn.structure.cbl.pattern import Constraints, Nodes


def improve(start: Sequence[Nodes], score: FamilyScore, constraints: Constraints) -> list[Nodes]:
    """Each variable's parents in the best network that is found from `start`'s."""
    chooser = FamilyChooser(start, score, constraints)
    order = list(TopologicalSorter(dict(enumerate(map(sorted, start)))).static_order())
    if constraints.places is not None:
        order.sort(key=constraints.places.__getitem__)
    network = list(start)
    while chooser.widen(network):
        search = _OrderSearch(order, chooser)
        search.settle(range(len(order)))
        while search.turn_arcs():
            pass
        order, network = search.order, [family.parents for family in search.families]
    return network


class _OrderSearch:
    """Every order that it visits has the source of a required arc before the target."""

    def __init__(self, order: list[int], chooser: FamilyChooser) -> None:
        self.order = order
        self.families = [Family(0.0, frozenset()) for _ in order]
        self._chooser = chooser
        self._earlier: list[Nodes] = [frozenset() for _ in order]
        self._refresh(order)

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
        for target in range(len(self.order)):
            for source in sorted(self.families[target].parents):
                if source in self.families[target].parents:
                    total = self._total()
                    saved = self.order[:], self._earlier[:], self.families[:]
                    self.settle(self._turn(source, target))
                    if self._total() < total:
                        self.order, self._earlier, self.families = saved
        return self._total() > start + LEAST_GAIN

    def _move(self, node: int) -> list[int]:
        """Put `node` in its best place among those near it, and return the nodes affected."""
        near = sorted(self._chooser.near[node], key=self.order.index)
        totals = self._totals_by_place(node, near)
        first = max((near.index(n) + 1 for n in self._chooser.required[node]), default=0)
        best, now = max(range(first, len(totals)), key=totals.__getitem__), len(self._earlier[node])
        if totals[best] <= totals[now] + LEAST_GAIN:
            return []
        passed = near[min(best, now) : max(best, now)]
        place = self.order.index(passed[0] if best < now else passed[-1])
        self.order.remove(node)
        self.order.insert(place, node)
        return self._refresh([node, *passed])

    def _totals_by_place(self, node: int, near: list[int]) -> list[float]:
        """The network's score, but for a constant, with `node` after 0, 1, 2... of `near`."""
        best = self._chooser.best
        earlier: Nodes = frozenset()
        others, totals = 0.0, [best(node, earlier).score]
        for other in near:
            if node in self._chooser.required[other]:
                break
            others += best(other, self._earlier[other] - {node}).score
            others -= best(other, self._earlier[other] | {node}).score
            earlier |= {other}
            totals.append(others + best(node, earlier).score)
        return totals

    def _turn(self, source: int, target: int) -> list[int]:
        """Put `target` and its ancestors before `source`, and return the nodes affected."""
        start, end = self.order.index(source), self.order.index(target) + 1
        between, moved = self.order[start:end], {target}
        for node in reversed(between):
            if node in moved:
                if source in self._chooser.required[node]:
                    return []
                moved |= self.families[node].parents - {source}
        self.order[start:end] = sorted(between, key=lambda node: node not in moved)
        return self._refresh(between)

    def _refresh(self, nodes: Iterable[int]) -> list[int]:
        """Choose these nodes' parents anew, and return the members of each family that changed."""
        affected: set[int] = set()
        places = dict(zip(self.order, range(len(self.order)), strict=True))
        for node in nodes:
            earlier = frozenset([n for n in self._chooser.near[node] if places[n] < places[node]])
            old, new = self.families[node], self._chooser.best(node, earlier)
            self._earlier[node], self.families[node] = earlier, new
            if new.parents != old.parents:
                affected |= {node} | old.parents | new.parents
        return sorted(affected)

    def _total(self) -> float:
        return sum([family.score for family in self.families])

"""Directions are checked against a list of every network in the class."""

from itertools import combinations, permutations

import pytest

from benchmarks.known_networks import distance, equivalence_class, random_network
from streamlearn.structure.cbl import CblResult
from streamlearn.structure.cbl.pattern import Constraints
from streamlearn.structure.cbl.refinement import class_of, member_of
from tests.cbl.oracle import Oracle, marked

SIZE = 5


def colliders(arcs):
    return {
        (a, c, b)
        for (a, c), (b, d) in combinations(sorted(arcs), 2)
        if c == d and not {(a, b), (b, a)} & arcs
    }


def members(arcs):
    for places in permutations(range(SIZE)):
        turned = {(a, b) if places[a] < places[b] else (b, a) for a, b in arcs}
        if colliders(turned) == colliders(arcs):
            yield turned


@pytest.mark.parametrize("known", [0, 1, 2])
def test_a_class_has_just_the_directions_that_its_members_share(known):
    for seed in range(120):
        arcs = Oracle(random_network(SIZE, 4 + seed % 6, seed)).arcs
        required = frozenset(sorted(arcs)[:known])
        allowed = [member for member in members(arcs) if required <= member]
        parents = [frozenset(a for a, b in arcs if b == node) for node in range(SIZE)]
        graph = class_of(parents, Constraints(required))
        found = CblResult(graph.arcs(), graph.links(), {})
        assert marked(found) == set().union(*allowed)
        member = {(a, b) for b, family in enumerate(member_of(found, SIZE)) for a in family}
        assert member in allowed


def test_the_benchmarks_class_and_distance_are_right():
    for seed in range(60):
        arcs = Oracle(random_network(SIZE, 4 + seed % 6, seed)).arcs
        assert equivalence_class(arcs) == set().union(*members(arcs))
    truth = {("a", "c"), ("b", "c"), ("c", "d")}
    assert distance({("a", "c"), ("c", "a"), ("b", "c"), ("a", "d")}, truth) == 3

"""The search, on made-up scores, against every acyclic structure."""

from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest

from streamlearn.config.learning import Ddin
from streamlearn.structure.ddin.score import CachedFamily, Term
from streamlearn.structure.ddin.search import search


class Listed:
    """A family whose score for each set of sources is looked up. Those not listed are barred."""

    def __init__(self, scores, ordered=True):
        self.scores = {frozenset(Term(s, 0) for s in key): score for key, score in scores.items()}
        self.ordered, self.asked = ordered, []

    def score(self, parents):
        self.asked.append(parents)
        return self.scores[parents]

    def proposals(self, parents):
        return (parents ^ {term} for term in sorted(frozenset().union(*self.scores)))

    def allows(self, parents):
        return parents in self.scores

    def orders(self, term):
        return self.ordered


def arcs(structure):
    return {(term.source, child) for child, parents in structure.items() for term in parents}


def acyclic(structure):
    return nx.is_directed_acyclic_graph(nx.DiGraph(list(arcs(structure))))


def total(families, structure):
    return sum(families[child].scores[parents] for child, parents in structure.items())


def found(families, start=None, **settings):
    return search(families, start or dict.fromkeys(families, frozenset()), Ddin(**settings))


def rugged(seed, nodes=4):
    rng, families = np.random.default_rng(seed), {}
    for child in range(nodes):
        others = [node for node in range(nodes) if node != child]
        subsets = [subset for size in range(nodes) for subset in combinations(others, size)]
        families[child] = Listed({subset: rng.normal() for subset in subsets})
    return families


def every_structure(families):
    choices = product(*(family.scores for family in families.values()))
    return filter(acyclic, (dict(enumerate(choice)) for choice in choices))


@pytest.mark.parametrize("seed", range(6))
def test_a_plain_climb_ends_where_no_addition_deletion_or_reversal_helps(seed):
    families = rugged(seed)
    end = found(families)
    assert acyclic(end)
    for other in every_structure(families):
        differ = arcs(end) ^ arcs(other)
        if len(differ) == 1 or (len(differ) == 2 and min(differ)[::-1] in differ):
            assert total(families, other) < total(families, end) + 1e-3


def test_tabu_and_restarts_reach_the_best_structure_where_a_plain_climb_does_not():
    plain = []
    for families in map(rugged, range(8)):
        best = max(every_structure(families), key=lambda structure: total(families, structure))
        assert found(families, tabu_length=4, restarts=40) == best
        plain.append(found(families) == best)
    assert not all(plain)


@pytest.mark.parametrize("escape", [{"tabu_length": 2}, {"restarts": 5}])
def test_parents_that_pay_only_together_need_a_way_past_a_local_optimum(escape):
    families = {0: Listed({(): 0, (1,): -1, (2,): -1, (1, 2): 5})}
    assert arcs(found(families)) == set()
    assert arcs(found(families, **escape)) == {(1, 0), (2, 0)}


def test_one_iteration_reverses_an_edge():
    families = {0: Listed({(): 0, (1,): 3}), 1: Listed({(): 0, (0,): 2})}
    start = {0: frozenset(), 1: frozenset({Term(0, 0)})}
    assert arcs(found(families, start, max_iterations=1)) == {(1, 0)}


@pytest.mark.parametrize("limit", range(4))
def test_each_iteration_makes_the_best_move_until_the_limit(limit):
    families = {child: Listed({(): 0, (0,): 10 - child}) for child in (3, 1, 2)}
    assert arcs(found(families, max_iterations=limit)) == {(0, c + 1) for c in range(limit)}


def test_delayed_terms_may_form_a_cycle():
    families = {c: Listed({(): 0, (1 - c,): 1}, ordered=False) for c in (0, 1)}
    assert arcs(found(families)) == {(0, 1), (1, 0)}


def test_the_cache_scores_each_family_once():
    families = rugged(0)
    found({child: CachedFamily(family) for child, family in families.items()}, restarts=5)
    assert all(len(family.asked) == len(set(family.asked)) > 1 for family in families.values())

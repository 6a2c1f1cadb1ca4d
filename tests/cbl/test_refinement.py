from itertools import combinations, permutations
from math import log

import numpy as np
import pytest
from scipy.special import logsumexp

from benchmarks.known_networks import equivalence_class, random_network
from streamlearn.structure.cbl.evidence import FamilyScore
from streamlearn.structure.cbl.imputation import Imputer
from streamlearn.structure.cbl.orders import improve
from streamlearn.structure.cbl.pattern import Constraints
from streamlearn.structure.counting import Samples

NONE = frozenset()


def class_marks(network):
    return equivalence_class((p, child) for child, parents in enumerate(network) for p in parents)


def plain_evidence(child, parent):
    """Predict each row from those before it, under each prior."""
    levels, totals = child.max() + 1, []
    frequencies = np.bincount(child) + 0.5
    for centre, is_fitted in ((np.ones(levels), False), (frequencies / frequencies.mean(), True)):
        for weight in (0.05, 0.2, 0.8, 3, 12, 50, 200):
            table, total = np.tile(centre * weight, (parent.max() + 1, 1)), 0.0
            for row, value in zip(parent, child, strict=True):
                total += log(table[row, value] / table[row].sum())
                table[row, value] += 1
            sizes, imagined = np.bincount(parent), weight * levels
            effective = (sizes * (imagined + 1) / (sizes + imagined)).sum()
            totals.append(total - is_fitted * (levels - 1) / 2 * log(1 + effective / levels))
    return logsumexp(totals)


def test_the_score_is_the_evidence_less_the_odds_against_an_arc():
    parent, child = np.random.default_rng(0).choice(3, (2, 900), p=[0.7, 0.2, 0.1])
    score = FamilyScore(Samples(np.array([parent, child])), [NONE, NONE])
    gain = plain_evidence(child, parent) - plain_evidence(child, parent * 0) - log(3) - 1
    assert score(1, frozenset({0})) - score(1, NONE) == pytest.approx(gain)
    assert score.chance_of_arc(0, 1, []) == pytest.approx(1 / (1 + np.exp(-gain)))


@pytest.mark.parametrize("seed", range(12))
def test_the_search_finds_the_best_class_of_small_networks_from_an_empty_start(seed):
    samples = Samples(random_network(5, 6, seed).sample(2000, seed).to_numpy().T)
    score = FamilyScore(samples, [NONE] * 5)

    def best(child, earlier):
        subsets = (s for size in range(5) for s in combinations(earlier, size))
        return max(map(frozenset, subsets), key=lambda parents: score(child, parents))

    networks = ([best(n, o[: o.index(n)]) for n in range(5)] for o in permutations(range(5)))
    optimum = max(networks, key=lambda network: sum(map(score, range(5), network)))
    found = improve([NONE] * 5, score, Constraints())
    assert class_marks(found) == class_marks(optimum)


def test_parents_that_are_weak_alone_are_found_together():
    random = np.random.default_rng(0)
    others = random.integers(2, size=(40, 3000))
    gate = others[:4].all(axis=0) | (random.random(3000) < 0.5)
    score = FamilyScore(Samples(np.vstack([others, gate])), [NONE] * 41)
    assert all(score(40, frozenset({n})) < score(40, NONE) for n in range(4))
    assert improve([NONE] * 41, score, Constraints())[40] == {0, 1, 2, 3}


def test_drawn_values_follow_parents_and_children_and_leave_the_rest_alone():
    random = np.random.default_rng(0)
    first = random.integers(3, size=6000)
    codes = np.array([first, (first + (random.random(6000) < 0.2)) % 3])
    holes = random.random(codes.shape) < 0.3
    drawn = Imputer(Samples(np.where(holes, -1, codes))).draw([NONE, frozenset({0})]).codes
    assert (drawn[~holes] == codes[~holes]).all()
    for lacking in holes:
        assert (drawn[0] == drawn[1])[lacking].mean() == pytest.approx(0.8, abs=0.04)

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from streamlearn.config.learning import Cbl
from streamlearn.structure.cbl import IndependenceTest
from streamlearn.structure.counting import Samples


def weak_pair():
    """About 0.0016 nats in 20,000 rows."""
    table = np.array([[5283, 4717], [4717, 5283]])
    return table, Samples(np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], table.ravel(), axis=1))


def test_the_default_is_a_g_test():
    table, samples = weak_pair()
    expected = chi2_contingency(table, correction=False, lambda_="log-likelihood").pvalue
    verdict = IndependenceTest(samples, Cbl()).judge(0, 1)
    assert verdict.p_value == pytest.approx(expected, rel=1e-3, abs=0)
    assert not verdict.separated


@pytest.mark.parametrize(("least", "separated"), [(0.003, True), (0.001, False)])
def test_a_threshold_or_a_floor_separates_a_weak_pair(least, separated):
    _, samples = weak_pair()
    assert IndependenceTest(samples, Cbl(threshold=least)).separated(0, 1) == separated
    assert IndependenceTest(samples, Cbl(), floor=least).separated(0, 1) == separated


def test_sparse_tables_raise_no_false_alarms():
    test = IndependenceTest(Samples(np.random.default_rng(0).integers(4, size=(24, 10_000))), Cbl())
    verdicts = [test.judge(x, x + 1, [20, 21, 22, 23]) for x in range(19)]
    assert all(verdict.separated for verdict in verdicts)
    assert abs(np.mean([verdict.nats / verdict.noise for verdict in verdicts])) < 1


def test_too_large_a_condition_set_is_unreliable():
    test = IndependenceTest(Samples(np.random.default_rng(0).integers(3, size=(9, 1000))), Cbl())
    assert test.judge(0, 1, [2]).reliable
    assert not test.judge(0, 1, range(2, 9)).reliable


def test_each_distinct_test_is_counted_once_by_size():
    test = IndependenceTest(Samples(np.zeros((4, 10), int)), Cbl())
    test.closeness()
    for question in [(0, 1, []), (0, 1, [2]), (1, 0, [2]), (0, 1, [3]), (0, 1, [3, 2])]:
        test.judge(*question)
    assert test.take_counts() == {0: 6, 1: 2, 2: 1}
    assert not test.take_counts()

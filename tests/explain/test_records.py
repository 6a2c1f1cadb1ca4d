import numpy as np
import pytest

from streamlearn.explain.records import Limit, limit_of


def record(text):
    return np.array([mark == "." for mark in text])


def test_a_limit_allows_for_lucky_answers_among_the_misses():
    limit = Limit((3, 4), 3)
    assert np.flatnonzero(limit.reached(record("..xxx....xx.xx....xx..xx"))).tolist() == [4, 13]
    assert not limit.reached(record("x")).any()


@pytest.mark.parametrize("rate", [0.7, 0.8, 0.9, 0.97])
def test_a_steady_edge_seldom_reaches_the_limit_of_its_own_record(rate):
    weeks = np.random.default_rng(0).random((400, 11, 100)) < rate
    reached = [limit_of(own[0], 100).reached(own[1:].ravel()).any() for own in weeks]
    assert np.mean(reached) / 10 < 0.01


def test_a_record_of_nine_in_ten_is_let_off_five_misses_however_busy_the_edge():
    assert limit_of(record(".........x" * 500), a_week=50_000).misses[0] == 5
    assert limit_of(record("..x" * 500), a_week=50_000).misses[0] > 10

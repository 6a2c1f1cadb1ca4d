"""The filter and the smoother, against an enumeration of every path of tiny models."""

from itertools import product

import numpy as np
import pytest

from streamlearn.hmm import inference
from streamlearn.hmm.encoding import Observations
from streamlearn.hmm.model import Hmm
from streamlearn.hmm.sensors import Sensor

STEPS = 6


def enumerate_paths(initial, move, reading, starts):
    """The posterior, given `move(t, from, to)` and `reading(t, state, stayed)`."""
    states, steps = len(initial), len(starts)
    filtered, smoothed, stayed = np.zeros((3, states, steps))
    moves = np.zeros((states, states))
    for length in range(1, steps + 1):
        for path in product(range(states), repeat=length):
            weight = 1.0
            for t, state in enumerate(path):
                weight *= initial[state] if starts[t] else move(t, path[t - 1], state)
                weight *= reading(t, state, not starts[t] and path[t - 1] == state)
            filtered[path[-1], length - 1] += weight
            for t, state in enumerate(path if length == steps else ()):
                smoothed[state, t] += weight
                if not starts[t]:
                    moves[path[t - 1], state] += weight
                    stayed[state, t] += weight * (path[t - 1] == state)
    total = filtered[:, -1].sum()
    filtered /= filtered.sum(axis=0)
    return filtered, smoothed / total, stayed / total, moves / total, np.log(total)


def chain(rng, states, cuts):
    starts = np.isin(np.arange(STEPS), [0, *cuts])
    return rng.dirichlet(np.ones(states)), rng.dirichlet(np.ones(states), states), starts


def assert_same(found, expected):
    for name, ours, theirs in zip(found._fields, found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-7, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("pulled", [False, True])
@pytest.mark.parametrize("cuts", [(), (3,), (1, 5)])
@pytest.mark.parametrize("states", [1, 2, 3])
def test_smoothing_matches_every_path(states, cuts, pulled):
    rng = np.random.default_rng(states)
    initial, transition, starts = chain(rng, states, cuts)
    stay, enter, pull = rng.lognormal(0, 1.5, (3, STEPS, states))

    def move(t, source, target):
        odds = transition[source] * (pull[t] if pulled else 1)
        return odds[target] / odds.sum()

    found = inference.smooth(initial, transition, stay, enter, starts, pull if pulled else None)
    expected = enumerate_paths(initial, move, lambda t, k, s: (stay if s else enter)[t, k], starts)
    assert_same(found, expected)


@pytest.mark.parametrize("seed", range(4))
def test_a_model_of_a_number_and_a_category_with_missing_readings_matches_every_path(seed):
    rng = np.random.default_rng(seed)
    initial, transition, starts = chain(rng, 3, [4])
    mean, variance, memory = rng.normal(0, 0.7, 3), rng.uniform(1, 2, 3), rng.uniform(0, 0.7, 3)
    shares = rng.dirichlet(np.ones(3), 3)
    raw = np.array([rng.normal(size=STEPS), rng.integers(3, size=STEPS)])
    raw[0, seed], raw[1, 2] = np.nan, np.nan

    def reading(t, k, stayed):
        number, level = raw[:, t]
        centre, spread = mean[k], variance[k] ** 0.5
        if stayed and not np.isnan(raw[0, t - 1]):
            centre += memory[k] * (raw[0, t - 1] - mean[k])
            spread *= (1 - memory[k] ** 2) ** 0.5
        density = np.exp(-(((number - centre) / spread) ** 2) / 2) / spread / (2 * np.pi) ** 0.5
        return np.nan_to_num(density, nan=1) * (1 if np.isnan(level) else shares[k, int(level)])

    data = Observations.of([Sensor("x"), Sensor("mode", levels=(0.0, 1.0, 2.0))], raw, starts)
    emission = np.stack([np.column_stack([mean, variance, memory]), shares], axis=1)
    expected = enumerate_paths(initial, lambda t, i, j: transition[i, j], reading, starts)
    assert_same(Hmm(initial, transition, emission).smooth(data), expected)


@pytest.mark.parametrize("likelihood", [1e-15, 1e15])
def test_a_long_run_neither_underflows_nor_overflows(likelihood):
    flat, starts = np.full((5000, 2), likelihood), np.arange(5000) == 0
    found = inference.smooth(np.full(2, 0.5), np.full((2, 2), 0.5), flat, flat, starts)
    assert found.log_likelihood == pytest.approx(5000 * np.log(likelihood))
    np.testing.assert_allclose(found.smoothed, 0.5)

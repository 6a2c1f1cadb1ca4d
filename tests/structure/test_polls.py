"""Repeats between regular polls are taken out, and no others are."""

import numpy as np
import pytest

from streamlearn import Settings
from streamlearn.history import Column, History
from streamlearn.structure import learn_structure
from streamlearn.structure.ddin.distribution import distribution_of
from streamlearn.structure.polls import without_repeats
from tests.structure.traces import STEP, STEPS, drift, held


def history_of(values):
    return History(60.0, 60.0 * STEP, STEP == 0, {"p": (Column("s", values.astype(float)),)})


def cleaned(values):
    return without_repeats(history_of(values)).windows["p"][0].values


@pytest.mark.parametrize("pace", [2, 5, 30])
def test_only_the_polls_are_left_even_where_one_found_no_change(rng, pace):
    values, polled = drift(rng), STEP % pace == 0
    values[7 * pace] = values[6 * pace]
    np.testing.assert_equal(cleaned(held(values, polled)), np.where(polled, values, np.nan))


def test_other_repeats_are_readings(rng):
    deadband, timer = held(drift(rng), rng.random(STEPS) < 0.2), STEP // 5 % 3
    for values in deadband, timer, drift(rng, 0.99).round(1):
        np.testing.assert_equal(cleaned(values), values)


def test_likelihoods_and_forecasts_are_the_same_with_repeats_or_without(rng):
    values, polled = drift(rng), STEP % 7 == 0
    filled, sparse = history_of(held(values, polled)), history_of(np.where(polled, values, np.nan))
    model = distribution_of(filled, learn_structure(filled, Settings()).processes, None)
    assert model.log_likelihood(filled) == model.log_likelihood(sparse)
    ahead = [model.sample(9, 20, after=past).readings("p", "s") for past in (filled, sparse)]
    np.testing.assert_equal(*ahead)

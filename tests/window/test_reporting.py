"""Sampled sensors are told from those that report on change, by their readings alone."""

import numpy as np
import pytest

from tests.window.sensors import ON_CHANGE, SAMPLED, every, on_change, readings_of, switching
from tests.window.timelines import history_of

STEPS = 3_000


@pytest.mark.parametrize("name", [*SAMPLED, *ON_CHANGE])
def test_only_a_sensor_that_reports_on_change_is_held(name):
    make = (SAMPLED | ON_CHANGE)[name]
    sensors = {f"p{seed}": make(np.random.default_rng(seed), STEPS) for seed in range(5)}
    history = history_of(readings_of(clock=every(1, np.zeros(STEPS)), **sensors))
    assert [history.windows[process][0].held for process in sensors] == [name in ON_CHANGE] * 5


def test_a_sensor_whose_heartbeat_stops_goes_missing():
    truth = switching(np.random.default_rng(0), 2_000, dwell=40)
    door = on_change(truth, heartbeat=10)
    history = history_of(readings_of(clock=every(1, np.zeros(2_100)), door=door))
    values = history.windows["door"][0].values
    np.testing.assert_array_equal(values[:2_000], truth)
    assert np.isnan(values[2_030:]).all()

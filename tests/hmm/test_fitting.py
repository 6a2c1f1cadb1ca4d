"""Fitting a process to a window: which states are found, and when an earlier fit will do."""

import numpy as np
import pandas as pd
import pytest

from streamlearn.hmm.process import describe, fit_process
from streamlearn.hmm.recent import window_of
from tests.hmm.streams import agreement, chain, machine, mixed, red_noise, room


def fit(frame, previous=None, **options):
    return fit_process(window_of(frame), np.arange(len(frame)) == 0, previous, **options)


def described(fitted):
    return describe(fitted.hmm, fitted.modelled_sensors, [""] * fitted.hmm.states)


def decoded(fitted):
    return fitted.posterior.smoothed.argmax(axis=0)


@pytest.mark.parametrize("memory", [0.0, 0.6])
@pytest.mark.parametrize("states", [1, 2, 3, 4])
@pytest.mark.parametrize("seed", range(3))
def test_the_number_of_states_is_found_whatever_the_noise_remembers(seed, states, memory):
    frame, path = machine(seed, 4000, states, spread=2.5, memory=memory)
    fitted = fit(frame)
    assert fitted.hmm.states == states
    assert agreement(decoded(fitted), path) > 0.97


def test_a_given_number_of_states_is_kept_to():
    assert fit(machine(states=4)[0], states=2).hmm.states == 2


def smooth_signals():
    rng, steps = np.random.default_rng(0), np.arange(4000)
    return {
        "slow noise": red_noise(rng, 4000, 0.98),
        "quick noise": red_noise(rng, 4000, 0.6),
        "random walk": np.cumsum(rng.normal(size=4000)),
        "daily curve": room(steps=4000).temperature,
        "rounded curve": room(steps=4000).temperature.round(1),
        "tank": np.abs(np.cumsum(rng.uniform(0.1, 0.3, 4000)) % 2 - 1),
        "skewed": np.exp(red_noise(rng, 4000, 0.9)),
        "calm and stormy": rng.normal(size=4000) * (1 + 3 * (steps // 500 % 2)),
    }


@pytest.mark.parametrize("name", smooth_signals())
def test_a_smooth_signal_gets_no_states(name):
    fitted = fit(pd.DataFrame({"x": smooth_signals()[name]}))
    assert (fitted.hmm.states, list(fitted.smooth)) == (1, [True])


def test_a_temperature_beside_a_machine_drifts_by_itself():
    frame, _ = machine(states=2, sensors=1)
    fitted = fit(frame.join(room()))
    assert (fitted.hmm.states, list(fitted.smooth)) == (2, [False, True])


@pytest.mark.parametrize("noise", [0.0, 0.2])
@pytest.mark.parametrize("with_switch", [False, True])
def test_a_standby_pump_that_runs_three_times_gets_a_state(with_switch, noise):
    rng, running = np.random.default_rng(0), np.zeros(9000)
    running[[200, 201, 202, 4150, 4151, 7050, 7051, 7052]] = 1
    frame = pd.DataFrame({"flow": running * rng.normal(37, 0.5, 9000) + rng.normal(0, noise, 9000)})
    fitted = fit(frame.assign(on=running) if with_switch else frame)
    assert agreement(decoded(fitted), running) == 1
    assert sorted(s.values["flow"] for s in described(fitted)) == pytest.approx([0, 37], abs=1)


@pytest.mark.parametrize("wild", ["code", "spikes", "huge"])
def test_wild_values_make_no_state_and_move_none(wild):
    (frame, path), rng = (
        machine(states=2, sensors=1, steps=4000, spread=6),
        np.random.default_rng(1),
    )
    values = {"code": -127.0, "spikes": rng.uniform(100, 1e4, 12), "huge": 1e300}[wild]
    frame.loc[rng.choice(4000, 12, replace=False), "s0"] = values
    fitted = fit(frame)
    assert sorted(s.values["s0"] for s in described(fitted)) == pytest.approx([0, 6], abs=0.2)
    assert agreement(decoded(fitted), path) > 0.99


@pytest.mark.parametrize("unit", [1e-200, 1e-9, 1e12, 1e90])
def test_the_unit_does_not_matter(unit):
    frame, _ = machine()
    assert agreement(decoded(fit(frame * unit)), decoded(fit(frame))) == 1


def test_a_meter_is_modelled_by_its_rise_through_a_reset():
    rng = np.random.default_rng(0)
    path = chain(rng, 2000, 2)
    total = np.cumsum(1 + 4 * path + rng.normal(0, 0.1, 2000))
    total[1200:] -= total[1200]
    fitted = fit(pd.DataFrame({"energy": total}))
    assert sorted(s.values["energy"] for s in described(fitted)) == pytest.approx([1, 5], abs=0.05)


def test_states_are_described_in_numbers_and_words():
    found = {s.values["mode"]: s.values for s in described(fit(mixed()[0]))}
    currents = {mode: values["current"] for mode, values in found.items()}
    assert currents == pytest.approx({"idle": 0, "wash": 7, "spin": 14}, abs=0.15)
    assert found["idle"]["door"] == 1


@pytest.mark.parametrize("states", [None, 3])
@pytest.mark.parametrize(
    "values",
    [[5.0], [np.nan] * 50, [5.0] * 50, [1.0, 2.0], [np.nan] * 49 + [3.0], [0.0] * 49 + [1.0]],
)
def test_next_to_no_data_gives_finite_probabilities(values, states):
    fitted = fit(pd.DataFrame({"x": values}), states=states)
    np.testing.assert_allclose(fitted.posterior.smoothed.sum(axis=0), 1)
    assert np.isfinite(fitted.hmm.emission).all()
    assert described(fitted)


def test_a_few_more_steps_update_the_earlier_fit_as_well_as_a_fresh_one_would():
    frame, _ = machine(steps=4000, spread=2)
    earlier = fit(frame[:3940])
    updated, fresh = fit(frame, earlier.model), fit(frame)
    assert (updated.updates, fresh.updates) == (1, 0)
    assert np.mean(decoded(updated)[:3940] == decoded(earlier)) > 0.999
    assert updated.posterior.log_likelihood == pytest.approx(
        fresh.posterior.log_likelihood, rel=0.01
    )


CHANGES = {
    "much more data": lambda frame: pd.concat([frame, frame]),
    "a new sensor": lambda frame: frame.assign(other=frame.current),
    "a new word": lambda frame: pd.concat([frame, frame[-20:].assign(mode="rinse")]),
    "a new level": lambda frame: pd.concat([frame, frame[-20:].assign(door=2.0)]),
    "a new state": lambda frame: pd.concat([frame, frame[-20:].assign(current=25.0)]),
    "more noise": lambda frame: frame.assign(current=frame.current + np.sin(frame.index**2)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_states_are_chosen_afresh_after(change):
    frame, _ = mixed()
    assert fit(CHANGES[change](frame), fit(frame)).updates == 0

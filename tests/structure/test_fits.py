"""The additive family's fits and its screen, against plain references."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from streamlearn import learn
from streamlearn.history import Column
from streamlearn.hmm.process import fit_process
from streamlearn.structure.calendar import Hindsight, calendar
from streamlearn.structure.ddin.readings import Readings
from streamlearn.structure.ddin.screening import Screen
from streamlearn.structure.ddin.shortlist import Correlator
from streamlearn.structure.ddin.transitions import Transitions
from streamlearn.structure.signals import signals_of
from tests.structure.traces import (
    STEP,
    STEPS,
    drift,
    follower,
    later,
    noise,
    response,
    switch,
    table,
)
from tests.structure.truth import Plant, mistakes


def signal_of(values, words=()):
    column = Column("value", values.astype(float), words)
    [signal] = signals_of("process", fit_process((column,), STEP == 0))
    return signal


def test_transitions_are_a_multinomial_logit(rng):
    causes = rng.normal(size=(2, STEPS)).astype(np.float32)
    base, weights, states = 2 * np.eye(3), rng.normal(0, 0.7, (2, 3)), np.zeros(STEPS, int)
    for t in STEP[1:]:
        states[t] = np.argmax(base[states[t - 1]] + causes[:, t] @ weights + rng.gumbel(size=3))

    def loss(flat):
        logits = flat[:9].reshape(3, 3)[states[:-1]] + causes[:, 1:].T @ flat[9:].reshape(2, 3)
        return -log_softmax(logits, axis=1)[STEP[:-1], states[1:]].sum()

    fit = Transitions(signal_of(states, ("a", "b", "c"))).fit(causes, None, 0.01)
    assert fit.log_likelihood == pytest.approx(-minimize(loss, np.zeros(15)).fun, abs=1)


def test_readings_are_least_squares(rng):
    cause = drift(rng)
    signal = signal_of(response(rng, cause, 0))
    lags = [later(signal.values, lag) for lag in (1, 2, 3)]
    inputs = np.array([np.ones(STEPS), *lags, cause]).T
    expected = np.linalg.lstsq(inputs[3:], signal.values[3:])[0][-1]
    fit = Readings(signal).fit(cause[None].astype(np.float32), None, 0)
    assert fit.weights[0, 0] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("delay", "least_share"), [(1, 0.8), (12, 0.8), (14, 0.5), (77, 0.5)])
def test_the_screen_foretells_a_weak_terms_gain_and_delay(rng, delay, least_share):
    """Past 12 steps it pools, and may lose half. The search then shifts a term step by step."""
    cause = drift(rng, 0.8)
    source, child = signal_of(cause), Readings(signal_of(response(rng, cause / 8, delay)))
    nothing, screen = np.empty((0, STEPS), np.float32), Screen({0: source}, 100)
    alone = child.fit(nothing, None, 0)
    sample, residuals = child.sample(nothing, alone), child.residuals(nothing, alone)
    gains = screen.gains(residuals, screen.novelty(sample))[0]
    exact = child.fit(later(cause, delay)[None].astype(np.float32), None, 0)
    assert least_share < gains.max() / (exact.log_likelihood - alone.log_likelihood) < 1.25
    assert abs(screen.sharpened(residuals, 0, 0, screen.delays[gains.argmax()]) - delay) <= 1


def test_a_plant_too_large_to_screen_whole_gets_its_edges(rng):
    pumps = {f"pump{n}": switch(rng) for n in range(18)}
    valves = {f"{name}_valve": follower(rng, running, 3) for name, running in pumps.items()}
    plant = Plant(table(**pumps, **valves), {(name, f"{name}_valve"): 3 for name in pumps})
    assert mistakes(learn(plant.frame, max_delay=10), plant) == []


@pytest.mark.parametrize("delays", [range(1, 2), range(1, 11), range(4, 51)])
def test_correlations_by_spectra_are_plain_sums_of_products(rng, delays):
    children, sources = (rng.normal(size=(rows, 777)).astype(np.float32) for rows in (3, 5))
    test = Correlator(delays, 1)
    found = test(test.spectra(children, later=True), test.spectra(sources, later=False))
    expected = [children[:, delay:] @ sources[:, :-delay].T for delay in delays]
    assert found == pytest.approx(np.array(expected), abs=1e-3)


@pytest.mark.parametrize("step_s", [3_600, 86_400])
def test_what_is_usual_does_not_give_a_reading_away(rng, step_s):
    """The calendar can make up the sums of a day's hours, and of a week's days."""
    times, signal = float(step_s) * STEP, signal_of(noise(rng))
    clock = calendar(times, step_s), Hindsight(times, STEP == 0, step_s).of(0, signal)
    inputs = np.vstack([np.ones(STEPS), *(own.view(name) for own in clock for name in own.views)])
    fitted = inputs.T @ np.linalg.lstsq(inputs.T, signal.values)[0]
    assert np.var(signal.values - fitted) > 0.85

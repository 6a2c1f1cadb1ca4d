"""Sampling and likelihood against enumeration, and against densities written out by hand."""

import math
from itertools import product

import numpy as np
import pytest
from scipy import integrate, special, stats

from streamlearn.hmm.sensors import Sensor
from streamlearn.structure.ddin.distribution import Distribution, distribution_of
from streamlearn.structure.ddin.distribution.smooth import Autoregression, Noise, SmoothValue
from streamlearn.structure.ddin.distribution.states import (
    Emission,
    HiddenState,
    ShiftedTransition,
    TableTransition,
)
from streamlearn.structure.ddin.distribution.views import Shift, View
from streamlearn.structure.ddin.tables.rows import Table, assemble, key_part
from tests.ddin.plants import drift, fitted, history_of, switch

STEPS, NAN = 3, np.nan
INITIAL, MOVES = np.array([0.7, 0.3]), np.array([[0.8, 0.2], [0.35, 0.65]])
SHOWS = np.array([[0.8, 0.2], [0.25, 0.75]])
NOW, BEFORE = np.array([[0.0, 1.5]]), np.array([[0.0, -2.5]])


def chances_of_b(last, a_now, a_before):
    """At a run's first step, the last two are None."""
    if last is None:
        return INITIAL
    return special.softmax(np.log(MOVES[last]) + a_now * NOW[0] + a_before * BEFORE[0])


def hidden(name, transition):
    return HiddenState(name, transition, Emission(name, np.zeros(1, np.intp), SHOWS[:, None]))


def additive():
    view = View("a's level", "a", "a", lambda states: 1.0 * states[:, None], (1, 0, 0))
    shift = Shift(2, [(view.name, 0, NOW), (view.name, 1, BEFORE)])
    return [view, hidden("b", ShiftedTransition("b", INITIAL, np.log(MOVES), shift))]


def tabular():
    columns, rows = assemble(1, [0], alpha=1), {}
    for row in [(None, 0, None), (None, 1, None), *product(range(2), repeat=3)]:
        parts = (
            key_part(c, np.array([-1 if s is None else s]))
            for c, s in zip(columns, row, strict=True)
        )
        rows[sum(parts)[0]] = chances_of_b(*row)
    keys = sorted(rows)
    table = Table(columns, np.array(keys), np.array([*map(rows.get, keys), [0.5, 0.5]]))
    return [hidden("b", TableTransition([("b", 1), ("a", 0), ("a", 1)], table))]


@pytest.fixture(params=[additive, tabular])
def pair(request):
    """a acts on b within the step and after one. Each has one unreliable sensor."""
    a = hidden("a", ShiftedTransition("a", INITIAL, np.log(MOVES), Shift(2)))
    sensors = [Sensor("on", levels=(0.0, 1.0), complete=True)]
    variables = {variable.name: variable for variable in [*request.param(), a]}
    return Distribution({"a": sensors, "b": sensors}, variables, [], 60.0, 0.0)


def paths(seen_a, seen_b):
    """Every pair of hidden paths, with its joint probability with the readings."""
    for a, b in product(product(range(2), repeat=STEPS), repeat=2):
        chance = INITIAL[a[0]] * INITIAL[b[0]]
        for t in range(1, STEPS):
            chance *= MOVES[a[t - 1], a[t]] * chances_of_b(b[t - 1], a[t], a[t - 1])[b[t]]
        for state, reading in zip(a + b, [*seen_a, *seen_b], strict=True):
            chance *= 1 if np.isnan(reading) else SHOWS[state, int(reading)]
        yield a, b, chance


def probability(seen_a, seen_b):
    return sum(chance for *_, chance in paths(seen_a, seen_b))


@pytest.mark.parametrize(
    "seen", [([0, 1, 1], [1, 1, 0]), ([1, 0, 1], [0, 1, 0]), ([NAN, 1, NAN], [1, NAN, 0])]
)
def test_the_likelihood_is_the_sum_over_hidden_paths(pair, seen):
    history = history_of({"a/on": seen[0], "b/on": seen[1]})
    expected = math.log(probability(*seen))
    assert pair.log_likelihood(history, 16_000) == pytest.approx(expected, abs=0.03)


def test_runs_of_any_lengths_are_independent(pair):
    history = history_of({"a/on": [0, 1, 1, 1, 0, 1, 0, 0], "b/on": [1, 1, 0, 0, 1, 0, 1, 1]}, 3)
    runs = ([0, 1, 1], [1, 1, 0]), ([1, 0, 1], [0, 1, 0]), ([0, 0, NAN], [1, 1, NAN])
    expected = sum(math.log(probability(*run)) for run in runs)
    assert pair.log_likelihood(history, 8_000) == pytest.approx(expected, abs=0.06)


def test_samples_come_as_often_as_their_probability(pair):
    drawn = pair.sample(STEPS, 30_000)
    bits = np.hstack([drawn.readings("a", "on"), drawn.readings("b", "on")])
    counts = np.bincount((bits @ 2 ** np.arange(2 * STEPS)[::-1]).astype(int), minlength=64)
    chances = [probability(seen[:STEPS], seen[STEPS:]) for seen in product(range(2), repeat=6)]
    assert stats.chisquare(counts, 30_000 * np.array(chances)).pvalue > 0.001


def test_a_forecast_is_the_posterior_of_the_next_state(pair):
    after = history_of({"a/on": [0, 1], "b/on": [1, 1]})
    states = pair.sample(1, 40_000, after=after).states
    joint = list(paths([0, 1, NAN], [1, 1, NAN]))
    expected = sum(c for a, b, c in joint if a[-1] and not b[-1]) / sum(c for *_, c in joint)
    assert np.mean(states["a"] > states["b"]) == pytest.approx(expected, abs=0.01)


def test_holding_a_state_moves_its_effects_and_not_its_causes(pair):
    effect = pair.sample(2, 40_000, held={"a": 1}).states["b"][:, 1].mean()
    expected = sum(INITIAL[last] * chances_of_b(last, 1, 1)[1] for last in range(2))
    assert effect == pytest.approx(expected, abs=0.01)
    cause = pair.sample(2, 40_000, held={"b": 1}).states["a"].mean(axis=0)
    assert cause == pytest.approx([INITIAL[1], (INITIAL @ MOVES)[1]], abs=0.01)


def test_a_smooth_sensor_has_its_autoregressions_density_in_its_own_unit():
    motion = Autoregression(
        np.array([0.1, -0.2, 0.3, 0]), Noise(0.5, 4), 0, Noise(1, 8), (-99, 99), 1
    )
    value = SmoothValue(("p", "s"), "p", 0, motion, Shift(1), None)
    model = Distribution(
        {"p": [Sensor("s", centre=20, scale=3)]}, {value.name: value}, [], 60.0, 0.0
    )

    def density(*readings):
        x, y, z = (np.array(readings) - 20) / 3
        later = stats.t.pdf([y, z], 4, [0.1 + 0.8 * x, 0.1 + 0.8 * y + 0.3 * (y - x)], 0.5)
        return stats.t.pdf(x, 8) * later.prod() / 3**3

    whole, holed = (history_of({"p/s": [21, middle, 22]}) for middle in (24, NAN))
    assert model.log_likelihood(whole) == pytest.approx(math.log(density(21, 24, 22)))
    expected = math.log(integrate.quad(lambda middle: density(21, middle, 22), -20, 60)[0])
    assert model.log_likelihood(holed, 16_000) == pytest.approx(expected, abs=0.03)


def test_with_no_network_a_process_has_its_hmms_likelihood():
    rng = np.random.default_rng(0)
    history = history_of({"p/s": 3 * switch(rng, 600, 0.05) + rng.standard_normal(600)})
    fits, _ = fitted(history, states=2)
    fit = fits["p"]
    expected = fit.posterior.log_likelihood + fit.sensors[0].log_stretch(fit.data.values[0])
    found = distribution_of(history, fits, None).log_likelihood(history, 2_000)
    assert found == pytest.approx(expected, abs=1.5)


def test_the_density_of_a_sensor_that_wanders_within_its_state_sums_to_one():
    rng = np.random.default_rng(0)
    values = 6 * switch(rng, 3_000, 0.02) + drift(rng, np.zeros(3_000), 0.8, 0.4)
    history = history_of({"p/s": values})
    model = distribution_of(history, fitted(history, states=2)[0], None)
    assert model.variables["p", "s"].wandering
    grid = np.linspace(-4, 10, 141)

    def likelihood(readings):
        return math.exp(model.log_likelihood(history_of({"p/s": readings}), 4_000))

    area = np.trapezoid([likelihood([0.3, second]) for second in grid], grid)
    assert area / likelihood([0.3]) == pytest.approx(1, abs=0.03)

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from streamlearn.errors import ConfigError
from tests.simulate.traces import MONDAY, best_lag, stays, traces

SWITCH = """
switch:
  states: {off: {lasts: 20m}, on: {lasts: 10m}}
  sensors: {x: {reads: {off: 0, on: 1}}}
"""
WAVE = "wave: {level: {typical: 10, inertia: 5m, noise: 2}, sensors: {x: {decimals: 9}}}"


def lamp(influence, lasts="1m"):
    return f"""
    lamp:
      states: {{dark: {{}}, lit: {{lasts: {lasts}, spread: 0}}}}
      influences: [{influence}]
      sensors: {{x: {{reads: {{dark: 0, lit: 1}}}}}}
    """


def gauge(influences, level=""):
    return (
        f"gauge: {{level: {{{level}}}, influences: [{influences}], "
        "sensors: {x: {decimals: 9}}}"
    )


def rises(series):
    return series.index[series.diff() == 1].to_numpy()


def test_states_last_as_long_as_they_say_and_follow_their_odds(plant_of):
    plant = plant_of("""
    machine:
      states:
        working: {lasts: 12m, then: {resting: 3, broken: 1}}
        resting: {lasts: 5m, spread: 0, then: working}
        broken: {lasts: 150s, spread: 1}
      sensors: {state: {}}
    """)
    state = traces(plant, steps=60_000)["machine/state"]
    working, resting, broken = (stays(state, name) for name in ("working", "resting", "broken"))
    assert working.mean() == approx(12, rel=0.03)
    assert working.std() == approx(0.5 * 11, rel=0.05)
    assert set(resting) == {5}
    assert broken.mean() == approx(2.5, rel=0.06)
    assert len(resting) / len(working) == approx(0.75, abs=0.025)


@pytest.mark.parametrize("delay", [0, 1, 7, 200, 2_000])
@pytest.mark.parametrize("order", [1, -1])
def test_a_held_state_copies_its_source_after_exactly_the_delay(plant_of, delay, order):
    after = f"after: {delay}m" if delay else ""
    parts = [SWITCH, lamp(f"{{source: switch, when: on, holds: lit, {after}}}")]
    run = traces(plant_of(*parts[::order]), steps=4_000)
    assert run["switch/x"].nunique() == 2
    assert list(run["lamp/x"])[delay:] == list(run["switch/x"])[: 4_000 - delay]


def test_a_started_state_runs_its_own_course_at_the_given_chance(plant_of):
    push = "{source: switch, when: on, after: 3m, starts: lit, chance: 0.3}"
    run = traces(plant_of(SWITCH, lamp(push)), steps=40_000)
    assert set(stays(run["lamp/x"], 1)) == {1}
    assert set(rises(run["lamp/x"])[1:] - 3) <= set(rises(run["switch/x"]))
    assert len(rises(run["lamp/x"])) / len(rises(run["switch/x"])) == approx(0.3, abs=0.04)


def test_within_adds_a_wait_of_that_mean(plant_of):
    slow_switch = SWITCH.replace("lasts: 10m", "lasts: 40m, spread: 0")
    push = "{source: switch, when: on, after: 2m, holds: lit, within: 3m}"
    run = traces(plant_of(slow_switch, lamp(push)), steps=50_000)
    assert (40 - stays(run["lamp/x"], 1)).mean() == approx(3, rel=0.12)


def test_the_first_influence_listed_wins(plant_of):
    pushes = "{source: wave, above: 11, holds: dark}, {source: switch, when: on, holds: lit}"
    run = traces(plant_of(SWITCH, WAVE, lamp(pushes)), steps=2_000)
    assert list(run["lamp/x"] == 1) == list((run["switch/x"] == 1) & (run["wave/x"] <= 11))


def test_a_level_has_the_stated_mean_spread_and_inertia(plant_of):
    wave = traces(plant_of(WAVE), steps=50_000)["wave/x"]
    assert wave.mean() == approx(10, abs=0.1)
    assert wave.std() == approx(2, rel=0.03)
    assert wave.autocorr(5) == approx(np.exp(-1), abs=0.025)


@pytest.mark.parametrize(
    ("effect", "expected"),
    [
        ("gain: -3", lambda x: -3 * (x - 10)),
        ("above: 11, adds: 4", lambda x: 4 * (x > 11)),
        ("above: 9, below: 11, adds: 4", lambda x: 4 * (abs(x - 10) < 1)),
        ("curve: {13: 3, 7: 3, 10: 0}", lambda x: np.minimum(abs(x - 10), 3)),
    ],
)
def test_a_level_responds_in_the_stated_shape(plant_of, effect, expected):
    plant = plant_of(WAVE, gauge(f"{{source: wave, after: 4m, {effect}}}", "typical: 50"))
    run = traces(plant, steps=2_000)
    assert run["gauge/x"].to_numpy()[4:] == approx(50 + expected(run["wave/x"].to_numpy()[:-4]))


def test_inertia_is_exponential_smoothing(plant_of):
    plant = plant_of(SWITCH, gauge("{source: switch, when: on, adds: 5}", "inertia: 8m"))
    run = traces(plant, steps=2_000)
    smoothed = (5 * run["switch/x"]).ewm(alpha=1 - np.exp(-1 / 8)).mean()
    assert run["gauge/x"].to_numpy()[300:] == approx(smoothed.to_numpy()[300:], abs=1e-6)


def test_a_store_sums_its_rates(plant_of):
    plant = plant_of(SWITCH, gauge("{source: switch, when: on, adds: 6}", "accumulates: 1h"))
    run = traces(plant, steps=3_000)
    assert np.diff(run["gauge/x"]) == approx(0.1 * run["switch/x"].to_numpy()[1:])


def test_a_control_loop_keeps_a_tank_between_its_levels(plant_of):
    plant = plant_of("""
    tank:
      level: {typical: 2, accumulates: 1m}
      influences:
        - {source: pump, when: on, after: 2m, adds: 0.125}
        - {source: pump, when: off, after: 2m, adds: -0.125}
      sensors: {level: {decimals: 3}}
    pump:
      states: {off: {}, on: {}}
      influences:
        - {source: tank, below: 1, after: 1m, holds: on}
        - {source: tank, above: 3, after: 1m, holds: off}
    """)
    level = traces(plant, steps=3_000)["tank/level"]
    # One step to cross the threshold, and two more until the loop's three-step delay is over.
    assert (level.min(), level.max()) == (1 - 3 * 0.125, 3 + 3 * 0.125)


def test_rhythms_follow_the_clock_and_the_calendar(plant_of):
    plant = plant_of("""
    load: {level: {daily: {6: 0, 18: 12}, weekend: {0: -1}}, sensors: {x: {}}}
    shop:
      states:
        shut: {lasts: 10m, daily: {8: 0, 9: 1, 16: 1, 17: 0}, weekend: {0: 0}}
        open: {lasts: 1m}
      sensors: {x: {}}
    """)
    run = traces(plant, start=MONDAY + 3 * 86_400 + 5 * 3_600)
    when = pd.to_datetime(MONDAY + run["load/x"].index * 60, unit="s")
    hour, weekend = when.hour + when.minute / 60, when.day_of_week >= 5
    expected = np.where(weekend, -1, 12 - abs((hour - 6) % 24 - 12))
    assert run["load/x"].to_numpy() == approx(expected, abs=0.006)
    opened = when[run["shop/x"] == "open"]
    assert set(opened.hour) == set(range(8, 17))
    assert set(opened.day_of_week) == set(range(5))


def test_an_edge_begins_changes_delay_and_ends_when_it_says(plant_of):
    influences = (
        "{source: wave, gain: 1, after: 3m, from: 1d, until: 2d},"
        "{source: wave, gain: 1, after: 11m, from: 2d, until: 3d}"
    )
    plant = plant_of(WAVE, gauge(influences))
    run = traces(plant, steps=4 * 1_440)
    wave, days = (run[name].to_numpy().reshape(4, 1_440) for name in ("wave/x", "gauge/x"))
    assert not days[[0, 3]].any()
    assert days[[1, 2]].all()
    assert [best_lag(wave[day], days[day]) for day in (1, 2)] == [3, 11]
    at_steps = 1_439, 1_440, 2_879, 2_880, 4_319, 4_320, None
    delays = [[edge.delay_s for edge in plant.true_edges(step)] for step in at_steps]
    assert delays == [[], [180], [180], [660], [660], [], []]


def test_the_true_graph_sees_through_unmeasured_processes(plant_of):
    plant = plant_of(
        WAVE,
        "driver: {level: {noise: 0.3}}",
        "pipe: {level: {}, influences: [{source: wave, gain: 1, after: 4m}]}",
        gauge("{source: pipe, gain: 1, after: 5m}, {source: driver, gain: 1}"),
    )
    run = traces(plant, steps=2_000)
    assert set(run) == {"wave/x", "gauge/x"}
    assert best_lag(run["wave/x"], run["gauge/x"]) == 9
    assert plant.true_edges() == [("wave", "gauge", 540)]


def test_runaway_feedback_is_refused_unless_it_has_limits(plant_of):
    echo = "echo: {level: {noise: 1}, influences: [{source: gauge, gain: 9}]}"
    influence = "{source: echo, gain: 9, after: 1m}"
    with pytest.raises(ConfigError, match="runs away; give it limits"):
        list(plant_of(echo, gauge(influence)).run())
    limited = plant_of(echo, gauge(influence, "limits: [-5, 5]"))
    assert abs(traces(limited, steps=100)["gauge/x"]).max() == 5

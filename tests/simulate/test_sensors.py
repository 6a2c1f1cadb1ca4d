import numpy as np
import pytest
from pytest import approx

from tests.simulate.traces import traces


@pytest.fixture
def watch(plant_of):
    """One level as an exact sensor sees it, and as the given sensor does."""

    def run(sensor, steps=10_000):
        plant = plant_of(f"""
        room:
          level: {{typical: 20, inertia: 30m, noise: 2}}
          sensors: {{exact: {{decimals: 9}}, tried: {{{sensor}}}}}
        """)
        found = traces(plant, steps=steps)
        return found["room/exact"], found["room/tried"]

    return run


def test_scale_offset_and_noise(watch):
    exact, tried = watch("scale: 1.8, offset: 32, noise: 0.5")
    error = tried - (1.8 * exact + 32)
    assert (error.mean(), error.std()) == approx((0, 0.5), abs=0.02)


def test_limits_and_decimals(watch):
    assert set(watch("limits: [19, 21], decimals: 0")[1]) == {19, 20, 21}


def test_above_makes_a_boolean(watch):
    exact, tried = watch("above: 21")
    assert tried.dtype == bool
    assert tried.equals(exact > 21)


def test_a_periodic_sensor_keeps_its_rate(watch):
    exact, tried = watch("every: 7m, decimals: 9")
    assert set(np.diff(tried.index)) == {7}
    assert tried.equals(exact[tried.index])


def test_an_irregular_sensor_reports_at_random_and_never_sees_ahead(watch):
    exact, tried = watch("reports: irregularly, every: 5m, decimals: 9")
    gaps = np.diff(tried.index)
    assert gaps.mean() == approx(5, rel=0.06)
    assert gaps.std() > 4
    assert np.mean(tried.index % 1) == approx(0.5, abs=0.03)
    assert list(tried) == list(exact[np.floor(tried.index)])


def test_a_deadband_sends_exactly_the_changes_that_exceed_it(watch):
    exact, tried = watch("reports: on_change, deadband: 0.3, decimals: 1")
    tenths = (exact * 10).round()
    expected = [0]
    for step, value in tenths.items():
        if abs(value - tenths[expected[-1]]) > 3:
            expected.append(step)
    assert list(tried.index) == expected


def test_loss(watch):
    assert len(watch("loss: 0.2")[1]) == approx(8_000, rel=0.02)


def test_a_counter_sums_its_rate_and_rolls_over(watch):
    exact, tried = watch("counts: {per: 1h, resets_at: 700}")
    assert tried.to_numpy() == approx((exact.cumsum() / 60 % 700).to_numpy(), abs=0.006)


@pytest.mark.parametrize("hours", [8, 24, 48])
def test_a_counter_resets_by_the_clock(watch, hours):
    exact, tried = watch(f"counts: {{per: 1h, resets_every: {hours}h}}")
    since_1970 = 19_723 * 1_440 + exact.index
    expected = exact.groupby(since_1970 // (hours * 60)).cumsum() / 60
    assert tried.to_numpy() == approx(expected.to_numpy(), abs=0.006)


def test_words_and_booleans_follow_the_state(plant_of):
    plant = plant_of("""
    door:
      states: {shut: {lasts: 9m}, ajar: {lasts: 2m}, open: {lasts: 3m}}
      sensors:
        state: {}
        label: {reads: {shut: SAFE, ajar: UNSAFE, open: UNSAFE}}
        closed: {reads: {shut: true, ajar: false, open: false}, reports: on_change}
    """)
    run = traces(plant, steps=3_000)
    shut = run["door/state"] == "shut"
    assert set(run["door/state"]) == {"shut", "ajar", "open"}
    assert list(run["door/label"]) == ["SAFE" if each else "UNSAFE" for each in shut]
    assert run["door/closed"].equals(shut[shut != shut.shift()])

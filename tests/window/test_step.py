"""The step and phase that are chosen with no settings."""

from pathlib import Path

import numpy as np
import pytest

from streamlearn import files
from streamlearn.batch import Batch
from streamlearn.readings import Reading
from tests.window.sensors import at_random, on_change, readings_of, smooth, switching
from tests.window.timelines import DAY, START, assert_same, drawn, pipeline

SHARED = Path(__file__).parents[3] / "shared" / "data"


def periodic(*periods_s, span_s=7_200, jitter=0.0, loss=0.0, staggered=True, seed=0):
    rng = np.random.default_rng(seed)
    readings = []
    for number, period in enumerate(periods_s):
        times = np.arange(0, span_s, period) + staggered * rng.uniform(0, period)
        times = times + rng.uniform(-jitter, jitter, len(times)) * period
        kept = times[rng.random(len(times)) >= loss].tolist()
        readings += [Reading(f"p{number}", "s", rng.normal(), START + time) for time in kept]
    return sorted(readings, key=lambda reading: reading.time)


def fed(readings, **settings):
    taker = pipeline(**settings)
    taker.add_readings(readings)
    return taker


@pytest.mark.parametrize(
    ("periods_s", "options", "expected"),
    [
        ([60] * 4, {}, 60),
        ([60] * 4, {"jitter": 0.25}, 60),
        ([60] * 4, {"jitter": 0.05, "loss": 0.3}, 60),
        ([60.9] * 4, {}, 60),
        ([7] * 3, {"jitter": 0.1}, 7),
        ([45] * 3, {"jitter": 0.02}, 45),
        ([0.25] * 3, {"span_s": 100}, 0.25),
        ([0.2, 60], {}, 60),
        ([0.2, 60, 60, 60, 60], {}, 60),
        ([1, 1] + [60] * 18, {}, 60),
        ([60] * 3 + [900] * 5, {"span_s": DAY}, 60),
        ([DAY] * 3, {"span_s": 100 * DAY}, DAY),
    ],
)
def test_the_step_is_the_period_of_the_quicker_processes(periods_s, options, expected):
    assert fed(periodic(*periods_s, **options)).history().step_s == expected


def test_a_burst_of_retained_values_does_not_set_the_step():
    retained = [Reading(f"p{n}", "s", 1.0, START - 1_000 * n - 17) for n in range(300)]
    assert fed(retained + periodic(60, 60, 60)).history().step_s == 60


def test_a_message_that_is_sent_three_times_over_is_one_report():
    readings = periodic(60, 60, 60)
    echoes = [
        Reading(r.process, "s", r.value, r.time + 0.1 * n) for r in readings for n in range(3)
    ]
    assert fed(echoes).step_s == 60


@pytest.mark.parametrize("seed", range(3))
def test_irregular_sensors_get_about_one_reading_a_step(seed):
    rng = np.random.default_rng(seed)
    sensors = {f"p{n}": at_random(rng, smooth(rng, 3_000), mean_gap=5) for n in range(5)}
    assert fed(readings_of(**sensors)).step_s == 300


@pytest.mark.parametrize("jitter", [0, 0.4])
def test_on_change_the_step_follows_the_quick_sensors_and_not_the_switches(jitter):
    rng = np.random.default_rng(0)
    sensors = {f"door{n}": on_change(switching(rng, 3_000, dwell=60)) for n in range(12)}
    sensors |= {f"air{n}": on_change(smooth(rng, 3_000), deadband=1) for n in range(3)}
    shaken = {p: (s + rng.uniform(-jitter, jitter, len(s)), v) for p, (s, v) in sensors.items()}
    assert fed(readings_of(**shaken)).step_s == 60


def test_switches_alone_get_a_step_far_shorter_than_their_dwell():
    rng = np.random.default_rng(0)
    sensors = {f"door{n}": on_change(switching(rng, 3_000, dwell=30)) for n in range(6)}
    assert fed(readings_of(**sensors)).step_s == 60


@pytest.mark.parametrize("phase_s", [0, 14, 30, 45])
@pytest.mark.parametrize("settings", [{}, {"step": "60s"}])
def test_regular_readings_land_one_to_a_step_whatever_their_phase(phase_s, settings):
    seconds = [0, 59, 120, 181, 240, 299, 360, 420, 479, 541]
    readings = [Reading("p", "s", float(n), START + phase_s + s) for n, s in enumerate(seconds)]
    history = fed(readings, **settings).history()
    assert drawn(history) == {"p": "0123456789"}
    assert history.step_s == 60


def test_a_plant_that_reports_once_a_minute_is_decided_within_two_hours():
    assert fed(periodic(60, 60, 60, span_s=7_000)).survey().decided


def test_asking_during_the_opening_run_decides_nothing():
    readings = periodic(2, 60, 60, 60, jitter=0.1, span_s=9_000)
    taker, drafts = pipeline(), set()
    for start in range(0, len(readings), 25):
        taker.add_readings(readings[start : start + 25])
        if start < 500:
            taker.flush()
            drafts.add(taker.history().step_s)
    assert len(drafts) > 1
    assert_same(taker.history(), fed(readings).history())


def test_the_step_stays_once_it_is_decided():
    later = [Reading(r.process, "s", 1.0, r.time + DAY) for r in periodic(1, 1, 1)]
    assert fed(Batch.of(periodic(60, 60, 60, span_s=DAY) + later)).step_s == 60


@pytest.mark.skipif(not SHARED.exists(), reason="the public recordings are not here")
@pytest.mark.parametrize(
    ("path", "step_s", "steps", "runs"),
    [
        ("plants/antivirus/readings.csv", 300, 1_320, 1),
        ("plants/ctown/readings.csv", 3_600, 8_761, 1),
        ("plants/danube/readings.csv", DAY, 18_628, 1),
        ("plants/ingestion/readings.csv", 60, 991, 1),
        ("plants/lathe/readings.csv", 0.5, 23_693, 20),
        ("plants/telecom/readings.csv", 600, 34_574, 1),
        ("exports/office-occupancy.txt", 60, 8_143, 1),
    ],
)
def test_each_row_of_a_public_recording_is_one_step(path, step_s, steps, runs):
    taker = pipeline(bounded=False)
    for batch in files.read([SHARED / path]):
        taker.add_readings(batch)
    history = taker.history()
    assert (history.step_s, len(history.times), history.starts.sum()) == (step_s, steps, runs)
    for window in history.windows.values():
        assert not any(column.held or np.isnan(column.values).any() for column in window)

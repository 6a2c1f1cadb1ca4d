"""Duplicates, late readings, forgetting and limits."""

import pickle

import numpy as np
import pytest

from streamlearn.batch import Batch
from streamlearn.errors import ConfigError
from streamlearn.readings import Reading
from streamlearn.window import fingerprints, limits
from tests.window.timelines import assert_same, at, drawn, history_of, pipeline, stream, untimed


def counting(steps, process="p", per_step=1):
    return [
        Reading(process, "s", float(step), at(step + n / 10))
        for step in steps
        for n in range(per_step)
    ]


@pytest.mark.parametrize("per_step", [1, 4])
def test_a_recording_that_is_replayed_twice_counts_once(per_step):
    readings = counting(range(1_000), per_step=per_step) + stream(door="A..B.x..A")
    taker = pipeline(step="60s")
    taker.add_readings(readings)
    once, revision = taker.history(), taker.revision
    taker.add_readings(readings)
    assert_same(taker.history(), once)
    assert taker.counts == {"readings": len(readings) - 1, "duplicates": len(readings) - 1}
    assert taker.revision == revision
    assert any("received before" in notice for notice in taker.take_notices())
    assert not taker.take_notices()


def test_another_value_at_the_same_time_or_the_same_value_at_another_is_no_duplicate():
    taker = pipeline(step="60s")
    pairs = [(1.0, 0), (1.0, 10), (1.0, 5), (5.0, 5), (1.0, 10.0001), (1.0, 5), (5.0, 5)]
    taker.add_readings([Reading("p", "s", value, at(0) + s) for value, s in pairs])
    assert taker.counts == {"readings": 5, "duplicates": 2}


def test_untimed_readings_are_never_duplicates():
    taker = pipeline(step="60s")
    taker.add_messages([untimed("p", at(0), 1)] * 3)
    assert taker.counts == {"readings": 3}


def test_duplicates_are_still_known_when_their_fingerprints_are_gone(monkeypatch):
    monkeypatch.setattr(fingerprints, "_MOST_SLOTS", 512)
    readings = counting(range(1_000), per_step=4)
    taker = pipeline(step="60s")
    taker.add_readings(readings + readings + [Reading("p", "s", 0.5, at(999.05))])
    assert taker.counts == {"readings": 4_001, "duplicates": 4_000}


def test_a_late_reading_is_written_in_and_an_older_one_is_counted():
    taker = pipeline(history=200)
    taker.add_readings(counting(step for step in range(2_000) if step not in (5, 1_800)))
    revision = taker.revision
    taker.add_readings(counting([1_800, 5]))
    assert taker.history().windows["p"][0].values.tolist() == list(range(1_800, 2_000))
    assert taker.counts == {"readings": 1_999, "older than the history": 1}
    assert taker.revision > revision


@pytest.mark.parametrize("history", [100, "100m"])
def test_the_history_is_its_last_steps_with_outages_left_out(history):
    steps = [*range(1_000), *range(900_000, 900_040)]
    found = history_of(counting(steps), history=history)
    assert found.windows["p"][0].values.tolist() == steps[-100:]
    assert np.flatnonzero(found.starts).tolist() == [0, 60]


def test_a_value_is_held_on_after_its_reading_is_forgotten():
    readings = counting(range(1_000)) + stream(first=400, door="1") + stream(first=850, door="0")
    found = history_of(sorted(readings, key=lambda reading: reading.time), history=300)
    assert drawn(found)["door"] == "1" * 150 + "0" * 150


def test_memory_levels_off_although_names_keep_changing():
    taker, sizes, retired = pipeline(history=256), [], []
    for start in range(0, 30_720, 256):
        steps = range(start, start + 256)
        readings = counting(steps, per_step=2) + counting(steps, process=f"id{start}")
        taker.add_readings(Batch.of(sorted(readings, key=lambda reading: reading.time)))
        retired += taker.take_retired()
        sizes.append(len(pickle.dumps(taker._windows)))
    assert max(sizes[60:]) <= 1.01 * max(sizes[20:60])
    assert retired[:100] == [f"id{start}" for start in range(0, 25_600, 256)]


def test_readings_past_the_limits_are_counted_and_the_rest_go_on(monkeypatch):
    monkeypatch.setattr(limits, "PROCESSES", 2)
    monkeypatch.setattr(limits, "SENSORS_PER_PROCESS", 1)
    monkeypatch.setattr(limits, "WORDS_PER_SENSOR", 2)
    taker = pipeline(step="60s")
    taker.add_readings([*stream(a="ABC.A", b="11111", c="22222"), Reading("b", "t", 1.0, at(0))])
    assert drawn(taker.history()) == {"a": "AB--A", "b": "11111"}
    assert taker.counts == {
        "readings": 8,
        "past the limit on words": 1,
        "past the limit on processes or sensors": 6,
    }
    assert len(taker.take_notices()) == 2


def test_a_history_too_large_to_hold_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "VALUES", 1_000)
    with pytest.raises(ConfigError, match="longer step"):
        history_of(counting(range(100)), step="1s")


def test_a_time_that_is_no_date_is_dropped():
    taker = pipeline()
    taker.add_readings([Reading("p", "s", 1.0, time) for time in (np.nan, np.inf, 1e18)])
    assert taker.history() is None
    assert taker.counts == {"with no usable time": 3}
    assert taker.survey().sensors == []


def test_a_history_holds_its_steps_although_they_come_in_many_short_runs():
    steps = [run * 1_000 + step for run in range(40) for step in range(100)]
    found = history_of(counting(steps), history=3_000)
    assert found.windows["p"][0].values.tolist() == steps[-3_000:]

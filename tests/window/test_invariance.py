"""A history depends on the readings alone: not on batches, replay speed or the week."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamlearn import simulate
from streamlearn.batch import Batch
from streamlearn.readings import WHOLE_PROCESS, Reading
from tests.window.sensors import on_change, readings_of, switching
from tests.window.timelines import DAY, START, WEEK, assert_same, pipeline, timed

EVENT = st.tuples(
    st.sampled_from("abc"),
    st.sampled_from(["s", "s", "t", WHOLE_PROCESS]),
    st.sampled_from([0.0, 1.0, 2.5, True, False, "A", "B", None]),
    st.sampled_from([0, 0, 1, 20, 60, 60, 60, -90, 9_000, 40 * DAY, -DAY]),
    st.sampled_from([True, True, True, False]),
)


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(
    events=st.lists(EVENT, min_size=1, max_size=40),
    repeats=st.sampled_from([1, 12]),
    size=st.integers(1, 50),
    options=st.sampled_from([{}, {"step": "60s"}, {"step": "30s", "history": 50}]),
)
def test_any_batches_give_the_same_history(events, repeats, size, options):
    times = itertools.accumulate((event[3] for event in events * repeats), initial=START)
    readings = [
        Reading(process, sensor, value if sensor else None, time, own)
        for (process, sensor, value, _, own), time in zip(events * repeats, times, strict=False)
    ]
    whole, pieces = pipeline(**options), pipeline(**options)
    whole.add_readings(readings)
    for start in range(0, len(readings), size):
        pieces.add_readings(readings[start : start + size])
        if start % 5 == 0:
            pieces.flush()
    if expected := whole.history():
        assert_same(pieces.history(), expected)
    assert pieces.counts == whole.counts


def replayed(readings, shift_s, speed):
    """As `replay` sends them: a message for each process and time."""
    first = readings[0].time
    rows = itertools.groupby(readings, lambda reading: (reading.time, reading.process))
    return [
        timed(
            process,
            time + shift_s,
            START + 400 * DAY + (time - first) / speed + n * 1e-5,
            **{reading.sensor: reading.value for reading in row},
        )
        for n, ((time, process), row) in enumerate(rows)
    ]


@pytest.mark.parametrize("speed", [1, 60, 1e9])
@pytest.mark.parametrize("name", simulate.plant_names())
def test_a_replay_in_another_week_gives_the_history_of_the_file(name, speed):
    batches = list(simulate.load_plant(name).run(steps=800, start=START))
    from_file, from_broker = pipeline(bounded=False), pipeline()
    for batch in batches:
        from_file.add_readings(batch)
    readings = sorted(itertools.chain(*batches), key=lambda r: (r.time, r.process))
    messages = replayed(readings, -9 * WEEK, speed)
    for start in range(0, len(messages), 700):
        from_broker.add_messages(messages[start : start + 700])
    assert_same(from_broker.history(), from_file.history(), shift_s=-9 * WEEK)


def test_steps_agree_with_a_plain_reference():
    rng = np.random.default_rng(0)
    times = START + rng.uniform(0, 600 * 60, 3_000).round(3)
    readings = [Reading(f"p{n % 3}", "s", rng.normal(), time) for n, time in enumerate(times)]
    taker = pipeline(step="60s")
    taker.add_readings(Batch.of(readings))
    history = taker.history()
    for process, (column,) in history.windows.items():
        own = [(r.time, r.value) for r in readings if r.process == process]
        inside = [
            [v for t, v in own if -30 <= t - middle < 30] for middle in history.times.tolist()
        ]
        np.testing.assert_allclose(column.values, [np.mean(v) if v else np.nan for v in inside])


@pytest.mark.parametrize("seed", range(8))
def test_a_replay_of_rare_switches_gives_the_history_of_the_file(seed):
    rng = np.random.default_rng(seed)
    readings = readings_of(
        **{f"p{n}": on_change(switching(rng, 6_000, dwell=20 * 2**n)) for n in range(6)}
    )
    from_file, from_broker = pipeline(step="60s"), pipeline(step="60s")
    from_file.add_readings(Batch.of(readings))
    from_broker.add_messages(replayed(readings, 0, 1e9))
    assert_same(from_broker.history(), from_file.history())

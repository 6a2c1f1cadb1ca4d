"""Streams and histories as small drawings, one character a step.

In a stream, a digit is a number, a capital is a word, "x" says unavailable and "." is silence.
In a history, "-" is missing and "|" is an outage that was cut out.
"""

import numpy as np

from streamlearn.config.loading import convert
from streamlearn.config.settings import Settings
from streamlearn.decode import encode_row
from streamlearn.pipeline import Pipeline
from streamlearn.readings import Message, Reading

START = 1_772_409_600.0  # Monday 2 March 2026
STEP = 60.0
DAY = 86_400.0
WEEK = 7 * DAY


def at(step):
    return START + step * STEP


def pipeline(*, live=False, bounded=True, **settings):
    return Pipeline(convert(settings, Settings, "test"), live=live, bounded=bounded)


def stream(first=0, **lines):
    """The readings of one sensor for each process, in time order."""
    readings = [
        Reading(process, "s", _value(mark), at(first + step))
        for process, line in lines.items()
        for step, mark in enumerate(line)
        if mark != "."
    ]
    return sorted(readings, key=lambda reading: reading.time)


def _value(mark):
    return None if mark == "x" else float(mark) if mark.isdigit() else mark


def history_of(readings, **settings):
    taker = pipeline(**{"step": "60s", **settings})
    taker.add_readings(readings)
    return taker.history()


def drawn(history):
    cuts = np.flatnonzero(history.starts)[1:]
    return {
        process: "|".join(draw(window[0], part) for part in np.split(window[0].values, cuts))
        for process, window in history.windows.items()
    }


def draw(column, values):
    return "".join(
        "-" if np.isnan(v) else column.words[int(v)] if column.words else f"{v:g}" for v in values
    )


def timed(process, time, received, **values):
    return Message(*encode_row("plant", process, time, values), received)


def untimed(process, received, value):
    return Message(f"plant/{process}/s", str(value).encode(), received)


def assert_same(found, expected, shift_s=0.0):
    assert (found.step_s, found.readings) == (expected.step_s, expected.readings)
    np.testing.assert_allclose(found.times - shift_s, expected.times, rtol=0, atol=1e-5)
    np.testing.assert_array_equal(found.starts, expected.starts)
    assert list(found.windows) == list(expected.windows)
    for process, window in expected.windows.items():
        for one, other in zip(found.windows[process], window, strict=True):
            assert (one.sensor, one.words, one.held) == (other.sensor, other.words, other.held)
            np.testing.assert_array_equal(one.values, other.values)

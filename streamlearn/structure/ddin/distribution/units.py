"""Between a history, in the sensors' own values, and the encoded readings that variables model."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from streamlearn.errors import InputError
from streamlearn.history import Column, History, Window
from streamlearn.hmm.encoding import Observations
from streamlearn.hmm.process import ProcessFit, ProcessModel
from streamlearn.hmm.sensors import Floats, Sensor
from streamlearn.structure.polls import as_polled
from streamlearn.structure.series import Flags

_UNHEARD = -1.0
_NOVELTY_NATS = math.log(1e4)


def encoded(
    process: str, sensors: Sequence[Sensor], window: Window, starts: Flags
) -> tuple[Observations, float]:
    """The window as `sensors` read it, and the nats by which that changes its likelihood."""
    columns = {column.sensor: column for column in window}
    raw, nats = np.full((len(sensors), len(starts)), np.nan), 0.0
    for values, sensor in zip(raw, sensors, strict=True):
        if sensor.name in columns:
            values[:] = _in_known_words(process, as_polled(columns[sensor.name]), sensor)
        if sensor.complete and not sensor.counter:
            novel = ~np.isnan(values) & ~np.isin(values, sensor.levels)
            values[novel] = np.nan
            nats -= _NOVELTY_NATS * np.count_nonzero(novel)
    data = Observations.of(sensors, raw, starts)
    return data, nats + sum(map(Sensor.log_stretch, sensors, data.values))


def laid_over(process: str, model: ProcessModel, window: Window, starts: Flags) -> ProcessFit:
    """The same model, with other readings."""
    data, _ = encoded(process, model.sensors, window, starts)
    return model.fitted(data, model.hmm.smooth(data.only(model.modelled)))


def _in_known_words(process: str, column: Column, sensor: Sensor) -> Floats:
    present = ~np.isnan(column.values)
    if bool(column.words) != bool(sensor.words) and present.any():
        now, before = ("words", "numbers") if column.words else ("numbers", "words")
        raise InputError(
            f"{process}/{sensor.name} reads {now} here, but the model learned it from {before}. "
            "Pass readings of the same kind."
        )
    if not column.words:
        return column.values
    known = {word: float(index) for index, word in enumerate(sensor.words)}
    indices = np.array([known.get(word, _UNHEARD) for word in column.words])
    return np.where(present, indices[np.nan_to_num(column.values).astype(np.intp)], np.nan)


def standardised(sensor: Sensor, reading: float) -> float:
    """For a counter, the reading is its rise in a step."""
    plain = replace(sensor, counter=False, wild=(-np.inf, np.inf))
    if not math.isfinite(reading):
        raise InputError(f"Cannot hold {sensor.name} at {reading}. Give a number.")
    return float(
        Observations.of([plain], np.full((1, 1), float(reading)), np.ones(1, bool)).values[0, 0]
    )


def decoded(sensor: Sensor, values: Floats, before: Window | None) -> Column:
    """From encoded readings (steps, runs). A counter goes on from its last count `before`."""
    words = sensor.words
    if sensor.levels:
        own = np.array(sensor.levels)[values.astype(np.intp)]
    else:
        own = np.clip(np.vectorize(sensor.number, otypes=[float])(values), *sensor.fence)
    if words and _UNHEARD in sensor.levels:
        own, words = np.where(own == _UNHEARD, len(words), own), (*words, "something else")
    if sensor.counter:
        counts = np.concatenate([[0], *(c.values for c in before or () if c.sensor == sensor.name)])
        own = counts[~np.isnan(counts)][-1] + np.maximum(own, 0).cumsum(axis=0)
    return Column(sensor.name, own.T.ravel(), words, kind="counter" if sensor.counter else "auto")


def extended(history: History, kept: int, steps: int) -> History:
    """One run: at most `kept` last steps of the history's last run, then `steps` blank ones."""
    first = max(len(history.times) - kept, np.flatnonzero(history.starts)[-1])
    times = np.append(
        history.times[first:], history.times[-1] + history.step_s * np.arange(1, steps + 1)
    )
    blank = np.full(steps, np.nan)
    windows = {
        process: tuple(
            replace(c, values=np.append(c.values[first:], blank)) for c in map(as_polled, window)
        )
        for process, window in history.windows.items()
    }
    return History(history.step_s, times, np.arange(len(times)) == 0, windows)

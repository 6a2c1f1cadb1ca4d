"""Between a history, in the sensors' own values, and the encoded readings that variables model."""

import math
from collections.abc import Sequence

import numpy as np

from streamlearn.errors import InputError
from streamlearn.history import Column, Window
from streamlearn.hmm.encoding import Observations
from streamlearn.hmm.sensors import Floats, Sensor
from streamlearn.structure.signals import Flags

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
            values[:] = _in_known_words(process, columns[sensor.name], sensor)
        if sensor.complete and not sensor.counter:
            novel = ~np.isnan(values) & ~np.isin(values, sensor.levels)
            values[novel] = np.nan
            nats -= _NOVELTY_NATS * np.count_nonzero(novel)
    data = Observations.of(sensors, raw, starts)
    return data, nats + sum(map(Sensor.log_stretch, sensors, data.values))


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


def decoded(sensor: Sensor, values: Floats) -> Column:
    """From encoded readings (steps, runs). A counter starts each run from nothing."""
    words = sensor.words
    if sensor.levels:
        own = np.array(sensor.levels)[values.astype(np.intp)]
    else:
        own = np.clip(np.vectorize(sensor.number, otypes=[float])(values), *sensor.fence)
    if words and _UNHEARD in sensor.levels:
        own, words = np.where(own == _UNHEARD, len(words), own), (*words, "something else")
    if sensor.counter:
        own = _counted_up(np.maximum(own, 0))
    return Column(sensor.name, own.T.ravel(), words, kind="counter" if sensor.counter else "auto")


def _counted_up(rises: Floats) -> Floats:
    """A rise is per step, so one after a silence counts for all of it."""
    steps = np.flatnonzero(~np.isnan(rises[:, 0]))
    counts = rises.copy()
    counts[steps] = np.cumsum(rises[steps] * np.diff(steps, prepend=0)[:, None], axis=0)
    return counts

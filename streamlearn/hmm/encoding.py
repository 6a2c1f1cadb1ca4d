"""Readings as the models see them: category indices and standardised numbers, NaN if missing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.hmm.sensors import HUGE, MAX_LEVELS, Floats, Sensor

# Columns of the table that describes the sensors to the kernels, one row a sensor.
SIZE, LEAST_VARIANCE, _COUNTER, _WORDS, _COMPLETE, _CENTRE, _KNEE, _SCALE = range(8)
_FENCE, _WILD, _LEVELS = 8, 10, 12

# Columns of what is carried from one step to the next, one row a sensor.
_ENCODED, _COUNT, _COUNT_AGE = range(3)


def tabulate(sensors: Sequence[Sensor]) -> Floats:
    table = np.full((len(sensors), _LEVELS + MAX_LEVELS), np.nan)
    for row, s in zip(table, sensors, strict=True):
        kind = len(s.levels), s.least_variance, s.counter, bool(s.words), s.complete
        fields = *kind, s.centre, s.knee, s.scale, *s.fence, *s.wild, *s.levels
        row[: len(fields)] = fields
    return table


def nothing_carried(sensors: int) -> Floats:
    return np.full((sensors, 3), np.nan)


@dataclass(frozen=True)
class Observations:
    """A window, encoded. `values` and `previous` are (sensors, steps)."""

    table: Floats
    values: Floats
    previous: Floats
    """The value one step earlier."""
    starts: NDArray[np.bool_]

    @classmethod
    def of(cls, sensors: Sequence[Sensor], raw: Floats, starts: NDArray[np.bool_]) -> Self:
        table = tabulate(sensors)
        values, previous, _ = encode(table, raw, starts, nothing_carried(len(sensors)))
        return cls(table, values, previous, starts)

    @cached_property
    def numeric(self) -> NDArray[np.bool_]:
        numeric: NDArray[np.bool_] = self.table[:, SIZE] == 0
        return numeric

    @cached_property
    def present(self) -> NDArray[np.bool_]:
        """The steps with at least one reading."""
        return np.asarray(~np.isnan(self.values).all(axis=0))

    def only(self, sensors: NDArray[np.bool_]) -> Self:
        if sensors.all():
            return self
        return type(self)(
            self.table[sensors], self.values[sensors], self.previous[sensors], self.starts
        )


@kernel
def encode(
    table: Floats, raw: Floats, starts: NDArray[np.bool_], carried: Floats
) -> tuple[Floats, Floats, bool]:
    """Encode `raw` (sensors, steps), going on from `carried`, which is updated.

    Returns the values, the values one step earlier, and whether a category took a new value.
    """
    values, previous = np.empty(raw.shape), np.empty(raw.shape)
    news = False
    for s in range(raw.shape[0]):
        sensor, carry = table[s], carried[s]
        for t in range(raw.shape[1]):
            if starts[t]:
                carry[_ENCODED] = carry[_COUNT] = np.nan
            value = raw[s, t] if abs(raw[s, t]) < HUGE else np.nan
            if sensor[_COUNTER]:
                value = _rise(value, carry)
            if math.isnan(value):
                pass
            elif sensor[SIZE]:
                index = _nearest_level(value, sensor)
                known = sensor[_LEVELS + index] == value
                news |= bool(sensor[_COMPLETE]) and not known
                value = sensor[SIZE] - 1 if sensor[_WORDS] and not known else index
            else:
                value = _standardise(value, sensor)
            previous[s, t] = carry[_ENCODED]
            values[s, t] = carry[_ENCODED] = value
    return values, previous, news


@kernel
def _rise(count: float, carry: Floats) -> float:
    carry[_COUNT_AGE] += 1
    if math.isnan(count):
        return np.nan
    rise: float = (count - carry[_COUNT]) / carry[_COUNT_AGE]
    carry[_COUNT], carry[_COUNT_AGE] = count, 0
    return rise if rise >= 0 else np.nan


@kernel
def _nearest_level(value: float, sensor: Floats) -> int:
    nearest = 0
    for index in range(1, int(sensor[SIZE])):
        if abs(sensor[_LEVELS + index] - value) < abs(sensor[_LEVELS + nearest] - value):
            nearest = index
    return nearest


@kernel
def _standardise(value: float, sensor: Floats) -> float:
    if value <= sensor[_WILD] or value >= sensor[_WILD + 1]:
        return np.nan
    distance: float = min(max(value, sensor[_FENCE]), sensor[_FENCE + 1]) - sensor[_CENTRE]
    if sensor[_KNEE]:
        distance = math.asinh(distance / sensor[_KNEE])
    return float(distance / sensor[_SCALE])

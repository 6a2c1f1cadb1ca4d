"""What a sensor makes of its process's values, and which of those readings it sends."""

import math

import numpy as np
from numpy.typing import NDArray

from streamlearn.batch import NUMBER
from streamlearn.simulate.description import Counter, Process, Sensor

Floats = NDArray[np.float64]


class Instrument:
    """One sensor at work. Within it, a word is its index in the plant's list of words."""

    def __init__(
        self,
        sensor: Sensor,
        process: Process,
        step_s: float,
        words: dict[str | bool, int],
        random: np.random.Generator,
    ) -> None:
        """The sensor's words are added to `words`."""
        self._sensor, self._step_s, self._random = sensor, step_s, random
        values = [sensor.reads.get(state, state) for state in process.states]
        self._by_state = np.array(
            [v if isinstance(v, float) else words.setdefault(v, len(words)) for v in values], float
        )
        self._numeric = all(isinstance(value, float) for value in values)
        self._true, self._false = (words.setdefault(flag, len(words)) for flag in (True, False))
        self._period = round((sensor.every or step_s) / step_s)
        self._phase = int(random.integers(self._period))
        self._total = 0.0
        self._last_sent = math.inf

    def read(
        self, values: Floats, steps: range, times: Floats
    ) -> tuple[Floats, Floats, NDArray[np.int32]]:
        """The time, number and word of each reading that arrives from a block of steps."""
        if self._by_state.size:
            values = self._by_state[values.astype(np.intp)]
        if self._numeric:
            values = self._measure(values, times)
        sent, times = self._send(values, steps, times)
        if self._numeric and self._sensor.above is None:
            return times, values[sent], np.full(len(sent), NUMBER, np.int32)
        return times, np.full(len(sent), np.nan), values[sent].astype(np.int32)

    def _measure(self, values: Floats, times: Floats) -> Floats:
        sensor = self._sensor
        values = self._random.normal(values * sensor.scale + sensor.offset, sensor.noise)
        values = values.clip(*sensor.limits)
        if sensor.above is not None:
            return np.where(values > sensor.above, self._true, self._false).astype(np.float64)
        if sensor.counts:
            values = self._count(values, times, sensor.counts)
        return values.round(sensor.decimals) + 0.0  # Adding zero turns -0.0 into 0.0.

    def _count(self, rates: Floats, times: Floats, counter: Counter) -> Floats:
        gains = rates.clip(0) * self._step_s / counter.per
        totals: Floats = self._total + gains.cumsum()
        if every := counter.resets_every:
            resets = times // every != (times - self._step_s) // every
            totals -= np.maximum.accumulate(np.where(resets, totals - gains, 0))
        if counter.resets_at:
            totals %= counter.resets_at
        self._total = float(totals[-1])
        return totals

    def _send(self, values: Floats, steps: range, times: Floats) -> tuple[NDArray[np.intp], Floats]:
        """The positions in the block of the values that get through, and their times."""
        if self._sensor.reports == "irregularly":
            sent = np.flatnonzero(self._random.random(len(steps)) * self._period < 1)
            times = times + np.floor(self._random.random(len(steps)) * self._step_s * 1e3) / 1e3
        else:
            sent = np.arange((self._phase - steps.start) % self._period, len(steps), self._period)
        if self._sensor.reports == "on_change":
            sent = sent[np.array([self._changed(value) for value in values[sent].tolist()], bool)]
        sent = sent[self._random.random(len(sent)) >= self._sensor.loss]
        return sent, times[sent]

    def _changed(self, value: float) -> bool:
        # Rounded, or 20.3 - 20.1 would pass a deadband of 0.2 that 20.2 - 20.0 does not.
        changed = round(abs(value - self._last_sent), 10) > self._sensor.deadband
        if changed:
            self._last_sent = value
        return changed

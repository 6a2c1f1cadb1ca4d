"""The live state of a smooth process: low, normal or high, and falling, steady or rising."""

import math
from itertools import product
from statistics import NormalDist
from typing import Any, Self

import numpy as np
from river import stats

from streamlearn.graph import State
from streamlearn.history import Window
from streamlearn.hmm.emissions import MEMORY
from streamlearn.hmm.process import ProcessFit
from streamlearn.hmm.sensors import Sensor

_LEVELS = "low", "normal", "high"
_TRENDS = "falling", "steady", "rising"
_LABELS = [f"{level}, {trend}" for level, trend in product(_LEVELS, _TRENDS)]
_EDGE, _HYSTERESIS, _REACH = 0.75, 0.25, 5.0  # in standard deviations
_NUMBERS_BETWEEN_EDGES = 16
_normal_below = NormalDist().cdf


class _Bands:
    """Which of three bands a series is in. It must pass an edge clearly to change band."""

    def __init__(self, smoothing: float) -> None:
        self.now, self._jitter = stats.EWMean(smoothing), stats.EWMean(0.05)
        self.band = 1
        self._centre = self._spread = 0.0

    def update(self, value: float) -> None:
        before = self.now.get()
        self.now.update(value)
        now, (low, high) = self.now.get(), self._thresholds()
        self._jitter.update((now - before) ** 2 if self._spread else 0.0)
        self.band = 0 if now < low else 2 if now > high else 1

    def place(self, centre: float, variance: float) -> None:
        self._centre, self._spread = centre, math.sqrt(max(variance, 0.0))

    @property
    def tamed(self) -> float:
        """`now`, held within reach of the centre, so that one spike does not widen the bands."""
        reach = _REACH * self._spread or math.inf
        return min(max(self.now.get(), self._centre - reach), self._centre + reach)

    @property
    def edges(self) -> tuple[float, float]:
        return self._centre - _EDGE * self._spread, self._centre + _EDGE * self._spread

    @property
    def probabilities(self) -> tuple[float, float, float]:
        now, noise = self.now.get(), math.sqrt(self._jitter.get()) or 1e-300
        below, not_above = (_normal_below((edge - now) / noise) for edge in self._thresholds())
        return below, not_above - below, 1 - not_above

    def snapshot(self) -> list[Any]:
        return [self.now.get(), self._jitter.get(), self.band, self._centre, self._spread]

    def restore(self, saved: list[Any]) -> None:
        now, jitter, self.band, self._centre, self._spread = saved
        self.now.update(now)  # A running mean starts at its first value.
        self._jitter.update(jitter)

    def _thresholds(self) -> tuple[float, float]:
        low = _EDGE + (-_HYSTERESIS if self.band == 0 else _HYSTERESIS)
        high = _EDGE + (-_HYSTERESIS if self.band == 2 else _HYSTERESIS)
        return self._centre - low * self._spread, self._centre + high * self._spread


class Trend:
    """Follows one sensor, which is `column` of its process's window."""

    def __init__(self, sensor: Sensor, column: int, forgetting: float) -> None:
        self.sensor, self.column = sensor, column
        self._level, self._slope = _Bands(0.5), _Bands(0.15)
        self._levels, self._slopes = stats.Var(), stats.Var()
        self._span = 1 / forgetting if forgetting else math.inf
        self._earlier = stats.Var(), stats.Var()
        self._last = self._count = math.nan
        self._visits = [0] * len(_LABELS)

    @classmethod
    def of(cls, fit: ProcessFit, window: Window, old: Self | None, forgetting: float) -> Self:
        """`old` if its sensor is still smooth, or else one that follows the smoothest."""
        if old and fit.smooth[old.column] and fit.sensors[old.column].counter == old.sensor.counter:
            old.sensor = fit.sensors[old.column]
            return old
        column = int(np.where(fit.smooth, fit.hmm.emission[0, :, MEMORY], -1).argmax())
        trend = cls(fit.sensors[column], column, forgetting)
        trend.update(window[column].values.tolist())
        return trend

    def update(self, values: list[float]) -> None:
        for value in values:
            if not self.sensor.wild[0] < value < self.sensor.wild[1]:
                continue
            if self.sensor.counter:
                value, self._count = value - self._count, value
                if not value >= 0:
                    continue
            low, high = self.sensor.fence
            value = min(max(value, 2 * low - high), 2 * high - low)
            self._level.update(value)
            self._slope.update(0.0 if math.isnan(self._last) else value - self._last)
            self._last = value
            self._visits[self.index] += 1
            self._levels.update(min(max(value, low), high))
            self._slopes.update(self._slope.tamed)
            if self._levels.n % _NUMBERS_BETWEEN_EDGES == 0:
                self._place_edges()

    def snapshot(self) -> dict[str, Any]:
        spreads = self._levels, self._slopes, *self._earlier
        return {
            "sensor": self.sensor.snapshot(),
            "column": self.column,
            "bands": [self._level.snapshot(), self._slope.snapshot()],
            "spreads": [[spread.n, spread.mean.get(), spread.get()] for spread in spreads],
            "latest": [self._last, self._count],
            "visits": list(self._visits),
        }

    @classmethod
    def restore(cls, saved: dict[str, Any], forgetting: float) -> Self:
        trend = cls(Sensor.restore(saved["sensor"]), saved["column"], forgetting)
        for bands, kept in zip((trend._level, trend._slope), saved["bands"], strict=True):
            bands.restore(kept)
        spreads = trend._levels, trend._slopes, *trend._earlier
        for spread, (count, mean, variance) in zip(spreads, saved["spreads"], strict=True):
            deviation = math.sqrt(variance * (count - 1) / count) if count else 0.0
            for side in (-1, 1) if count else ():  # Two points can have any mean and variance.
                spread.update(mean + side * deviation, count / 2)
        trend._last, trend._count = saved["latest"]
        trend._visits = list(saved["visits"])
        return trend

    def _place_edges(self) -> None:
        """From this span of readings and the one before, so that older ones are forgotten."""
        levels, slopes = self._earlier[0] + self._levels, self._earlier[1] + self._slopes
        self._level.place(levels.mean.get(), levels.get())
        self._slope.place(0.0, slopes.get() + slopes.mean.get() ** 2 / 4)
        if self._levels.n >= self._span:
            self._earlier = self._levels, self._slopes
            self._levels, self._slopes = stats.Var(), stats.Var()

    @property
    def index(self) -> int:
        """Of the current state among `states`."""
        return self._level.band * len(_TRENDS) + self._slope.band

    @property
    def probabilities(self) -> dict[str, float]:
        pairs = product(self._level.probabilities, self._slope.probabilities)
        return {label: a * b for label, (a, b) in zip(_LABELS, pairs, strict=True)}

    @property
    def probability(self) -> float:
        return self.probabilities[_LABELS[self.index]]

    def state(self, index: int) -> State:
        level, trend = divmod(index, len(_TRENDS))
        low, high = (f"{self.sensor.rounded(edge):.10g}" for edge in self._level.edges)
        span = (f"below {low}", f"{low} to {high}", f"above {high}")[level]
        share = round(self._visits[index] / max(1, sum(self._visits)), 4)
        return State(_LABELS[index], f"{self.sensor.phrase(span)} and {_TRENDS[trend]}", share)

    @property
    def states(self) -> list[State]:
        return [self.state(index) for index in range(len(_LABELS))]

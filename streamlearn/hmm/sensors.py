"""What kind of thing a sensor measures, judged from a window of its readings."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamlearn.history import Column

Floats = NDArray[np.float64]

MAX_LEVELS = 16
HUGE = 1e100
"""A number this large is garbled, and its square may overflow. It counts as missing."""
_FEW_VALUES = 6
_MANY_VALUES = 32
_LEAST_NOISE = 1e-4  # of the variance, so that a flat stretch has a finite likelihood


@dataclass(frozen=True)
class Sensor:
    """How one sensor's readings are turned into category indices or standardised numbers."""

    name: str
    words: tuple[str, ...] = ()
    counter: bool = False
    """It only rises, but for resets, so its rise in each step is what is modelled."""
    levels: tuple[float, ...] = ()
    """A category's values; empty for a number."""
    complete: bool = False
    """Whether `levels` holds every value seen, so that another one is news."""
    centre: float = 0.0
    knee: float = 0.0
    """If not zero, distances from `centre` grow as a logarithm beyond this."""
    scale: float = 1.0
    fence: tuple[float, float] = (-np.inf, np.inf)
    """Numbers beyond these are pulled back to them."""
    beyond: tuple[float, float] = (-np.inf, np.inf)
    """The typical number beyond each of them."""
    wild: tuple[float, float] = (-np.inf, np.inf)
    """Numbers at or beyond these are error codes, and count as missing."""
    least_variance: float = _LEAST_NOISE

    @property
    def constant(self) -> bool:
        return len(self.levels) == 1

    def snapshot(self) -> dict[str, Any]:
        return {name: list(v) if isinstance(v, tuple) else v for name, v in vars(self).items()}

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> Self:
        return msgspec.convert(saved, cls)

    def number(self, standardised: float) -> float:
        """A standardised number in the sensor's own unit."""
        return self.centre + self._distance(standardised)

    def _distance(self, standardised: float) -> float:
        distance = float(standardised) * self.scale
        return self.knee * math.sinh(min(max(distance, -100), 100)) if self.knee else distance

    def typical(self, standardised: float) -> float:
        """A state's level in the sensor's own unit, undoing any pull back to the fence."""
        number, (low, high) = self.number(standardised), self.fence
        margin = (high - low) / 100
        return (
            self.beyond[0]
            if number < low + margin
            else self.beyond[1]
            if number > high - margin
            else number
        )

    def log_stretch(self, standardised: Floats) -> float:
        """The log of how much standardising stretches these numbers: the density's Jacobian."""
        seen = standardised[~np.isnan(standardised)]
        if self.levels:
            return 0.0
        bent = np.log(self.knee * np.cosh(seen * self.scale)).sum() if self.knee else 0.0
        return float(-len(seen) * np.log(self.scale) - bent)

    def level(self, shares: Floats) -> float | str:
        """The likeliest of a category's values."""
        value = self.levels[shares[: len(self.levels)].argmax()]
        if self.words:
            return self.words[int(value)] if value >= 0 else "something else"
        return value

    def rounded(self, number: float) -> float:
        """To about a hundredth of the sensor's spread."""
        return round(number, 1 - math.floor(math.log10(self._distance(0.5)))) + 0.0

    def phrase(self, value: float | str) -> str:
        """With the sensor's name: "current 14.2", "mode idle", "energy rising 2 a step"."""
        text = value if isinstance(value, str) else f"{value:.10g}"
        name = "" if self.name == "value" else f"{self.name} "
        return f"{name}rising {text} a step" if self.counter else name + text


def examine(column: Column, starts: NDArray[np.bool_]) -> Sensor:
    if column.words:
        return _words(column)
    values = np.where(np.abs(column.values) < HUGE, column.values, np.nan)
    counter = column.kind == "counter" or (column.kind == "auto" and _counts_up(values))
    if counter:
        values = _rises(values, starts)
    seen = values[~np.isnan(values)]
    ordered = np.sort(seen)
    distinct = np.count_nonzero(ordered[1:] != ordered[:-1]) + 1
    if distinct <= _MANY_VALUES or column.kind == "category":
        if levels := _levels(*np.unique(seen, return_counts=True), column):
            complete = len(levels) >= distinct
            return Sensor(column.sensor, counter=counter, levels=levels, complete=bool(complete))
        return _number(column.sensor, counter, ordered, (-np.inf, np.inf))
    return _number(column.sensor, counter, ordered, _error_codes(seen, ordered))


def _words(column: Column) -> Sensor:
    distinct, counts = np.unique(column.values[~np.isnan(column.values)], return_counts=True)
    complete = len(distinct) <= MAX_LEVELS
    # By spelling, since a word's index depends on when it was first heard.
    ranked = sorted(zip(-counts, (column.words[int(i)] for i in distinct), distinct, strict=True))
    kept = [float(index) for *_, index in ranked]
    levels = kept if complete else [*kept[: MAX_LEVELS - 1], -1.0]
    return Sensor(column.sensor, column.words, levels=tuple(levels or [-1.0]), complete=complete)


def _levels(distinct: Floats, counts: NDArray[np.intp], column: Column) -> tuple[float, ...]:
    """The values of a number that is really a switch, a mode or a count of rare events."""
    if len(distinct) <= 1:
        return (float(distinct[0]) if len(distinct) else np.nan,)
    if column.kind == "category":
        most = MAX_LEVELS
    elif column.kind == "number":
        return ()
    elif len(distinct) <= _MANY_VALUES and _counts_rare_events(distinct, counts):
        most = 2
    elif len(distinct) <= min(_FEW_VALUES, counts.sum() / 4) and _recur(distinct, counts):
        most = _FEW_VALUES
    else:
        return ()
    return tuple(np.sort(distinct[np.argsort(-counts, kind="stable")[:most]]).tolist())


def _recur(distinct: Floats, counts: NDArray[np.intp]) -> bool:
    """Fractions that are each seen once are measurements, such as a standby pump's flow."""
    return bool(np.count_nonzero((counts == 1) & (distinct % 1 != 0)) < 2)


def _counts_rare_events(distinct: Floats, counts: NDArray[np.intp]) -> bool:
    """Mostly zero, and each larger count is rarer. Numbered modes have no such thin tail."""
    return bool(
        len(distinct) > 2
        and np.array_equal(distinct[:3], (0, 1, 2))
        and counts[0] >= 0.6 * counts.sum()
        and counts[1] > counts[3:].max(initial=0)
        and (len(distinct) > _FEW_VALUES or counts[-1] < 0.001 * counts.sum())
    )


def _counts_up(values: Floats) -> bool:
    seen = values[~np.isnan(values)]
    moves = np.diff(seen)
    rises = np.count_nonzero(moves > 0)
    if rises < 20 or np.count_nonzero(moves < 0) > rises / 10:
        return False
    falls = np.flatnonzero(moves < 0)
    # A reset goes most of the way back at once. A tank that drains does not.
    bottom = np.quantile(seen, 0.005)
    resets = seen[falls + 1] - bottom <= 0.25 * (seen[falls] - bottom)
    return bool(np.count_nonzero(~resets) <= rises / 100)


def _rises(values: Floats, starts: NDArray[np.bool_]) -> Floats:
    steps = np.flatnonzero(~np.isnan(values))
    rises = np.diff(values[steps]) / np.diff(steps)
    return np.asarray(rises[(rises >= 0) & (np.diff(np.cumsum(starts)[steps]) == 0)])


def _number(name: str, counter: bool, ordered: Floats, wild: tuple[float, float]) -> Sensor:
    ordered = ordered[ordered.searchsorted(wild[0], "right") : ordered.searchsorted(wild[1])]
    low, centre, upper, high = _quantiles(ordered, 0.005, 0.5, 0.975, 0.995)
    if low == high:
        low, high = float(ordered[0]), float(ordered[-1])
    fence = low - (high - low), high + (high - low)
    under, over = (
        ordered[: ordered.searchsorted(fence[0])],
        ordered[ordered.searchsorted(fence[1]) :],
    )
    beyond = [
        _quantiles(far, 0.5)[0] if len(far) else at
        for far, at in zip((under, over), fence, strict=True)
    ]
    below = max(centre - low, (high - centre) * 1e-12) if centre > low else (high - centre) / 10
    # A long upper tail is drawn in. A second level, such as a motor's when it runs, is no tail.
    knee = below if 6 * below < high - centre < 6 * (high - upper) else 0.0
    distances = np.clip(ordered, *fence) - centre
    if knee:
        distances = np.arcsinh(distances / knee)
    scale = float(distances[-1] - distances[0])  # Squares of the raw numbers may underflow.
    scale *= float(np.std(distances / scale))
    # Without this, a coarsely rounded sensor would get a state for each of its values.
    gaps = np.diff(distances)
    gaps = gaps[gaps > 0]
    [resolution] = _quantiles(np.sort(gaps[:: len(gaps) // 256 + 1]), 0.25)
    return Sensor(
        name,
        counter=counter,
        centre=centre,
        knee=knee,
        scale=scale,
        fence=fence,
        beyond=(beyond[0], beyond[1]),
        wild=wild,
        least_variance=min(max((resolution / scale) ** 2 / 4, _LEAST_NOISE), 0.25),
    )


def _error_codes(seen: Floats, ordered: Floats) -> tuple[float, float]:
    """The nearest values below and above the usual ones that are a fault's, such as -127.

    Such a value stands far from all others, repeats exactly, and comes a step at a time. A real
    spike differs each time, and a real standstill lasts.
    """
    below, above = -np.inf, np.inf
    low, high = _quantiles(ordered, 0.05, 0.95)
    breaks = np.flatnonzero(np.diff(ordered) > (high - low) / 4) + 1
    for first, last in pairwise([0, *breaks, len(ordered)]):
        value = ordered[first]
        repeated = last - first > 1 and value == ordered[last - 1] and not low <= value <= high
        if repeated and np.mean(np.diff(np.flatnonzero(seen == value)) == 1) < 0.25:
            below, above = (max(below, value), above) if value < low else (below, min(above, value))
    # An error code lies beyond all real readings, so it cannot have a real state behind it.
    if len(set(ordered[: ordered.searchsorted(below)])) > _FEW_VALUES:
        below = -np.inf
    if len(set(ordered[ordered.searchsorted(above, "right") :])) > _FEW_VALUES:
        above = np.inf
    return float(below), float(above)


def _quantiles(ordered: Floats, *shares: float) -> list[float]:
    return [float(ordered[math.ceil(share * len(ordered)) - 1]) for share in shares]

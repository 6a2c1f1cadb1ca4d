"""How to read each sensor's stored steps, and the plant's silences. A function of the store."""

from typing import NamedTuple

import numpy as np

from streamlearn.window.catalogue import Catalogue, Sensor
from streamlearn.window.entries import NUMBER, UNAVAILABLE, WORD, Flags, Floats, Ints, Records
from streamlearn.window.grid import TICK_BITS, TICKS
from streamlearn.window.pages import entries_of
from streamlearn.window.reporting import Reports, hold_for, is_discrete, quantile
from streamlearn.window.store import Store

# What stands for a step with several readings.
MEAN, LAST, FLIP, WORDS = range(4)

HABIT = np.dtype(
    [
        ("heard", "?"),
        ("summary", "u1"),
        ("hold", "f8"),  # For how many steps a value stays good.
        ("interval", "f8"),  # The usual steps between readings, or NaN.
    ],
    align=True,
)

_SAMPLE = 2_000
_RARE_STEPS = 30
_SHORTEST_OUTAGE = 30
_LONGEST_SILENCE = 20_160


class Habits(NamedTuple):
    sensors: Records
    """By sensor number."""
    outage: int
    """A longer silence of the whole plant, in steps, is an outage."""


class _Steps(NamedTuple):
    """The steps in which one sensor has an entry."""

    ticks: Ints
    kinds: Ints
    lasts: Floats
    means: Floats


def study(store: Store, catalogue: Catalogue, occupied: Ints) -> Habits:
    """The habits shown over the `occupied` steps, which are not none."""
    habits = np.zeros(len(store.tallies), HABIT)
    for number, sensor in catalogue.sensors.items():
        if number < len(habits):
            steps = _Steps(*entries_of(store.pages, number, occupied[0], occupied[-1] + 1))
            boolean = bool(catalogue.traits["boolean"][number])
            habits[number] = _habit(steps, sensor, boolean, occupied, store.grid.step_s)
    return Habits(habits, _outage(habits, occupied))


def _habit(
    steps: _Steps, sensor: Sensor, boolean: bool, occupied: Ints, step_s: float
) -> tuple[bool, int, float, float]:
    read = (steps.kinds != UNAVAILABLE) | ~np.isnan(steps.means)
    if not read.any():
        return False, WORDS if sensor.words else MEAN, np.inf, np.nan
    summary = _summary(steps, sensor, boolean)
    recent = _Steps._make(array[-_SAMPLE:] for array in steps)
    gaps = np.diff(recent.ticks) / TICKS
    interval = quantile(gaps, 0.5) if gaps.size else np.nan
    chances = len(occupied) - np.searchsorted(occupied, steps.ticks[0] >> TICK_BITS)
    if sensor.rule.timeout:
        hold = sensor.rule.timeout / step_s
    elif len(read) == chances and interval < 1.1:
        hold = 0.0  # It has never been silent.
    else:
        hold = hold_for(_reports(recent, gaps, summary), _RARE_STEPS)
    if summary == FLIP and not hold and np.mean(steps.means != steps.lasts) > 0.25:
        summary = MEAN  # It switches faster than the step, so its duty cycle says more.
    return True, summary, hold, interval


def _summary(steps: _Steps, sensor: Sensor, boolean: bool) -> int:
    is_number = steps.kinds == NUMBER
    if sensor.words and sensor.rule.kind in ("auto", "category"):
        words = np.count_nonzero(steps.kinds == WORD)
        if words and not _are_strays(words, steps.lasts[is_number], boolean):
            return WORDS
    if sensor.rule.kind == "counter":
        return LAST
    is_switch: Flags = ((steps.lasts == 0) | (steps.lasts == 1)) & (abs(steps.means - 0.5) <= 0.5)
    if sensor.rule.kind != "number" and is_switch[is_number].all():
        return FLIP
    return LAST if sensor.rule.kind == "category" else MEAN


def _are_strays(words: int, numbers: Floats, boolean: bool) -> bool:
    """Whether a sensor's words are faults among its numbers, rather than states of its own."""
    if boolean and len(np.unique(numbers)) < 2:
        return False  # Such as off, heat and cool.
    return words <= 0.05 * len(numbers) or (words < len(numbers) and not is_discrete(numbers))


def _reports(steps: _Steps, gaps: Floats, summary: int) -> Reports:
    read = steps.kinds != UNAVAILABLE if summary == WORDS else steps.kinds == NUMBER
    pairs = read[1:] & read[:-1]
    changes = np.diff(steps.lasts)
    if summary == WORDS:
        changes = ((changes != 0) | (np.diff(steps.kinds) != 0)).astype(np.float64)
    else:
        # A pulse within one step ends on the value before it, but is no repeat.
        changes = np.where(changes == 0, 2 * (steps.means - steps.lasts)[1:], changes)
    return Reports(gaps[pairs], changes[pairs], summary == WORDS or is_discrete(steps.lasts[read]))


def _outage(habits: Records, occupied: Ints) -> int:
    """Sensors that must speak set the limit. Without them, a silence has to be extraordinary."""
    heard = habits[habits["heard"]]
    patience = np.where(heard["hold"] > 0, 2 * heard["hold"], 10 * heard["interval"])
    silences = np.sort(np.diff(occupied))
    extraordinary = 4 * silences[-3] if len(silences) >= 3 else np.inf
    limit = np.nanmin(np.append(patience, extraordinary))
    return int(np.clip(limit, _SHORTEST_OUTAGE, _LONGEST_SILENCE))

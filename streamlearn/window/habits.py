"""How to read each sensor's stored steps, and the plant's silences. A function of the store."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from streamlearn.compiled import kernel
from streamlearn.window.catalogue import Catalogue, Sensor
from streamlearn.window.entries import NUMBER, UNAVAILABLE, WORD, Floats, Ints, Records
from streamlearn.window.grid import TICK_BITS, TICKS
from streamlearn.window.pages import entries_of
from streamlearn.window.reporting import Reports, hold_for, is_discrete, is_regular, quantile
from streamlearn.window.store import SHORTEST_OUTAGE, Store

# What stands for a step with several readings.
MEAN, LAST, FLIP, WORDS = range(4)

HABIT = np.dtype(
    [
        ("heard", "?"),
        ("summary", "u1"),
        ("hold", "f8"),  # For how many steps a value stays good.
        ("interval", "f8"),  # The usual steps between readings, or NaN.
        ("overdue", "f8"),  # After how many steps its silence is a sign of an outage.
    ],
    align=True,
)

_SAMPLE = 2_000
_RARE_STEPS = 30
_LONGEST_SILENCE = 20_160


class _Steps(NamedTuple):
    """The steps in which one sensor has an entry."""

    ticks: Ints
    kinds: Ints
    lasts: Floats
    means: Floats


def study(store: Store, catalogue: Catalogue, occupied: Ints, processes: Iterable[str]) -> Records:
    """The habits that `processes` show over the `occupied` steps, by sensor number."""
    habits = np.zeros(len(catalogue.traits), HABIT)
    for process in processes:
        heard = {}
        for number in catalogue.processes[process].values():
            steps = _Steps(*entries_of(store.pages, number, occupied[0], occupied[-1] + 1))
            if (steps.kinds != UNAVAILABLE).any() or not np.isnan(steps.means).all():
                sensor, boolean = catalogue.sensors[number], catalogue.traits["boolean"][number]
                heard[number] = steps, _summary(steps, sensor, boolean)
        holds = _holds({n: pair for n, pair in heard.items() if _is_ever_silent(pair[0], occupied)})
        for number, (steps, summary) in heard.items():
            timeout = catalogue.sensors[number].rule.timeout
            hold = timeout / store.grid.step_s if timeout else holds.get(number, 0.0)
            habits[number] = _habit(steps, summary, hold, occupied)
    return habits


def outage_steps(habits: Records, occupied: Ints) -> int:
    """A longer silence of the whole plant is an outage.

    Sensors that are bound to speak set the limit. Without them, a silence has to be extraordinary.
    """
    silences = np.sort(np.diff(occupied))
    extraordinary = 10 * silences[-3] if len(silences) >= 3 else np.inf
    limit = np.nanmin(habits["overdue"][habits["heard"]], initial=float(extraordinary))
    return int(min(max(limit, SHORTEST_OUTAGE), _LONGEST_SILENCE))


def _habit(
    steps: _Steps, summary: int, hold: float, occupied: Ints
) -> tuple[bool, int, float, float, float]:
    gaps = np.diff(steps.ticks[-_SAMPLE:]) / TICKS
    interval = quantile(gaps, 0.5) if gaps.size else np.nan
    if summary == FLIP and not hold and np.mean(steps.means != steps.lasts) > 0.25:
        summary = MEAN  # It switches faster than the step, so its duty cycle says more.
    first, last = np.searchsorted(occupied, steps.ticks[[0, -1]] >> TICK_BITS)
    passing = last - first < len(occupied) / 2
    overdue = np.inf if passing else 2 * hold or 10 * interval
    return True, summary, hold, interval, overdue


def _summary(steps: _Steps, sensor: Sensor, boolean: bool) -> int:
    if sensor.words and sensor.rule.kind in ("auto", "category"):
        words = int(np.count_nonzero(steps.kinds == WORD))
        if words and not _are_strays(words, steps.lasts[steps.kinds == NUMBER], boolean):
            return WORDS
    if sensor.rule.kind == "counter":
        return LAST
    if sensor.rule.kind != "number" and _is_switch(steps.kinds, steps.lasts, steps.means):
        return FLIP
    return LAST if sensor.rule.kind == "category" else MEAN


@kernel
def _is_switch(kinds: Ints, lasts: Floats, means: Floats) -> bool:
    for i in range(len(kinds)):
        if kinds[i] == NUMBER and not ((lasts[i] == 0 or lasts[i] == 1) and 0 <= means[i] <= 1):
            return False
    return True


def _are_strays(words: int, numbers: Floats, boolean: bool) -> bool:
    """Whether a sensor's words are faults among its numbers, rather than states of its own."""
    if boolean and not np.isin([0, 1], numbers).all():
        return False  # Such as off, heat and cool.
    return words <= 0.05 * len(numbers) or (words < len(numbers) and not is_discrete(numbers))


def _is_ever_silent(steps: _Steps, occupied: Ints) -> bool:
    """Leaving aside the few silences that the whole plant shares."""
    first, last = (steps.ticks[[0, -1]] >> TICK_BITS).tolist()
    if len(steps.ticks) < len(occupied) - np.searchsorted(occupied, first):
        return True
    if last - first < len(steps.ticks):
        return False
    return bool(np.count_nonzero(np.diff(steps.ticks >> TICK_BITS) > 1) > len(steps.ticks) / 200)


def _holds(sensors: dict[int, tuple[_Steps, int]]) -> dict[int, float]:
    """For how many steps each of one process's sensors holds its value."""
    reports = {number: _reports(*pair) for number, pair in sensors.items()}
    holds = {number: hold_for(reported, _RARE_STEPS) for number, reported in reports.items()}
    # A device may send all of its switches whenever one of them changes.
    together: dict[bytes, list[int]] = {}
    for number, reported in reports.items():
        if reported.discrete and not holds[number]:
            together.setdefault(reported.gaps.tobytes(), []).append(number)
    for numbers in together.values():
        gaps = reports[numbers[0]].gaps
        if len(numbers) > 1 and not is_regular(gaps):
            changed = np.any([reports[number].changes for number in numbers], axis=0)
            holds |= dict.fromkeys(numbers, np.inf if changed.mean() > 0.95 else 0.0)
    return holds


def _reports(steps: _Steps, summary: int) -> Reports:
    ticks, kinds, lasts, means = (array[-_SAMPLE:] for array in steps)
    read = kinds != UNAVAILABLE if summary == WORDS else kinds == NUMBER
    pairs = read[1:] & read[:-1]
    changes = np.diff(lasts)
    if summary == WORDS:
        changes = ((changes != 0) | (np.diff(kinds) != 0)).astype(np.float64)
    else:
        # A pulse within one step ends on the value before it, but is no repeat.
        changes = np.where(changes == 0, 2 * (means - lasts)[1:], changes)
    discrete = summary == WORDS or is_discrete(lasts[read])
    # Several readings in one step may add up to a change that is smaller than the deadband.
    single = pairs & (means == lasts)[1:]
    if not discrete and np.count_nonzero(single) >= np.count_nonzero(pairs) / 10:
        pairs = single
    return Reports(np.diff(ticks)[pairs] / TICKS, changes[pairs], discrete)

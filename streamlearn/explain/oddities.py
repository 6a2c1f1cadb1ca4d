"""Unfamiliar behaviour and silence. Each step is judged by the steps well before it."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy.ndimage import median_filter

from streamlearn.answers import Alert
from streamlearn.config.durations import spoken
from streamlearn.explain.ledger import Fault
from streamlearn.explain.situation import Situation
from streamlearn.explain.traces import SmoothTrace, StateTrace
from streamlearn.graph import dated
from streamlearn.history import Column, History, Window
from streamlearn.hmm.emissions import MEAN, VARIANCE
from streamlearn.hmm.process import ProcessModel
from streamlearn.hmm.sensors import MAX_LEVELS, Floats, Sensor
from streamlearn.structure.ddin.distribution import units
from streamlearn.structure.series import Flags, Steps

_SETTLED = 0.95
"""What is in this first share of a process's past is familiar, so a creep does not hide itself."""
_ACQUAINTANCE_S, _ACQUAINTANCE_STEPS = 86_400, (300, 2_000)
_BEYOND = 0.5  # of the range so far
_MISFIT = 7.0  # standard deviations
_OVERSTAY, _LEAST_STAY, _LEAST_STAYS = 6, 30, 20  # times the longest; steps; earlier ones
_USUAL_NOVELTIES = 2  # other new words in the later half of its past
_READINGS_IN_A_ROW = 3  # A fault's code or a spike comes alone.
_LEAST_SILENCE_STEPS, _LEAST_SILENCE_S, _LEAST_GAPS = 5, 30, 10

_Oddity = tuple[Steps, Callable[[int], str]]
"""The steps at which something was odd, and what it was at one of them."""


def unfamiliar(situation: Situation, process: str) -> Iterator[Fault]:
    history, fit = situation.history, situation.learned.fits[process]
    sensors = {sensor.name: sensor for sensor in fit.sensors if not sensor.counter}
    window = history.windows.get(process, ())
    oddities = [
        (_new_word if column.words else _new_number)(column, sensors[column.sensor])
        for column in window
        if column.sensor in sensors
    ]
    for trace in situation.traces(process):
        if isinstance(trace, StateTrace):
            oddities.append(_no_known_state(trace, fit, window))
        oddities.append(_overstay(trace, history.step_s))
    present = np.flatnonzero(_present(history, process))
    acquaintance = np.clip(_ACQUAINTANCE_S / history.step_s, *_ACQUAINTANCE_STEPS)
    steps = np.unique(np.concatenate([present[:0], *(steps for steps, _ in oddities)]))
    if not steps.size or not (steps := steps[steps - present[0] >= acquaintance]).size:
        return
    # Odd steps with few readings between them are one fault.
    places = np.searchsorted(present, steps)
    apart = np.flatnonzero(np.diff(places) > _LEAST_STAY)
    for first, last in zip([0, *(apart + 1)], [*apart, -1], strict=True):
        what = next(told(steps[first]) for odd, told in oddities if steps[first] in odd)
        alert = Alert(
            "unfamiliar", process, dated(history.times[steps[first]]), f"{process} {what}."
        )
        calm = present[places[last] + _LEAST_STAY :][:1]
        yield Fault(alert, dated(history.times[calm[0]]) if calm.size else None)


def _new_word(column: Column, sensor: Sensor) -> _Oddity:
    """Free text is new all the time, and so is the name of a tool or a batch."""
    steps = np.flatnonzero(~np.isnan(column.values))
    words, firsts, which = np.unique(column.values[steps], return_index=True, return_inverse=True)
    lately = np.subtract(*np.searchsorted(np.sort(firsts), [firsts, firsts / 2]))
    new = (firsts[which] >= _settled(len(steps))) & (lately[which] < _USUAL_NOVELTIES)
    new &= len(words) <= MAX_LEVELS
    for word in np.unique(which[new]):  # One that comes back has been told of.
        places = np.flatnonzero(which == word)
        new[places[1:]] &= np.logical_and.accumulate(np.diff(places) <= _LEAST_STAY)

    def told(step: int) -> str:
        return f"reads {sensor.phrase(column.words[int(column.values[step])])}, which is new"

    return steps[new], told


def _new_number(column: Column, sensor: Sensor) -> _Oddity:
    steps = np.flatnonzero((column.values > sensor.wild[0]) & (column.values < sensor.wild[1]))
    seen = column.values[steps]
    steady = median_filter(seen, 2 * _READINGS_IN_A_ROW - 1, origin=_READINGS_IN_A_ROW - 1)
    low, high = (way.accumulate(seen)[_settled(len(seen))] for way in (np.minimum, np.maximum))
    margin = np.where(high > low, _BEYOND * (high - low), abs(high) / 20)

    def told(step: int) -> str:
        at = np.searchsorted(steps, step)
        now = sensor.phrase(f"{steady[at]:.6g}")
        return f"reads {now}, and had kept from {low[at]:.6g} to {high[at]:.6g}"

    return steps[(steady < low - margin) | (steady > high + margin)], told


def _no_known_state(trace: StateTrace, fit: ProcessModel, window: Window) -> _Oddity:
    """Readings that suit no state seen so far, though each sensor's may be usual by itself."""
    data, _ = units.encoded(trace.process, fit.sensors, window, trace.starts)
    steps = np.flatnonzero(trace.present)
    path, settled, far = trace.values[steps], _settled(len(steps)), np.ones(len(steps), bool)
    readings = data.values[fit.modelled][:, steps]
    for state, emission in enumerate(fit.hmm.emission):
        if (there := path == state).any():
            suits = there.argmax() <= settled
            for sensor, fields, values, smooth in zip(
                fit.modelled_sensors, emission, readings, fit.smooth[fit.modelled], strict=True
            ):
                suits &= smooth | ~_misfits(values, fields, bool(sensor.levels))
            far &= ~suits
    far = _in_a_row(far)
    # A process that the model has always fitted badly at times is no stranger for doing so again.
    return steps[far & (np.cumsum(far)[settled] <= len(steps) / 1_000)], (
        lambda _: "has readings that match none of its earlier states"
    )


def _misfits(values: Floats, fields: Floats, category: bool) -> Flags:
    if category:
        return (fields[np.nan_to_num(values).astype(np.intp)] < 1e-3) & ~np.isnan(values)
    return np.asarray((values - fields[MEAN]) ** 2 > _MISFIT**2 * fields[VARIANCE])


def _overstay(trace: StateTrace | SmoothTrace, step_s: float) -> _Oddity:
    """In one state, or at the very same reading, for far longer than ever."""
    moved = np.diff(trace.values, prepend=np.nan) != 0
    firsts = np.flatnonzero(moved | trace.starts | ~trace.seen)
    lengths = np.diff(firsts, append=len(moved))
    kinds = trace.values[firsts] * isinstance(trace, StateTrace)
    odd, longest = [firsts[:0]], np.zeros(len(firsts), np.intp)
    for kind in np.unique(kinds):
        own = np.flatnonzero((kinds == kind) & trace.seen[firsts])
        longest[own[_LEAST_STAYS:]] = np.maximum.accumulate(lengths[own])[_LEAST_STAYS - 1 : -1]
    limits = np.maximum(_OVERSTAY * longest, _LEAST_STAY)
    for stay in np.flatnonzero((longest > 0) & (lengths > limits)):
        odd.append(firsts[stay] + np.arange(limits[stay], lengths[stay]))

    def told(step: int) -> str:
        stay = np.searchsorted(firsts, step, "right") - 1
        if isinstance(trace, StateTrace):
            what = f"has been in {trace.phrase(trace.values[step])}"
        else:
            what = f"has given the very same {trace.sensor.name}"
        now, before = (spoken(steps * step_s) for steps in (step - firsts[stay], longest[stay]))
        return f"{what} for {now}; its longest before was {before}"

    return np.concatenate(odd), told


def silences(history: History, process: str, idle_s: float = 0.0) -> Iterator[Fault]:
    """`idle_s` is how long the whole stream has been quiet, which the history cannot show."""
    steps, step_s = np.flatnonzero(_present(history, process)), history.step_s
    gaps = np.diff(steps)
    if len(gaps) < _LEAST_GAPS:
        return
    usual, long = np.quantile(gaps, [0.5, 0.95])
    habit = 1.5 * np.sort(gaps)[-3]  # A device may sleep every night.
    limit = math.ceil(
        max(3 * usual + 5 * (long - usual), habit, _LEAST_SILENCE_STEPS, _LEAST_SILENCE_S / step_s)
    )
    waiting = idle_s / step_s * (not all(column.held for column in history.windows[process]))
    gaps = np.append(gaps, len(history.times) - steps[-1] + int(waiting))
    for gap in np.flatnonzero(gaps > limit + 1):
        summary = (
            f"{process} has sent no new reading for {spoken(limit * step_s)}. "
            f"It usually reports every {spoken(usual * step_s)}."
        )
        alert = Alert("silent", process, dated(history.times[steps[gap]] + limit * step_s), summary)
        yield Fault(alert, dated(history.times[steps[gap + 1]]) if gap + 1 < len(steps) else None)


def _present(history: History, process: str) -> Flags:
    present = np.zeros(len(history.times), bool)
    for column in history.windows.get(process, ()):
        present |= ~np.isnan(column.values)
    return present


def _settled(readings: int) -> Steps:
    """For each reading, the last that is old enough to count as familiar."""
    return (_SETTLED * np.arange(readings)).astype(np.intp)


def _in_a_row(flags: Flags) -> Flags:
    return (
        np.convolve(flags, np.ones(_READINGS_IN_A_ROW))[: len(flags)] == _READINGS_IN_A_ROW
        if flags.size
        else flags
    )

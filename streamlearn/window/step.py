"""Chooses the grid from the opening run of readings.

Each process proposes the interval of its quickest sensor, and the step is the lower quartile of
those, never the quickest alone. Switches that report on change propose only if nothing else does.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streamlearn.window.entries import WORD, Entries, Floats, Ints
from streamlearn.window.grid import Grid
from streamlearn.window.reporting import Reports, hold_for, is_discrete, is_regular, quantile

_FALLBACK_S = 60.0
_WEEK_S = 604_800
_ROUND_S = np.array(
    [
        *(digit * 10.0**power for power in (-3, -2, -1, 0) for digit in (1, 2, 5)),
        *(10, 15, 30),
        *(60 * minutes for minutes in (1, 2, 5, 10, 15, 30)),
        *(3_600 * hours for hours in (1, 2, 3, 6, 12, 24, 168)),
    ]
)
_STEPS_PER_SWITCHING = 20
_MOST_PROCESSES = 200
_PHASES = 20


class _Proposal(NamedTuple):
    interval_s: float
    regular: bool
    switch: bool = False


def choose_grid(readings: Entries, process_of: Ints, step_s: float | None) -> Grid:
    """`process_of` numbers each sensor's process. A given `step_s` leaves only the phase."""
    step_s = float(step_s or _choose_step(readings, process_of))
    return Grid(step_s, _choose_origin(readings.time, step_s))


def by_sensor(readings: Entries) -> Iterator[tuple[int, Ints]]:
    """Each sensor, with the positions of its readings in time order, one for each time."""
    order = np.lexsort((readings.time, readings.sensor))
    sensors, times = readings.sensor[order], readings.time[order]
    order = order[np.append((np.diff(sensors) != 0) | (np.diff(times) != 0), True)]
    for at in np.split(order, np.flatnonzero(np.diff(readings.sensor[order])) + 1):
        yield int(readings.sensor[at[0]]), at


def _choose_step(readings: Entries, process_of: Ints) -> float:
    series = [(sensor, at) for sensor, at in by_sensor(readings) if len(at) > 1]
    if not series:
        return _FALLBACK_S
    # One gap says little, and may be a retained value's age.
    series = [(sensor, at) for sensor, at in series if len(at) > 3] or series
    processes = np.unique(process_of[[sensor for sensor, _ in series]])
    sampled = set(processes[:: len(processes) // _MOST_PROCESSES + 1].tolist())
    series = [(sensor, at) for sensor, at in series if process_of[sensor] in sampled]
    proposals = [(process_of[sensor], _propose(readings, at)) for sensor, at in series]
    proposals = [(process, p) for process, p in proposals if not p.switch] or proposals
    quickest = dict(sorted(proposals, key=lambda pair: pair[1], reverse=True))
    ranked = sorted(quickest.values() if len(quickest) > 2 else (p for _, p in proposals))
    chosen = ranked[min(max(len(ranked) // 4, 1), len(ranked) - 1)]
    if not chosen.regular:
        return max(_nearest_round(chosen.interval_s), _tidied(_resolution(readings.time)))
    alike = [p.interval_s for p in ranked if p.regular and p.interval_s < 1.2 * chosen.interval_s]
    return _tidied(float(np.median([i for i in alike if i > chosen.interval_s / 1.2])))


def _propose(readings: Entries, at: Ints) -> _Proposal:
    gaps, changes = np.diff(readings.time[at]).round(5), np.diff(readings.value[at])
    # A message that is sent several times over is one report.
    apart = gaps >= 0.02 * quantile(gaps, 0.75)
    gaps, changes = gaps[apart], changes[apart]
    discrete = readings.kind[at[-1]] == WORD or is_discrete(readings.value[at])
    regular = is_regular(gaps) or len(gaps) == 1
    on_change = (discrete or not regular) and hold_for(Reports(gaps, changes, discrete)) > 0
    usual = quantile(gaps, 0.45)
    if on_change and discrete and not regular:
        return _Proposal(usual / _STEPS_PER_SWITCHING, regular=False, switch=True)
    if regular:
        period = float(gaps[np.abs(gaps - usual) <= 0.6 * usual].mean())
        return _Proposal(period, regular=True, switch=on_change)
    if on_change:
        return _Proposal(quantile(gaps, 0.3), regular=False)
    return _Proposal(float(np.minimum(gaps, 4 * usual).mean()), regular=False)


def _resolution(times: Floats) -> float:
    """The interval of which nearly all gaps in the plant are multiples, such as its scan."""
    gaps = np.diff(np.unique(times)).round(5)
    shortest = max(quantile(gaps, 0.02), _ROUND_S[0])
    fits = np.abs(gaps / shortest - np.round(gaps / shortest)) < 0.02
    return shortest if fits.mean() > 0.9 else float(_ROUND_S[0])


def _nearest_round(seconds: float) -> float:
    return float(_ROUND_S[np.argmin(np.abs(np.log(_ROUND_S / max(seconds, _ROUND_S[0]))))])


def _tidied(seconds: float) -> float:
    """A period as its owner would state it."""
    nearest = _nearest_round(seconds)
    if seconds < nearest == _ROUND_S[0] or abs(seconds / nearest - 1) < 0.04:
        return nearest
    spellings = (float(f"{seconds:.{digits}g}") for digits in range(1, 7))
    return next(spelt for spelt in spellings if abs(spelt / seconds - 1) < 0.004)


def _choose_origin(times: Floats, step_s: float) -> float:
    """An early time that keeps readings away from the edges of steps; round, if it can be."""
    start = quantile(times, 0.25)
    week = start // _WEEK_S * _WEEK_S
    origin = week + round((start - week) / step_s, 3) // 1 * step_s
    places = ((times - origin) / step_s % 1 * 1_000).round().astype(np.int64)
    shares = np.bincount(places, minlength=1_001) / len(times)
    phases = np.arange(_PHASES) / _PHASES
    from_middle = (np.arange(1_001) / 1_000 - phases[:, None] + 0.5) % 1 - 0.5
    costs = ((2 * from_middle) ** 4 @ shares).round(9)
    return float(
        origin + (0 if costs[0] <= 1.5 * costs.min() + 0.001 else phases[costs.argmin()] * step_s)
    )

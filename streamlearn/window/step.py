"""Chooses the grid from the opening run of readings.

Each process proposes the interval of its quickest sensor, and the step is the lower quartile of
those, never the quickest alone. Switches that report on change cannot make the step longer.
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
    process: int
    regular: bool
    on_change: bool
    switch: bool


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
    proposals = [_propose(readings, at, process) for process, at in _series(readings, process_of)]
    if not proposals:
        return _FALLBACK_S
    switches = [proposal for proposal in proposals if proposal.switch]
    chosen = _lower_quartile([p for p in proposals if not p.switch] or switches)
    interval_s = chosen.interval_s
    if chosen.regular:
        alike = [
            p
            for p in proposals
            if p.regular and 0.8 * interval_s <= p.interval_s <= 1.2 * interval_s
        ]
        return _tidied(float(np.median([proposal.interval_s for proposal in alike])))
    if chosen.on_change and switches:
        # Behind wide deadbands, readings are rarer than the plant is quick.
        interval_s = np.clip(_lower_quartile(switches).interval_s, interval_s / 10, interval_s)
    return max(_nearest_round(interval_s), _tidied(_resolution(readings.time)))


def _series(readings: Entries, process_of: Ints) -> list[tuple[int, Ints]]:
    """The process and the readings of each sensor that has a say."""
    series = [(int(process_of[sensor]), at) for sensor, at in by_sensor(readings) if len(at) > 1]
    # One gap says little, and may be a retained value's age.
    series = [(process, at) for process, at in series if len(at) > 3] or series
    processes = sorted({process for process, _ in series})
    sampled = set(processes[:: len(processes) // _MOST_PROCESSES + 1])
    return [(process, at) for process, at in series if process in sampled]


def _lower_quartile(proposals: list[_Proposal]) -> _Proposal:
    """Of each process's quickest sensor, or of all sensors if there are only two processes."""
    quickest = {proposal.process: proposal for proposal in sorted(proposals, reverse=True)}
    ranked = sorted(quickest.values() if len(quickest) > 2 else proposals)
    return ranked[min(max(len(ranked) // 4, 1), len(ranked) - 1)]


def _propose(readings: Entries, at: Ints, process: int) -> _Proposal:
    gaps, changes = np.diff(readings.time[at]).round(5), np.diff(readings.value[at])
    # A message that is sent several times over is one report.
    apart = gaps >= 0.02 * quantile(gaps, 0.75)
    gaps, changes = gaps[apart], changes[apart]
    discrete = bool(readings.kind[at[-1]] == WORD) or is_discrete(readings.value[at])
    # A steady drift through a deadband is roughly regular too, but is no period.
    punctual = is_regular(gaps, 0.05)
    matters = len(gaps) > 1 and (discrete or not punctual)
    on_change = matters and hold_for(Reports(gaps, changes, discrete)) > 0
    regular = len(gaps) == 1 or punctual or (not on_change and is_regular(gaps))
    usual = quantile(gaps, 0.45)
    if regular:
        interval_s = gaps[np.abs(gaps - usual) <= 0.6 * usual].mean()
    elif on_change:
        interval_s = usual / _STEPS_PER_SWITCHING if discrete else quantile(gaps, 0.3)
    else:
        interval_s = np.minimum(gaps, 4 * usual).mean()
    return _Proposal(float(interval_s), process, regular, on_change, on_change and discrete)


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

"""The clock as a background: what follows the working day is not thereby linked to all else."""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.score import LEVEL
from streamlearn.structure.series import Features, Flags, Steps, centred
from streamlearn.structure.signals import Background, Signal

_DAY_S, _WEEK_S, _YEAR_S = 86_400, 604_800, 31_556_952
_FIRST_SATURDAY_S = 2 * _DAY_S
_LEAST_REPEATS, _LEAST_RUN_STEPS = 4, 50
_FEW_GROUPS = 64


def calendar(times: Floats, step_s: float) -> Background:
    """Smooth rhythms, which hold at any time."""
    span_s = times[-1] - times[0]
    views = {}
    if step_s <= _DAY_S / 8 and span_s >= _DAY_S / 2:
        views["day"] = _waves(times / _DAY_S, range(1, 4))
    if step_s <= _DAY_S / 24 and span_s >= 2 * _DAY_S:
        views["hours"] = _waves(times / _DAY_S, range(4, 8))
        views["timetable"] = _waves(times / _DAY_S, range(8, 13))
    if step_s <= _DAY_S and span_s >= 4 * _DAY_S:
        weekday = np.vstack([np.ones(len(times)), *views.get("day", [])[:4]])
        views["weekend"] = np.where(_weekend(times), weekday, 0)
    if span_s >= 2 * _WEEK_S and step_s <= _DAY_S:
        views["week"] = _waves(times / _WEEK_S, range(1, 4))
    if span_s >= _YEAR_S:
        views["year"] = _waves(times / _YEAR_S, range(1, 3))
    return Background({name: view.astype(np.float32) for name, view in views.items()})


def seasons(steps: int, step_s: float) -> list[int]:
    """The steps in a day and in a week, for a history that holds several of them."""
    lengths = (round(season_s / step_s) for season_s in (_DAY_S, _WEEK_S))
    return [length for length in lengths if 4 <= length <= steps / _LEAST_REPEATS]


class Hindsight:
    """What the whole history shows to be usual for a signal: its trend, its level in each run, and
    its level at each time of the day or week. A second signal would otherwise stand in for them."""

    def __init__(self, times: Floats, starts: Flags, step_s: float) -> None:
        self._times, self._starts, self._step_s = times, starts, step_s

    def of(self, child: int, signal: Signal) -> Background:
        views, level = dict(self._trends), signal.view(LEVEL)
        parameters = {"era": 2}
        for name, groups in self._groups.items():
            count = int(groups.max()) + 1
            usual = _usual(level, groups, itself=count <= _FEW_GROUPS)
            views[name] = usual if name == "run" else _with_the_step_before(usual)
            if name == "run" or count <= _FEW_GROUPS:
                parameters[name] = count * len(level) // 2
        return Background(views | _era(level), child, parameters)

    @cached_property
    def _trends(self) -> dict[str, Features]:
        age = (self._times - self._times[0]) / (self._times[-1] - self._times[0])
        rows = np.polynomial.legendre.legvander(2 * age - 1, 5).T.astype(np.float32, order="C")
        return {"trend": rows[1:2], "curve": rows[1:3], "meander": rows[1:]}

    @cached_property
    def _groups(self) -> dict[str, Steps]:
        """Ways to tell which steps are alike."""
        ticks, steps = np.round(self._times / self._step_s - 0.25).astype(np.intp), len(self._times)
        groups = {f"every {length}": ticks % length for length in seasons(steps, self._step_s)}
        day = round(_DAY_S / self._step_s)
        if len(groups) == 1 and 4 <= day <= steps / 9:
            groups["kind of day"] = ticks % day * 2 + _weekend(self._times)
        if 1 < np.count_nonzero(self._starts) < steps / _LEAST_RUN_STEPS:
            groups["run"] = np.cumsum(self._starts) - 1
        return groups


def _era(level: Features) -> dict[str, Features]:
    """Whether it is after the one step that best splits the levels, if that tells much of them.

    An overhaul can move every reading at once, and a single coincidence is no edge.
    """
    steps = level.shape[1]
    before = np.arange(1, steps, dtype=np.float32)
    gains = (
        (np.cumsum(level[:, :-1], axis=1) ** 2).sum(axis=0) * steps / (before * (steps - before))
    )
    if gains.max() < np.vdot(level, level) / 3:
        return {}
    return {"era": centred(np.arange(steps)[None] > gains.argmax())}


def _usual(rows: Features, groups: Steps, itself: bool) -> Features:
    """At each step, the mean over its group, with or without the step `itself`.

    Leaving it out costs no parameters. But the calendar can make up the sums of a few groups, and
    the difference would then give away the very value that is to be predicted.
    """
    sums = np.array([np.bincount(groups, row) for row in rows], np.float32).take(groups, axis=1)
    counts = np.maximum(np.bincount(groups) - (not itself), 1).astype(np.float32)
    means: Features = (sums if itself else sums - rows) / counts[groups]
    return means


def _with_the_step_before(rows: Features) -> Features:
    """(rows, 2, steps), in half the memory of `rows`."""
    return sliding_window_view(
        np.hstack([rows[:, -1:], rows], dtype=np.float16), rows.shape[1], axis=1
    )


def _weekend(times: Floats) -> Flags:
    return (times - _FIRST_SATURDAY_S) % _WEEK_S < 2 * _DAY_S


def _waves(turns: Floats, harmonics: range) -> Floats:
    angles = (2 * np.pi * np.outer(harmonics, turns % 1)).astype(np.float32)
    return np.stack([np.sin(angles), np.cos(angles)], axis=1).reshape(-1, len(turns))

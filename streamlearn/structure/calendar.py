"""The clock as a background: what follows the working day is not thereby linked to all else."""

import numpy as np

from streamlearn.hmm.sensors import Floats
from streamlearn.structure.signals import Background

_DAY_S, _WEEK_S, _YEAR_S = 86_400, 604_800, 31_556_952
_FIRST_SATURDAY_S = 2 * _DAY_S


def calendar(times: Floats, step_s: float) -> Background:
    span_s = times[-1] - times[0]
    views = {}
    if step_s <= _DAY_S / 8 and span_s >= _DAY_S / 2:
        views["day"] = _waves(times / _DAY_S, range(1, 4))
    if step_s <= _DAY_S / 24 and span_s >= 2 * _DAY_S:
        views["hours"] = _waves(times / _DAY_S, range(4, 8))
        views["timetable"] = _waves(times / _DAY_S, range(8, 13))
    if step_s <= _DAY_S and span_s >= 4 * _DAY_S:
        weekend = (times - _FIRST_SATURDAY_S) % _WEEK_S < 2 * _DAY_S
        views["weekend"] = weekend * np.vstack([np.ones(len(times)), *views.get("day", [])[:4]])
    if span_s >= 2 * _WEEK_S and step_s <= _DAY_S:
        views["week"] = _waves(times / _WEEK_S, range(1, 4))
    if span_s >= _YEAR_S:
        views["year"] = _waves(times / _YEAR_S, range(1, 3))
    return Background({name: view.astype(np.float32) for name, view in views.items()})


def seasons(steps: int, step_s: float) -> list[int]:
    """The steps in a day and in a week, for a history that holds several of them."""
    lengths = (round(season_s / step_s) for season_s in (_DAY_S, _WEEK_S))
    return [length for length in lengths if 4 <= length <= steps / 4]


def _waves(turns: Floats, harmonics: range) -> Floats:
    angles = (2 * np.pi * np.outer(harmonics, turns % 1)).astype(np.float32)
    return np.stack([np.sin(angles), np.cos(angles)], axis=1).reshape(-1, len(turns))

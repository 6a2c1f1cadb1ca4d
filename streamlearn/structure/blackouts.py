"""A gateway that restarts may send zeros for all of its sensors. They are no readings."""

from dataclasses import replace

import numpy as np

from streamlearn.history import Column, History
from streamlearn.structure.series import Flags

_LEAST_PROCESSES, _LEAST_VALUES = 3, 8
_MOST_SHARE = 0.05  # of a sensor's steps; one that is at zero more often has that as a state


def without_blackouts(history: History) -> History:
    """With zeros made missing where most of the processes that ever drop to zero do so at once."""
    drops = [np.any([*map(_drops, window)], axis=0) for window in history.windows.values()]
    dropping = [steps for steps in drops if steps.any()]
    if len(dropping) < _LEAST_PROCESSES:
        return history
    dark = np.sum(dropping, axis=0) >= max(_LEAST_PROCESSES, len(dropping) / 2)
    if not dark.any():
        return history
    windows = {
        name: tuple(_blanked(column, dark) for column in window)
        for name, window in history.windows.items()
    }
    return replace(history, windows=windows)


def _drops(column: Column) -> Flags:
    """The steps at which a measurement is exactly zero, if it comes there out of the blue."""
    zeros: Flags = column.values == 0
    if column.words or not 0 < np.count_nonzero(zeros) < _MOST_SHARE * len(zeros):
        return np.zeros_like(zeros)
    others, counts = np.unique(column.values[~zeros & ~np.isnan(column.values)], return_counts=True)
    if len(others) < _LEAST_VALUES:
        return np.zeros_like(zeros)
    far = np.abs(others).min() > np.ptp(others) / 4
    return zeros & bool(far or np.count_nonzero(zeros) > 3 * counts.max())


def _blanked(column: Column, dark: Flags) -> Column:
    if column.words:
        return column
    return replace(column, values=np.where(dark & (column.values == 0), np.nan, column.values))

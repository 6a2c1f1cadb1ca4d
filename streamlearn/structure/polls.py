"""A logger may repeat a slow sensor's last value until it is polled again. Those are no readings.

Left in, they make every sensor that is polled in the same round a clock for the others.
"""

from dataclasses import replace

import numpy as np

from streamlearn.history import Column, History
from streamlearn.structure.series import steps_since

_LEAST_VALUES = 30  # With fewer, it may be a timer's states.
_ON_TIME = 0.7  # of the gaps between changes


def without_repeats(history: History) -> History:
    windows = {name: tuple(map(as_polled, window)) for name, window in history.windows.items()}
    return replace(history, windows=windows)


def as_polled(column: Column) -> Column:
    values = column.values
    repeats = np.append(False, values[1:] == values[:-1])
    if column.words or np.count_nonzero(repeats) < np.count_nonzero(~np.isnan(values)) / 3:
        return column
    polls = np.flatnonzero(~repeats & ~np.isnan(values))
    if len(np.unique(values[polls])) < _LEAST_VALUES:
        return column
    gaps = np.diff(polls)
    pace = np.median(gaps)
    if pace < 2 or np.mean(np.abs(gaps - pace) <= pace / 5) < _ON_TIME:
        return column
    # A poll that found the same value again is a reading too.
    polled = steps_since(~repeats) % round(pace) == 0
    return replace(column, values=np.where(polled, values, np.nan))

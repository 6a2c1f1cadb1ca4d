"""Cutting and joining histories."""

from dataclasses import replace

import numpy as np

from streamlearn.history import Column, History


def opening(history: History, steps: int) -> History:
    """Its first steps, without the sensors that have no reading in them."""
    windows = {}
    for process, window in history.windows.items():
        columns = (replace(column, values=column.values[:steps]) for column in window)
        if heard := tuple(column for column in columns if not np.isnan(column.values).all()):
            windows[process] = heard
    times, starts = history.times[:steps], history.starts[:steps]
    return replace(history, times=times, starts=starts, windows=windows)


def continued(history: History, sequel: History) -> History:
    """With its sequel's steps in place of its last ones. One that does not overlap it is no use."""
    kept = int(np.searchsorted(history.times, sequel.times[0]))
    overlaps = sequel.times[0] in history.times[kept : kept + 1] and sequel.step_s == history.step_s
    if not overlaps or sequel.readings < history.readings:
        return history
    steps, windows = len(sequel.times), {}
    for process, window in history.windows.items():
        later = {column.sensor: column for column in sequel.windows.get(process, ())}
        windows[process] = tuple(_joined(c, kept, later.get(c.sensor), steps) for c in window)
    times = np.append(history.times[:kept], sequel.times)
    starts = np.append(history.starts[: kept + 1], sequel.starts[1:])
    return History(history.step_s, times, starts, windows, sequel.readings)


def _joined(column: Column, kept: int, later: Column | None, steps: int) -> Column:
    words, values = column.words, np.full(steps, np.nan)
    if later and not (words or later.words):
        values = later.values
    elif later and words and later.words:
        words, read = tuple(dict.fromkeys(words + later.words)), ~np.isnan(later.values)
        places = np.array([words.index(word) for word in later.words])
        values[read] = places[later.values[read].astype(np.intp)]
    return replace(column, values=np.append(column.values[:kept], values), words=words)

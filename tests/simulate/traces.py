"""Plain views of a run, to check it with."""

from collections import defaultdict
from itertools import groupby

import numpy as np
import pandas as pd

MONDAY = pd.Timestamp("2024-01-01", tz="UTC").timestamp()


def traces(plant, **run):
    """Each "process/sensor" as a series, indexed by steps since the start."""
    found = defaultdict(dict)
    for batch in plant.run(**run):
        for reading in batch:
            step = (reading.time - MONDAY) / plant.step_s
            found[f"{reading.process}/{reading.sensor}"][step] = reading.value
    return {name: pd.Series(values) for name, values in found.items()}


def stays(series, value):
    """The length of each whole run of `value`."""
    runs = [(each, len(list(run))) for each, run in groupby(series)]
    return np.array([length for each, length in runs[1:-1] if each == value])


def best_lag(source, target, longest=30):
    """The lag at which the changes of two evenly spaced series are most correlated."""
    x, y = (np.diff(np.asarray(series, float)) for series in (source, target))
    return max(range(longest), key=lambda lag: abs(np.corrcoef(x[: len(x) - lag], y[lag:])[0, 1]))

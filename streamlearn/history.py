"""Readings on the time grid: what the windows hand to the HMMs and to the structure learners."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamlearn.config.inputs import SensorKind


@dataclass(frozen=True)
class Column:
    """One sensor's value at each of a run of steps."""

    sensor: str
    values: NDArray[np.float64]
    """NaN where missing. Booleans are 0 and 1; a word is its index in `words`."""
    words: tuple[str, ...] = ()
    """Empty unless the sensor speaks in words. A word keeps its index for good."""
    held: bool = False
    """Whether the sensor reports on change, so that its last value fills its silences."""
    kind: SensorKind = "auto"


Window = tuple[Column, ...]
"""A run of steps for one process: its sensors' columns, of equal length, sorted by name."""


@dataclass(frozen=True)
class History:
    """Every process's window over the same steps."""

    step_s: float
    times: NDArray[np.float64]
    """Each step's Unix time. Long outages of the whole plant are cut out, so times can jump."""
    starts: NDArray[np.bool_]
    """True at the first step and after each cut. Nothing is learned across a start."""
    windows: dict[str, Window]
    """By process name, sorted."""
    readings: int = 0
    """Distinct readings taken in so far, those since forgotten included."""

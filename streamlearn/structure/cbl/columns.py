"""A table's column as a discrete variable."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from streamlearn.config.inputs import SensorKind
from streamlearn.graph import NodeStatus
from streamlearn.structure.counting import Integers

# More different numbers than this are a measurement, not codes.
_MOST_CODES = 24
_MOST_STATES = 256
_FEW_STATES = 5


class Variable(NamedTuple):
    name: str
    codes: Integers
    """Each row's index into `labels`, or -1."""
    labels: list[str]

    @property
    def status(self) -> NodeStatus:
        return "ready" if len(self.labels) > 1 else "constant" if self.labels else "learning"


def to_variable(name: str, column: "pd.Series[float]", kind: SensorKind) -> Variable:
    """Measurements become quantile bins. An identifier gets no states: nothing in it repeats."""
    is_ordered = False
    if column.dtype.kind in "iuf":
        numbers = column.to_numpy(float, na_value=np.nan)
        codes, values = pd.factorize(np.where(np.isinf(numbers), np.nan, numbers), sort=True)
        labels = [f"{value:.15g}" for value in values.tolist()]
        numbers_the_rows = len(values) == len(column) and (np.diff(values) == 1).all()
        is_ordered = kind != "category" and not numbers_the_rows
    else:
        codes, words = pd.factorize(column.astype("string"), sort=True)
        labels = list(words)
    present = codes[codes >= 0]
    seldom_repeats = len(labels) > max(_FEW_STATES, len(present) / 2)
    has_many = seldom_repeats or len(labels) > _MOST_CODES
    if is_ordered and has_many:
        return _in_bins(name, codes, labels)
    if seldom_repeats:
        return Variable(name, np.full(len(codes), -1), [])
    if len(labels) > _MOST_STATES:
        common = np.argsort(-np.bincount(present), kind="stable")[: _MOST_STATES - 1]
        states = np.full(len(labels), len(common))
        states[common] = np.arange(len(common))
        return _merged(name, codes, states, [*(labels[code] for code in common), "(other)"])
    return Variable(name, codes, labels)


def _in_bins(name: str, codes: Integers, labels: list[str]) -> Variable:
    """Bins of about equal counts. A value that fills a bin, such as "off", has one to itself."""
    counts = np.bincount(codes[codes >= 0])
    bins = np.clip(round(counts.sum() ** 0.25), 2, 12)
    middles = (counts.cumsum() - counts / 2) / counts.sum()
    is_full = counts * bins >= counts.sum()
    starts = (np.diff(np.floor(middles * bins), prepend=-1) > 0) | is_full | np.roll(is_full, 1)
    firsts = np.flatnonzero(starts)
    ranges = [
        labels[first] if first == last else f"{labels[first]} to {labels[last]}"
        for first, last in zip(firsts, [*firsts[1:] - 1, len(labels) - 1], strict=True)
    ]
    return _merged(name, codes, starts.cumsum() - 1, ranges)


def _merged(name: str, codes: Integers, states: Integers, labels: list[str]) -> Variable:
    return Variable(name, np.where(codes < 0, -1, states[codes]), labels)

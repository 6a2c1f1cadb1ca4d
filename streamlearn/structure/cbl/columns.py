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
    fine_codes: Integers | None = None
    """For a measurement, much narrower bins."""

    @property
    def status(self) -> NodeStatus:
        return "ready" if len(self.labels) > 1 else "constant" if self.labels else "learning"


def to_variable(name: str, column: "pd.Series[float]", kind: SensorKind) -> Variable:
    """Measurements become quantile bins. An identifier gets no states: nothing in it repeats."""
    is_ordered = False
    if column.dtype.kind in "iuf":
        numbers = column.to_numpy()
        if numbers.dtype.kind == "f":
            numbers = np.where(np.isinf(numbers), np.nan, numbers.astype(float))
        codes, values = pd.factorize(numbers, sort=True)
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
        return Variable(name, _recoded(codes, states), [*(labels[c] for c in common), "(other)"])
    return Variable(name, codes, labels)


def _in_bins(name: str, codes: Integers, labels: list[str]) -> Variable:
    """Bins of about equal counts. A value that fills a bin, such as "off", has one to itself."""
    counts = np.bincount(codes[codes >= 0])
    middles = (counts.cumsum() - counts / 2) / counts.sum()
    is_full = counts * _FEW_STATES >= counts.sum()
    starts = (
        (np.diff(np.floor(middles * _FEW_STATES), prepend=-1) > 0) | is_full | np.roll(is_full, 1)
    )
    firsts = np.flatnonzero(starts)
    ranges = [
        labels[first] if first == last else f"{labels[first]} to {labels[last]}"
        for first, last in zip(firsts, [*firsts[1:] - 1, len(labels) - 1], strict=True)
    ]
    fine = (middles * 2 * np.sqrt(counts.sum())).astype(np.int64)
    return Variable(name, _recoded(codes, starts.cumsum() - 1), ranges, _recoded(codes, fine))


def _recoded(codes: Integers, new_codes: Integers) -> Integers:
    return np.where(codes < 0, -1, new_codes[codes])

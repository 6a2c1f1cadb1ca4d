"""Plain operations on rows of features, (width, steps)."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel

Features = NDArray[np.float32]
Flags = NDArray[np.bool_]
Steps = NDArray[np.intp]

MEMORY_VIEWS = {f"memory of {span}": span for span in (2, 8, 64)}  # steps
_STRETCH = 1_000  # steps


@kernel
def dot(one: NDArray[Any], other: NDArray[Any]) -> Any:
    """Over the length of `one`, and in its precision."""
    total = one.dtype.type(0)
    for t in range(len(one)):
        total += one[t] * other[t]
    return total


@kernel
def add_times(total: NDArray[Any], factor: Any, row: NDArray[Any]) -> None:
    for t in range(len(total)):
        total[t] += factor * row[t]


def centred(rows: NDArray[Any]) -> Features:
    features = np.array(rows, np.float32, order="C")
    features -= np.add.reduce(features, axis=1, keepdims=True) / rows.shape[1]
    return features


@kernel(brief=True)
def lowered(rows: Features, chosen: Steps, by: Features) -> Features:
    """Some of the rows, each less its own number."""
    features = np.empty((len(chosen), rows.shape[1]), np.float32)
    for place, row in enumerate(chosen):
        for t in range(rows.shape[1]):
            features[place, t] = rows[row, t] - by[row]
    return features


def standardised(rows: Features) -> Features:
    """Scaled to a mean square of one."""
    standard: Features = rows / (np.sqrt(np.vecdot(rows, rows) / rows.shape[1]) + 1e-12)[:, None]
    return standard


def whitened(rows: Features, slight: float = 0.0) -> Features:
    """Uncorrelated and of unit variance. A sum of squares below `slight` stays small."""
    white = np.array(rows, order="C")
    whiten(white, slight)
    return white


@kernel(brief=True)
def whiten(rows: Features, slight: float) -> None:
    """In place, by Gram-Schmidt. A row that the ones before it all but make up stays small."""
    steps, least = max(rows.shape[1], 1), 1e-20
    squares, shared = np.empty(len(rows)), np.empty(len(rows))
    for i in range(len(rows)):
        squares[i] = (dot(rows[i], rows[i]) + slight) / steps
        least += 1e-7 * squares[i]
    for i in range(len(rows)):
        row, left = rows[i], squares[i] * (1 + 1e-4) + least
        for j in range(i):
            shared[j] = dot(row, rows[j]) / steps
        for j in range(i):
            add_times(row, np.float32(-shared[j]), rows[j])
            left -= shared[j] * shared[j]
        scale = np.float32(1 / math.sqrt(max(left, least)))
        for t in range(len(row)):
            row[t] *= scale


def pooled(rows: Features, steps: int) -> Features:
    """Summed in runs of `steps`, and scaled so that white noise keeps its variance."""
    if steps == 1:
        return rows
    whole = rows[:, : rows.shape[1] // steps * steps]
    return whole.reshape(len(rows), -1, steps) @ np.full(steps, steps**-0.5, np.float32)


@kernel(brief=True)
def changes(level: Features, starts: Flags) -> Features:
    moves = np.zeros(level.shape, np.float32)
    for row in range(len(level)):
        now, before, move, cut = level[row, 1:], level[row], moves[row, 1:], starts[1:]
        for t in range(len(move)):
            move[t] = (now[t] - before[t]) * np.float32(not cut[t])
    return moves


@kernel(brief=True)
def largest(rows: Features) -> Features:
    """The size of each step's largest feature, as one row."""
    sizes = np.zeros((1, rows.shape[1]), np.float32)
    for row in range(len(rows)):
        for t in range(rows.shape[1]):
            size = abs(rows[row, t])
            sizes[0, t] = size if size > sizes[0, t] else sizes[0, t]
    return sizes


def stretches(blocks: Sequence[Features]) -> Iterator[Features]:
    """All blocks' rows, a few steps at a time, since a copy of a whole site's would be large."""
    for first in range(0, blocks[0].shape[1], _STRETCH):
        yield np.concatenate([rows[:, first : first + _STRETCH] for rows in blocks])


def products(stacks: Iterable[NDArray[np.floating]]) -> NDArray[Any]:
    """Of each two rows, summed over stretches."""
    return reduce(iadd, (rows @ rows.T for rows in stacks))


def latest(present: Flags) -> Steps:
    """For each step, the last one so far that is `present`; before any, the first that is."""
    return np.maximum.accumulate(np.where(present, np.arange(len(present)), present.argmax()))


def steps_since(marks: Flags) -> Steps:
    """For each step, how long ago the last mark was; before any, the first step."""
    steps = np.arange(len(marks))
    ages: Steps = steps - np.maximum.accumulate(steps * marks)
    return ages


def remembered(level: Features, span: int) -> Features:
    """A running mean of the past up to two steps ago, when entered at a delay of one."""
    return centred(running_mean(level, span, 1))


@kernel(brief=True)
def running_mean(rows: Features, span: int, delay: int) -> Features:
    """Exponentially weighted, of the values up to `delay` steps ago."""
    means, share, kept = np.zeros(rows.shape, np.float32), 1 / span, 1 - 1 / span
    for row in range(len(rows)):
        values, later, mean = rows[row], means[row, delay:], 0.0
        for t in range(len(later)):
            later[t] = mean = kept * mean + share * values[t]
    return means

"""Readings with their names and words turned into numbers: what the kernels work on."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Records = NDArray[np.void]
Item = TypeVar("Item", bound=np.generic)

# What an entry, or a step of one sensor, holds. Booleans are numbers.
EMPTY, NUMBER, WORD, UNAVAILABLE = range(4)

# Where an entry's time comes from.
TABLE, DEVICE, ARRIVAL = range(3)


class Entries(NamedTuple):
    """In order of arrival, one array item each."""

    sensor: NDArray[np.int32]
    kind: NDArray[np.uint8]
    value: Floats
    """A number, or a word's index among its sensor's words."""
    time: Floats
    timed_by: NDArray[np.uint8]
    arrival: Floats
    """NaN if it is not known."""

    @property
    def size(self) -> int:
        return len(self.sensor)

    def take(self, which: slice | Ints | Flags) -> "Entries":
        return Entries._make(array[which] for array in self)


def joined(parts: Sequence[Entries]) -> Entries:
    return Entries._make(np.concatenate(arrays) for arrays in zip(*parts, strict=True))


def grown(array: NDArray[Item], length: int) -> NDArray[Item]:
    """`array` with at least `length` items. The new ones are zero."""
    if len(array) >= length:
        return array
    larger = np.zeros((length + length // 4, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger

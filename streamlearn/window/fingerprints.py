"""Which readings have been seen, in steps that hold more than one of a sensor's readings.

Two hash sets take turns, so memory is bounded and the latest readings are always remembered.
"""

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.snapshots import Resumable

Table = NDArray[np.uint64]

_FEWEST_SLOTS = 1 << 8
_MOST_SLOTS = 1 << 21
_NEVER = np.iinfo(np.int64).min


class Fingerprints(Resumable):
    _KEPT = ("recent", "older", "forgotten_until", "_older_until")

    def __init__(self) -> None:
        self.recent: Table = np.zeros(_FEWEST_SLOTS, np.uint64)
        self.older: Table = np.zeros(1, np.uint64)
        self.forgotten_until = _NEVER
        """Up to this step, a reading may have been seen although it is in neither set."""
        self._older_until = _NEVER

    def make_room(self, step: int) -> int:
        """Enlarge or replace the recent set, at the stream's `step`. Returns how many more fit."""
        if len(self.recent) < _MOST_SLOTS:
            self.recent = _rehashed(self.recent, 2 * len(self.recent))
        else:
            self._turn(step)
        return self.room()

    def forget_before(self, first: int, step: int) -> int:
        """Drop the older set if it ends before step `first`. Returns how many more fit."""
        if self._older_until < first:
            self._turn(step)
        return self.room()

    def room(self) -> int:
        return len(self.recent) // 2 - int(np.count_nonzero(self.recent))

    def _turn(self, step: int) -> None:
        self.forgotten_until, self._older_until = self._older_until, step
        self.older, self.recent = self.recent, np.zeros(_FEWEST_SLOTS, np.uint64)


@kernel
def fingerprint(sensor: int, tick: int, kind: int, value: float) -> np.uint64:
    """Never zero, which marks a free slot."""
    bits = np.float64(value + 0.0).view(np.uint64)
    return _mixed(
        _mixed(_mixed(np.uint64(4 * sensor + kind)) + np.uint64(tick)) + bits
    ) | np.uint64(1)


@kernel
def holds(table: Table, key: np.uint64) -> bool:
    return bool(table[_slot(table, key)] == key)


@kernel
def insert(table: Table, key: np.uint64) -> None:
    table[_slot(table, key)] = key


@kernel
def _mixed(bits: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def _slot(table: Table, key: np.uint64) -> int:
    mask = len(table) - 1
    slot = int(np.int64(key >> np.uint64(1))) & mask
    while table[slot] and table[slot] != key:
        slot = (slot + 1) & mask
    return slot


@kernel
def _rehashed(table: Table, slots: int) -> Table:
    larger = np.zeros(slots, np.uint64)
    for key in table:
        if key:
            insert(larger, key)
    return larger

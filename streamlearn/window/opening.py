"""The opening run: the first readings, kept until they are enough to decide the grid.

They are looked at only when their count reaches one of a fixed series of marks, so where the run
ends depends on the readings alone.
"""

import numpy as np

from streamlearn.snapshots import Resumable, Snapshot
from streamlearn.window.entries import UNAVAILABLE, Entries, joined
from streamlearn.window.step import by_sensor

_FIRST_MARK = 16
_MOST_READINGS = 100_000
_ENOUGH_REPORTS = 48
_SHORTEST_S = 900
_LONGEST_S = 86_400


class Opening(Resumable):
    _KEPT = ("size", "mark", "_parts")

    def __init__(self) -> None:
        self.size = 0
        self.mark = _FIRST_MARK
        self._parts: list[Entries] = []

    def add(self, entries: Entries) -> None:
        """They are copied, since a caller may use its arrays again."""
        self._parts.append(joined([entries]))
        self.size += entries.size

    def resume(self, saved: Snapshot) -> None:
        super().resume(saved)
        self._parts = [Entries(*arrays) for arrays in self._parts]

    def drop(self, sensors: list[int]) -> int:
        """Returns how many readings these sensors had."""
        entries = self.entries()
        dropped = np.isin(entries.sensor, sensors)
        self._parts = [entries.take(~dropped)]
        return int(np.count_nonzero(entries.kind[dropped] != UNAVAILABLE))

    def entries(self) -> Entries:
        self._parts = [joined(self._parts)]
        return self._parts[0]

    def readings(self) -> Entries:
        """Without those of the latest time, which may be only part of a row."""
        entries = self.entries()
        readings = entries.take(entries.kind != UNAVAILABLE)
        earlier = readings.time != readings.time[-1]
        return readings.take(earlier) if len(np.unique(readings.time)) > 3 else readings

    def pass_mark(self) -> bool:
        """Move on to the next mark. Returns whether the run is complete at this one."""
        self.mark *= 2
        if not (self.entries().kind != UNAVAILABLE).any():
            return False
        readings = self.readings()
        sensors = len(np.unique(readings.sensor))
        if self.size >= max(_MOST_READINGS, 8 * sensors):
            return True
        if self.size < 8 * sensors:
            return False
        series = [readings.time[at] for _, at in by_sensor(readings)]
        reports = np.array([len(times) for times in series])
        # Not from the first reading, which may be a retained one.
        spans = np.array([times[-1] - times[min(1, len(times) - 1)] for times in series])
        known = reports >= _ENOUGH_REPORTS
        if not known.any():
            return False
        return bool(np.median(spans[known]) >= (_SHORTEST_S if known.mean() > 0.5 else _LONGEST_S))

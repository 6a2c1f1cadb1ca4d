"""The stream's own time, and the time of each reading on it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.snapshots import Resumable
from streamlearn.window.entries import (
    ARRIVAL,
    DEVICE,
    TABLE,
    UNAVAILABLE,
    Entries,
    Flags,
    Floats,
    Ints,
    grown,
)
from streamlearn.window.voting import CLOCK, ESTABLISHED_REPORTS, STREAM, time_entries


class Timing(NamedTuple):
    time: Floats
    """Each entry's time on the stream's clock."""
    now: Floats
    """The stream's time after each entry."""


class Clocks(Resumable):
    _KEPT = ("_clocks", "_last_values", "_stream")

    def __init__(self, step_s: float) -> None:
        self._clocks = np.zeros(0, CLOCK)
        self._last_values = np.zeros(0)
        self._stream = np.zeros(1, STREAM)
        self._stream["step_s"] = step_s
        self._stream["tolerance_s"] = max(1.5 * step_s, 2.0)
        self._restart(np.nan, np.nan)

    def rehearse(self, opening: Entries, device_of: NDArray[np.int32]) -> None:
        """Learn the clocks from the opening run, so that they are known from its first reading."""
        opening = opening.take((opening.timed_by != TABLE) & (opening.kind != UNAVAILABLE))
        if (opening.timed_by == DEVICE).any():
            self._seed(opening, device_of)
            self.time(opening, device_of)
            self._seed(opening, device_of)

    def time(self, entries: Entries, device_of: NDArray[np.int32]) -> Timing:
        if entries.timed_by.max() == TABLE:
            now = _latest_so_far(entries.time, self._stream["now"][0])
            self._stream["now"] = now[-1]
            return Timing(entries.time, now)
        self._make_room(device_of)
        timing = Timing(np.empty(entries.size), np.empty(entries.size))
        time_entries(*entries, device_of, self._clocks, self._last_values, self._stream, *timing)
        return timing

    def errors(self) -> dict[int, float]:
        """How far ahead each device runs whose clock is not used; NaN if it has stopped."""
        stopped = self._clocks["stalls"] >= ESTABLISHED_REPORTS
        errors = np.where(stopped, np.nan, -self._clocks["correction"])
        return {int(device): float(errors[device]) for device in np.flatnonzero(errors)}

    def offset_s(self, device: int) -> float | None:
        """How far ahead of its arrival a device's latest time was."""
        if device >= len(self._clocks) or not self._clocks["reports"][device]:
            return None
        offset = float(self._clocks["time"][device] - self._clocks["arrival"][device])
        return None if np.isnan(offset) else offset

    def forget(self, devices: list[int]) -> None:
        self._clocks[[device for device in devices if device < len(self._clocks)]] = 0

    def _make_room(self, device_of: NDArray[np.int32]) -> None:
        self._clocks = grown(self._clocks, int(device_of.max()) + 1)
        self._last_values = grown(self._last_values, len(device_of))

    def _seed(self, opening: Entries, device_of: NDArray[np.int32]) -> None:
        """Start again, with a vote for each device that goes on to report more than once."""
        self._make_room(device_of)
        clocks, corrections = self._clocks, self._clocks["correction"].copy()
        clocks[:] = 0
        clocks["correction"] = corrections
        timed, untimed = (opening.take(opening.timed_by == by) for by in (DEVICE, ARRIVAL))

        devices, first, regular = _first_reports(untimed, device_of)
        clocks["untimed_reports"][devices[regular]] = ESTABLISHED_REPORTS
        clocks["untimed_arrival"][devices] = untimed.time[first] - 1

        devices, first, regular = _first_reports(timed, device_of)
        if regular.any():
            devices, first = devices[regular], first[regular]
        clocks["reports"][devices], clocks["stride"][devices] = 1, self._stream["step_s"]
        clocks["time"][devices], clocks["arrival"][devices] = (
            timed.time[first],
            timed.arrival[first],
        )
        nearest = first[np.argsort(np.abs(timed.time - timed.arrival)[first], kind="stable")[0]]
        self._restart(timed.time[nearest], timed.arrival[nearest])

    def _restart(self, time: float, arrival: float) -> None:
        stream = self._stream[0]
        stream["earliest"] = stream["latest"] = stream["now"] = time
        stream["voted_at"] = arrival
        stream["reports"] = stream["next_vote"] = 0


@kernel
def _latest_so_far(times: Floats, latest: float) -> Floats:
    """`latest` is NaN at first. Several times as fast as `np.fmax.accumulate`."""
    so_far = np.empty(len(times))
    for i in range(len(times)):
        so_far[i] = latest = latest if latest > times[i] else times[i]
    return so_far


def _first_reports(entries: Entries, device_of: NDArray[np.int32]) -> tuple[Ints, Ints, Flags]:
    """The devices, where each one's first entry is, and whether it has any at another time."""
    of_entry = device_of[entries.sensor]
    devices, first = np.unique(of_entry, return_index=True)
    last = entries.size - 1 - np.unique(of_entry[::-1], return_index=True)[1]
    return devices.astype(np.int64), first, entries.time[last] != entries.time[first]

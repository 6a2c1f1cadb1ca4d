"""Untimed readings that a broker kept while we were away. When they were taken is unknown."""

from dataclasses import dataclass

import numpy as np

from streamlearn.window.entries import ARRIVAL, UNAVAILABLE, Entries

_ROUND_S = 1.0
_BURST = 3
"""Times the usual rate."""


@dataclass
class Backlog:
    """A backlog lasts a second from the reconnect, and for as long after as it is a burst."""

    readings: int = 0
    """Found to be backlog."""
    _usual_readings: int = 0
    _first: float = np.nan
    _last: float = np.nan
    _ends: float = -np.inf
    _in_round: int = 0

    def reconnected(self, now: float, step_s: float) -> None:
        if now - self._last > max(step_s, _ROUND_S):
            self._ends, self._in_round = now + _ROUND_S, 0

    def screen(self, entries: Entries) -> Entries:
        """Turn the backlog into marks that its sensors were unavailable since we left."""
        untimed = np.flatnonzero((entries.timed_by == ARRIVAL) & (entries.kind != UNAVAILABLE))
        if not untimed.size:
            return entries
        stale, fresh = np.split(untimed, [self._length(entries.time[untimed])])
        if stale.size:
            entries = entries._replace(kind=entries.kind.copy(), time=entries.time.copy())
            entries.kind[stale], entries.time[stale] = UNAVAILABLE, self._last
            self.readings += len(stale)
        if fresh.size:
            self._first = np.fmin(self._first, entries.time[fresh[0]])
            self._last = entries.time[fresh[-1]]
            self._usual_readings += len(fresh)
        return entries

    def _length(self, arrivals: np.typing.NDArray[np.float64]) -> int:
        """How many of the first `arrivals` are backlog."""
        length = 0
        while self._ends > -np.inf:
            within = int(np.searchsorted(arrivals, self._ends))
            self._in_round += within - length
            length = within
            if length == len(arrivals):
                break
            usual = self._usual_readings * _ROUND_S / max(self._last - self._first, _ROUND_S)
            bursting = self._in_round > _BURST * max(usual, 1)
            self._ends, self._in_round = self._ends + _ROUND_S if bursting else -np.inf, 0
        return length

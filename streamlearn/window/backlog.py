"""Untimed readings that a broker kept while we were away. When they were taken is unknown."""

import numpy as np

from streamlearn.snapshots import Resumable
from streamlearn.window.entries import ARRIVAL, UNAVAILABLE, Entries, Floats

_ROUND_S = 1.0
_LONGEST_S = 120.0
_BURST = 3
"""Times the usual rate."""


class Backlog(Resumable):
    """A backlog lasts a second from the reconnect, and for as long after as it is a burst."""

    _KEPT = (
        "readings",
        "_usual_readings",
        "_first_arrival",
        "_last_arrival",
        "_left",
        "_round_ends",
        "_deadline",
        "_in_round",
    )

    def __init__(self) -> None:
        self.readings = 0
        """Found to be backlog."""
        self._usual_readings = 0
        self._first_arrival = self._last_arrival = self._left = np.nan
        self._round_ends = self._deadline = -np.inf
        self._in_round = 0

    def reconnected(self, now: float, step_s: float) -> None:
        """After an absence shorter than a step, the time of arrival is good enough."""
        away_s = now - self._last_arrival
        if away_s > max(step_s, _ROUND_S):
            self._left, self._in_round = self._last_arrival, 0
            self._round_ends, self._deadline = now + _ROUND_S, now + min(away_s, _LONGEST_S)

    def screen(self, entries: Entries) -> Entries:
        """Turn the backlog into marks that its sensors have been unavailable since we left."""
        if not entries.size:
            return entries
        untimed = np.flatnonzero((entries.timed_by == ARRIVAL) & (entries.kind != UNAVAILABLE))
        stale = untimed[: self._length(entries.time[untimed])]
        if stale.size:
            entries = entries._replace(kind=entries.kind.copy(), time=entries.time.copy())
            entries.kind[stale], entries.time[stale] = UNAVAILABLE, self._left
        self.readings += len(stale)
        self._usual_readings += len(untimed) - len(stale)
        self._first_arrival = np.fmin(self._first_arrival, entries.arrival[0])
        self._last_arrival = np.fmax(self._last_arrival, entries.arrival[-1])
        return entries

    def _length(self, arrivals: Floats) -> int:
        """How many of the first `arrivals` are backlog."""
        length = 0
        while self._round_ends > -np.inf:
            within = int(np.searchsorted(arrivals, self._round_ends))
            self._in_round += within - length
            length = within
            if length == len(arrivals):
                break
            usual = self._usual_readings / max((self._left - self._first_arrival) / _ROUND_S, 1)
            goes_on = self._in_round > _BURST * max(usual, 1) and self._round_ends < self._deadline
            self._round_ends = self._round_ends + _ROUND_S if goes_on else -np.inf
            self._in_round = 0
        return length

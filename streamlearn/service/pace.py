"""When to commit. The clock is passed in.

Each commit wears a flash disk by several pages, so one a second is the aim. But a broker sends only
so many messages (20, in mosquitto with MQTT 3.1.1) and then waits for us, and it does not say how
many. So when we owe nearly as many as it has ever let us, a lull ends the wait.
"""

LONGEST_S = 1.0
_LULL_GAPS = 3
_LULL_S = 0.001, 0.04
_MOST_OWED = 4_000
COMMON_ALLOWANCE = 20
_TRIAL_EVERY = 1_000
"""Commits. A slow and even stream is all lulls, so only a trial shows what its broker allows."""


class Pace:
    def __init__(self) -> None:
        self._since: float | None = None
        self._commits = 0

    def due_at(self, now: float, owed: int, most_owed: int) -> float:
        """Call it when messages have arrived. `owed` counts those that await acknowledgement."""
        if self._since is None:
            self._since = now
        latest = self._since + LONGEST_S
        if owed >= _MOST_OWED:
            return now
        trial = most_owed < COMMON_ALLOWANCE and (self._commits + 1) % _TRIAL_EVERY == 0
        if trial or 2 * owed <= most_owed:
            return latest
        least_s, most_s = _LULL_S
        lull_s = _LULL_GAPS * (now - self._since) / (owed - 1) if owed > 1 else most_s
        return min(now + min(max(lull_s, least_s), most_s), latest)

    def committed(self) -> None:
        self._since, self._commits = None, self._commits + 1

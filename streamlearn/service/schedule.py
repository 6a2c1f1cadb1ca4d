"""When to start a job. The clock is passed in.

A job is due every `relearn_every`, and early in two cases where someone is likely to be waiting:
- The readings have doubled since the last job. This brings the first graph, and a few more.
- A burst has gone quiet. It earns enough jobs to take in its tail and let the publisher settle.

With no `relearn_every` it is a minute, stretched while readings keep coming if jobs are costly.

A job starts from the last one's model, but one on the same history searches from nothing. So a
quiet stream gets that one more job, and then none is due while it would change nothing.
"""

import math

QUIET_S = 1.5
_USUAL_S, _LONGEST_S = 60.0, 600.0
_SHARE_OF_A_CORE = 1 / 40
_LEAST_GAP_S = 1.0
_BURST_SHARE = 0.01
_JOBS_PER_BURST = 4


class Schedule:
    def __init__(self, every_s: float | None) -> None:
        self._every_s = every_s
        self._cpu_s = 0.0, 0.0
        """Of the last two jobs. One alone may have had kernels to compile."""
        self._started_at = self._changed_at = -math.inf
        self._revision = self._readings = 0
        self._learned_revision: int | None = 0
        self._learned_readings = 0
        self._early_jobs = 0
        self._from_nothing = True

    @property
    def up_to_date(self) -> bool:
        """Whether the last job searched from nothing, in the history as it is now."""
        return self._from_nothing and self._revision == self._learned_revision

    def observe(self, now: float, revision: int, readings: int) -> None:
        if not self._readings:
            self._started_at = now  # So that the first graph is not of the first message alone.
        if (revision, readings) != (self._revision, self._readings):
            self._revision, self._readings, self._changed_at = revision, readings, now
        if readings > (1 + _BURST_SHARE) * self._learned_readings:
            self._early_jobs = _JOBS_PER_BURST

    def due(self, now: float, settled: bool) -> bool:
        if self.up_to_date and settled:
            return False
        waited_s = now - self._started_at
        doubled = self._readings > 2 * self._learned_readings
        burst_ended = self._early_jobs > 0 and now - self._changed_at >= QUIET_S
        early = waited_s >= _LEAST_GAP_S and (doubled or burst_ended)
        return early or waited_s >= (self._every_s or self._period_s(now))

    def started(self, now: float) -> None:
        self._started_at = now
        self._from_nothing = self._learned_revision in (0, self._revision)
        self._learned_revision, self._learned_readings = self._revision, self._readings
        self._early_jobs = max(0, self._early_jobs - 1)

    def finished(self, cpu_s: float) -> None:
        self._cpu_s = self._cpu_s[1], cpu_s

    def failed(self) -> None:
        """The last job gave no graph, so its history is still to be learned."""
        self._learned_revision = None

    def _period_s(self, now: float) -> float:
        if now - self._changed_at >= _USUAL_S:
            return _USUAL_S
        return min(max(min(self._cpu_s) / _SHARE_OF_A_CORE, _USUAL_S), _LONGEST_S)

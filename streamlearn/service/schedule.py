"""When to start a job. The clock is passed in.

A job is due every `relearn_every`, and early in two cases where someone is likely to be waiting:
- The readings have doubled since the last job. This brings the first graph, and a few more.
- A burst has gone quiet. It earns enough jobs to take in its tail and let the publisher settle.

No job is due while it would change nothing.
"""

import math

QUIET_S = 1.5
_LEAST_GAP_S = 1.0
_BURST_SHARE = 0.01
_JOBS_PER_BURST = 4


class Schedule:
    def __init__(self, every_s: float) -> None:
        self._every_s = every_s
        self._started_at = self._changed_at = -math.inf
        self._revision = self._readings = 0
        self._learned_revision: int | None = 0
        self._learned_readings = 0
        self._early_jobs = 0

    @property
    def up_to_date(self) -> bool:
        """Whether the last job had the history as it is now."""
        return self._revision == self._learned_revision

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
        return waited_s >= self._every_s or (waited_s >= _LEAST_GAP_S and (doubled or burst_ended))

    def started(self, now: float) -> None:
        self._started_at = now
        self._learned_revision, self._learned_readings = self._revision, self._readings
        self._early_jobs = max(0, self._early_jobs - 1)

    def failed(self) -> None:
        """The last job gave no graph, so its history is still to be learned."""
        self._learned_revision = None

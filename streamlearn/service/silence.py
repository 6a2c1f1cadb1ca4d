"""Notices a service that is connected and gets no readings. The clock is passed in."""

from collections.abc import Sequence

_PATIENCE_S = 60


class Silence:
    """A broker's access list can deny a topic and still answer "granted", so only time tells."""

    def __init__(self, filters: Sequence[str], readings: int) -> None:
        self._filters, self._readings_at_start = ", ".join(filters), readings
        self._connected_since: float | None = None
        self._heard = self._over = False

    def warning(self, now: float, connected: bool, messages: int, readings: int) -> str | None:
        """A sentence for the log, once at most."""
        self._heard |= messages > 0
        self._over |= readings > self._readings_at_start
        if not connected or self._connected_since is None:
            self._connected_since = now if connected else None
            return None
        if self._over or now - self._connected_since < _PATIENCE_S:
            return None
        self._over = True
        if self._heard:
            return "Messages arrive, but hold no new reading. `streamlearn inspect` says why."
        return (
            f"Connected, but nothing arrives on {self._filters}. Check the filters, "
            "and that the broker's access list lets this user read them."
        )

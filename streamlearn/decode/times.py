"""Which times in a payload to believe. A wrong clock is a wrong delay, so doubt wins."""

from datetime import UTC, datetime

EARLIEST = datetime(2000, 1, 1, tzinfo=UTC).timestamp()
_AHEAD_S = 300
_LONGEST_TEXT = 64
_TICKS_PER_S = (1, 1e3, 1e6, 1e9)


def trusted_time(written: object, received: float) -> float | None:
    """The Unix time that `written` states, if it names one instant that a clock could have read.

    That is an ISO 8601 time with a zone, or a Unix time in seconds, milli-, micro- or nanoseconds,
    after 2000 and not well ahead of its arrival.
    """
    latest = received + _AHEAD_S
    if isinstance(written, str) and len(written) <= _LONGEST_TEXT:
        if written[4:5] == "-" or "T" in written:
            time = _zoned_time(written)
            return time if time is not None and EARLIEST <= time <= latest else None
        try:
            written = float(written)
        except ValueError:
            return None
    if isinstance(written, int | float):
        for ticks in _TICKS_PER_S:
            if EARLIEST * ticks <= written <= latest * ticks:
                return written / ticks
    return None


def _zoned_time(text: str) -> float | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment.timestamp() if moment.tzinfo else None

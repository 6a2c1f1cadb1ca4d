"""Sentences for the log about readings that were not taken as they came. Each is said seldom."""

import math
from collections import Counter

from streamlearn.config.durations import spoken
from streamlearn.window import Windows, limits

_ADVICE = {
    "duplicates": "had been received before, and are counted once",
    "older than the history": "were older than the history, and were dropped. "
    "A longer history would hold them",
    "far ahead of the stream": "were far ahead of the rest, and were dropped. Check the clocks",
    "untimed backlog": "with no time of their own were waiting at the broker. "
    "When they were taken is unknown, so they leave a gap",
    "outside the valid range": "were outside their sensor's valid range, and were dropped",
    "with no usable time": "had a time that is no date, and were dropped",
    "past the limit on processes or sensors": f"were dropped at the limit of {limits.PROCESSES:,} "
    f"processes, {limits.SENSORS:,} sensors or {limits.SENSORS_PER_PROCESS:,} in one process. "
    "Narrow the subscription, or set inputs.exclude",
    "past the limit on words": f"were dropped at the limit of {limits.WORDS_PER_SENSOR:,} words "
    f"for a sensor or {limits.WORDS:,} in all. Leave out free text with inputs.exclude",
}


class Notices:
    def __init__(self, before: Counter[str]) -> None:
        """What was counted `before` is no news."""
        self._before = before
        self._counts: dict[str, int] = {}
        self._wrong_clocks: set[int] = set()

    def take(self, windows: Windows) -> list[str]:
        return [*self._of_counts(windows), *self._of_clocks(windows)]

    def _of_counts(self, windows: Windows) -> list[str]:
        """A count is told when it starts, and again each time that it has grown tenfold."""
        due = {
            reason: count
            for reason, count in (windows.counts() - self._before).items()
            if reason in _ADVICE and count >= 10 * self._counts.get(reason, 0)
        }
        self._counts |= due
        return [f"Readings {_ADVICE[reason]} ({count:,} so far)." for reason, count in due.items()]

    def _of_clocks(self, windows: Windows) -> list[str]:
        errors = windows.clocks.errors()
        new, self._wrong_clocks = errors.keys() - self._wrong_clocks, set(errors)
        if not new:
            return []
        return [
            f"The clock of {name!r} {_fault(errors[device])}, so its readings are timed by their "
            "arrival. Set that clock."
            for name, device in windows.catalogue.devices.items()
            if device in new
        ]


def _fault(error_s: float) -> str:
    if math.isnan(error_s):
        return "has stopped"
    return f"runs {spoken(abs(error_s))} {'ahead of' if error_s > 0 else 'behind'} the rest"

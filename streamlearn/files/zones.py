"""Local times to Unix times, without letting daylight saving bend a delay.

When clocks go back an hour comes twice, and only the order of the rows tells the two apart. When
they go forward an hour is skipped. A table that shows either is refused unless its zone is given.
"""

import logging
import re
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from numpy.typing import NDArray

from streamlearn.batch import Batch
from streamlearn.errors import InputError
from streamlearn.files.dates import Moments
from streamlearn.files.spool import joined

_HOUR_S = 3_600
_SLOT_S = 900
"""Clocks change on a quarter of an hour."""
_STEP_BACK_S = 600
"""More than rows are ever out of order by chance."""
_CHANGE_DATES = (
    *("Europe/Berlin", "Europe/London", "Europe/Athens", "America/New_York", "Australia/Sydney"),
    *("Pacific/Auckland", "America/Santiago", "Asia/Jerusalem", "Africa/Cairo"),
)
"""A zone for each of the common rules."""

_log = logging.getLogger(__name__)


def find_zone(name: str) -> tzinfo:
    if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(size if offset[1] == "+" else -size)
    try:
        return ZoneInfo("UTC" if name.upper() == "UTC" else name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(
            f"--timezone {name!r} is no known zone. Write it as Europe/Berlin, UTC or +01:00."
        ) from None


def offsets_s(local_s: float, zone: tzinfo) -> tuple[float, float]:
    """Before and after any change at this local time. They fall if it repeats, else they rise."""
    moment = _wall(local_s)
    before, after = (zone.utcoffset(moment.replace(fold=fold)) or timedelta() for fold in (0, 1))
    return before.total_seconds(), after.total_seconds()


def _wall(local_s: float) -> datetime:
    return datetime(1970, 1, 1) + timedelta(seconds=float(local_s))


class WallClock:
    """Follows one table's times, chunk by chunk in the file's order."""

    def __init__(self, zone: tzinfo | None) -> None:
        self.naive = self.zoned = False
        """Whether any time so far was taken to be UTC, and whether any was known."""
        self._zone = zone
        self._rows_in_hour: Counter[int] = Counter()
        self._steps: Counter[int] = Counter()
        self._hours_stepped: dict[int, set[int]] = {1: set(), -1: set()}
        self._last = np.empty(0)
        self._repeated: list[tuple[Batch, NDArray[np.float64]]] = []

    def convert(self, moments: Moments) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each row's Unix time, and how much later it is instead if it came the second time."""
        known = np.isfinite(moments.seconds)
        naive = moments.naive & known
        local = moments.seconds[naive]
        self.naive |= self._zone is None and bool(naive.any())
        self.zoned |= bool((known & ~naive).any())
        self._follow(local)
        times, later_s = moments.seconds.copy(), np.zeros(len(naive))
        if self._zone is not None and len(local):
            slots, slot = np.unique(local // _SLOT_S, return_inverse=True)
            before, after = np.array([offsets_s(s * _SLOT_S, self._zone) for s in slots])[slot].T
            if (before < after).any():
                raise InputError(
                    f"there was no {_wall(local[before < after][0])} in {self._zone}, where clocks "
                    "went forward. If this one did not, give its offset, as in --timezone +01:00."
                )
            times[naive], later_s[naive] = local - before, before - after
        return times, later_s

    def hold_repeated(self, readings: Batch, later_s: float) -> None:
        self._repeated.append((readings, np.full(len(readings), later_s)))

    def finish(self, origin: str) -> Batch | None:
        """The readings of the repeated hours, at their true times."""
        if self._zone is None:
            self._refuse_clock_change()
        if not any(len(batch) for batch, _ in self._repeated):
            return None
        readings = joined([batch for batch, _ in self._repeated])
        later_s = np.concatenate([later for _, later in self._repeated])
        second = np.full(len(readings), np.nan)
        season = (readings.time - readings.time.min() + 100 * 86_400) // (200 * 86_400)
        for change in np.unique(season) if (direction := self._direction()) else ():
            own = np.flatnonzero(season == change)[::direction]
            second[own] = _second_time_round(readings.time[own], readings.sensor[own])
        if unsure := np.isnan(second).sum():
            _log.warning(
                "%s: left out %d readings from the hour that came twice as clocks went back, "
                "because the order of the rows does not say which of the two they are from.",
                *(origin, unsure),
            )
        return replace(readings, time=readings.time + second * later_s)[~np.isnan(second)]

    def _follow(self, local: NDArray[np.float64]) -> None:
        hours, counts = np.unique((local // _HOUR_S).astype(int), return_counts=True)
        self._rows_in_hour.update(dict(zip(hours.tolist(), counts.tolist(), strict=True)))
        local = np.concatenate([self._last, local])
        self._last, steps, hour = local[-1:], np.diff(local), (local // _HOUR_S).astype(int)
        for direction, stepped in self._hours_stepped.items():
            self._steps[direction] += int((direction * steps > 0).sum())
            far = (direction * steps > _STEP_BACK_S) & (np.diff(hour) == 0)
            stepped.update(hour[1:][far].tolist())

    def _direction(self) -> int:
        """1 if the oldest rows come first, -1 if the newest do, 0 if they are in no order."""
        forward, backward = self._steps[1], self._steps[-1]
        return 1 if forward >= 3 * backward else -1 if backward >= 3 * forward else 0

    def _refuse_clock_change(self) -> None:
        rows = self._rows_in_hour
        against = self._hours_stepped.get(-self._direction(), set())
        for hour in sorted(rows):
            before, after = rows[hour - 1], rows[hour + 1]
            steady = before == after or min(before, after) >= 10
            doubled = steady and 0 < 1.6 * max(before, after) <= rows[hour]
            if doubled or hour in against:
                _refuse_if_clocks_changed(hour, "twice", -1)
            if not after and rows[hour + 2] and (before or rows[hour + 3]):
                _refuse_if_clocks_changed(hour + 1, "not at all", 1)


def _refuse_if_clocks_changed(hour: int, how: str, direction: int) -> None:
    for name in _CHANGE_DATES:
        before, after = offsets_s(hour * _HOUR_S, ZoneInfo(name))
        if np.sign(after - before) == direction:
            raise InputError(
                f"the hour from {_wall(hour * _HOUR_S):%Y-%m-%d %H:%M} appears {how}, as when "
                "clocks change for daylight saving, and the times name no zone. Pass yours, as in "
                f"--timezone {name}, or --timezone UTC if the clock did not change."
            )


def _second_time_round(
    times: NDArray[np.float64], sensor: NDArray[np.int32]
) -> NDArray[np.float64]:
    """1 for readings after the clock stepped back, 0 for those before, NaN if it cannot be told."""
    second = np.full(len(times), np.nan)
    whole = np.diff(times) < -_STEP_BACK_S
    # A table that goes sensor by sensor steps back between them too.
    by_time = (
        whole.sum() == 1
        and np.isin(sensor[whole.argmax() + 1 :], sensor[: whole.argmax() + 1]).any()
    )
    groups = [np.ones(len(times), bool)] if by_time else [sensor == s for s in np.unique(sensor)]
    for own in groups:
        steps = np.diff(times[own])
        back = steps < -_STEP_BACK_S if len(steps) > 1 else steps <= 0
        if back.sum() == 1:
            second[own] = np.append(0, np.cumsum(back))
    return second

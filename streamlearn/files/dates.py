"""Dates and times as people spell them."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from streamlearn.errors import InputError

_ISO = r"\d{4}-\d\d-\d\d(?:[T ](?:[01]\d|2[0-3]):\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:\d\d)?)?"
_CLOCK = re.compile(
    r"(?<![\d+])(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,:]\d+)?))?(?![\d:])"
    r"\s*(?:(?P<half>[AaPp])\.?\s?[Mm]\b\.?)?\s*(?P<utc>Z|UTC|GMT)?"
    r"\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?:\s*\(.*\)|\s*[A-Z]{2,5}\b)?"
)
_CLOCK_WITHOUT_COLONS = re.compile(
    r"(?:(?<=^\d{8})|(?<=\d)[ T_](?!\d{4}$))(\d\d?)([.-]?)(\d\d)(?:\2(\d\d))?(?=Z?$)"
)
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE_PART = re.compile(rf"\d+|(?<![a-z])(?:{_MONTHS})")
_DATE = re.compile(
    r"(\d{4}|\d\d?)([-/.]) ?\d\d?\2 ?(\d{4}|\d\d?)\.?|\d{4}-\d\d|\d{4}年\d\d?月\d\d?日"
    rf"|.{{0,20}}(?<![a-z])({_MONTHS})[a-z]*\W{{0,2}}(\d{{4}}\b|\d\d\b|\d\w*\W+\d\d).{{0,12}}"
)
_CLEAR_FORMATS = (
    "%Y %m %d",
    "%d %b %Y",
    "%b %d %Y",
    "%Y %b %d",
    "%d %b %y",
    "%b %d %y",
    "%Y%m%d",
    "%Y %m",
)
_ORDERS = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y"), "ymd": ("%y %m %d",)}


class Spelling(NamedTuple):
    date: str
    clock_s: float | None
    """Since midnight. NaN if it is no time of day."""
    offset_s: float | None


class Moments(NamedTuple):
    seconds: NDArray[np.float64]
    """NaN where unreadable."""
    naive: NDArray[np.bool_]
    """Where there is no zone, so that `seconds` is a local time counted as if it were UTC."""


def spelling(text: str) -> Spelling:
    if ":" not in text and len(text) > 10:
        text = _CLOCK_WITHOUT_COLONS.sub(lambda m: f" {m[1]}:{m[3]}:{m[4] or '00'}", text)
    clock = _CLOCK.search(text)
    if not clock:
        return Spelling(text.strip(), None, None)
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"] in "Pp")
    second = float(re.sub("[,:]", ".", clock["second"] or "0"))
    clock_s = 3_600 * hour + 60 * int(clock["minute"]) + second
    offset_s = 0 if clock["utc"] else None
    if clock["sign"]:  # Also in mosquitto's "Z+0100", which is an hour ahead of UTC.
        size = 3_600 * int(clock["hours"]) + 60 * int(clock["minutes"] or 0)
        offset_s = size if clock["sign"] == "+" else -size
    date = f"{text[: clock.start()].rstrip('T_-,: ')} {text[clock.end() :]}".strip()
    return Spelling(date, clock_s if clock_s <= 86_400 else math.nan, offset_s)


def time_kind(text: str) -> str | None:
    """Whether `text` is a "moment", only a "date", only a "clock" time, or none of them."""
    date, clock_s, _ = spelling(text[:100])
    if clock_s is not None and re.fullmatch(r"\d{8}", date):
        return "moment"
    if _DATE.fullmatch(re.sub(r"^[a-z]{2,9}\.?,? (?=\d+[-/.])", "", date.lower())):
        return "date" if clock_s is None else "moment"
    return "clock" if clock_s is not None and re.fullmatch(r"(\d+ days?)?", date) else None


def unix_seconds(moments: "pd.Series[pd.Timestamp]") -> NDArray[np.float64]:
    """Whole seconds and the fraction are converted apart, as a float cannot hold nanoseconds."""
    values = (moments.dt.tz_convert(None) if moments.dt.tz else moments).to_numpy()
    whole = values.astype("datetime64[s]")
    fraction: NDArray[np.float64] = (values - whole) / np.timedelta64(1, "s")
    return whole.astype(np.int64) + fraction


def read_moments(texts: "pd.Series[str]", order: str) -> Moments:
    """A time of day with no date is NaN."""
    seconds, naive = np.full(len(texts), np.nan), np.zeros(len(texts), bool)
    iso = texts.str.fullmatch(_ISO).to_numpy(bool)
    zoned = texts.str.contains(r"Z$|[+-]\d\d:\d\d$").to_numpy(bool)
    for part in iso & zoned, iso & ~zoned:
        parsed = pd.to_datetime(texts[part], format="ISO8601", utc=True, errors="coerce")
        seconds[part] = unix_seconds(parsed)
    naive[iso] = ~zoned[iso]
    if spelt := [spelling(text) for text in texts[~iso]]:
        codes, dates = pd.factorize(pd.Series([s.date for s in spelt]))
        rest_s = [(s.clock_s or 0) - (s.offset_s or 0) for s in spelt]
        seconds[~iso] = _midnights(list(dates), order)[codes] + rest_s
        naive[~iso] = [s.offset_s is None for s in spelt]
    return Moments(seconds, naive)


def date_order(chunks: Iterable["pd.Series[str]"]) -> str:
    """The one order of day, month and year that fits. It reads on only until that is known."""
    dates: list[str] = []
    for texts in chunks:
        unusual = texts[~texts.str.fullmatch(_ISO).to_numpy(bool)]
        hourly = unusual.str.replace(r":[0-5]\d", ":00", regex=True).unique()  # Far fewer.
        dates = sorted({*dates, *(spelling(text).date for text in hourly)})
        if not dates:
            return "ymd"
        readings = _best_readings(dates)
        if len(readings) == 1 or not any(re.match(r"\D*\d\d?\W+\d\d?\W+\d", d) for d in dates):
            return next(iter(readings))
    (order, first), *others = readings.items()
    for other, second in others:
        if len(differ := np.flatnonzero(np.abs(first - second) > 0)):
            one, two = (f"{pd.Timestamp(r[differ[0]], unit='s'):%d %B %Y}" for r in (first, second))
            raise InputError(
                f"the date {dates[differ[0]]!r} could be {one} or {two}, and no other date "
                f"settles it. Pass --date-order {order} or --date-order {other}."
            )
    return order


def _best_readings(dates: list[str]) -> dict[str, NDArray[np.float64]]:
    readings = {order: _midnights(dates, order) for order in _ORDERS}
    fits = {order: np.isfinite(midnights).sum() for order, midnights in readings.items()}
    best = {order: readings[order] for order in fits if fits[order] == max(fits.values())}
    if "dmy" in best and any(re.search(r"\d\. ?\d\d?\.", date) for date in dates):
        return {"dmy": best["dmy"]}  # Those who write dots put the day first.
    if fits["ymd"] and len(best) > 1 and "ymd" in best:
        # 30/03/26 and 31/03/26 are a day apart, not a year.
        spans = {order: np.nanmax(days) - np.nanmin(days) for order, days in best.items()}
        if spans["ymd"] > min(spans.values()):
            del best["ymd"]
        elif spans["ymd"] < min(spans[order] for order in best if order != "ymd") / 100:
            return {"ymd": best["ymd"]}
    return best


def _midnights(dates: Sequence[str], order: str) -> NDArray[np.float64]:
    parts = pd.Series([" ".join(_DATE_PART.findall(date.lower())) for date in dates], dtype=object)
    midnights = np.full(len(dates), np.nan)
    for form in *_ORDERS[order], *_CLEAR_FORMATS:
        if not (left := np.isnan(midnights)).any():
            break
        if form == "%Y%m%d":
            left &= parts.str.len().to_numpy() == 8
        midnights[left] = unix_seconds(pd.to_datetime(parts[left], format=form, errors="coerce"))
    return midnights

"""Finds a table's time column and reads it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from streamlearn.config.files import FileOptions
from streamlearn.errors import InputError
from streamlearn.files.columns import UNNAMED, listed, plain, spread_sample, time_name
from streamlearn.files.dates import (
    Moments,
    date_order,
    read_moments,
    spelling,
    time_kind,
    unix_seconds,
)
from streamlearn.files.tables import Table
from streamlearn.files.timestamps import (
    DAY_S,
    as_numbers,
    counted_seconds,
    number_form,
    serial_seconds,
)


@dataclass(frozen=True)
class Clock:
    """How a table tells the time."""

    columns: tuple[str, ...]
    """One, or a date and a time of day."""
    form: str
    """One of "moment", "clock" (a time of day alone), "number" and "serial" (spreadsheet days)."""
    spare: frozenset[str]
    """Every column of times, in use or not. None of them is a sensor."""
    decimal: str = "."
    order: str = "ymd"

    def read(self, chunk: pd.DataFrame) -> Moments:
        column = chunk[self.columns[0]]
        trusted = np.zeros(len(chunk), bool)
        if column.dtype.kind == "m":
            return Moments(column.dt.total_seconds().to_numpy(float, na_value=np.nan), trusted)
        if column.dtype.kind == "M" and len(self.columns) == 1:
            return Moments(unix_seconds(pd.to_datetime(column)), trusted | (column.dt.tz is None))
        if self.form == "serial":
            return Moments(serial_seconds(as_numbers(column, self.decimal)), ~trusted)
        if self.form == "number":
            return Moments(
                counted_seconds(as_numbers(column, self.decimal), self.columns[0]), trusted
            )
        codes, distinct = pd.factorize(self.texts(chunk))
        if self.form == "clock":
            return Moments(_times_of_day(list(distinct), codes), trusted)
        moments = read_moments(pd.Series(distinct), self.order)
        return Moments(moments.seconds[codes], moments.naive[codes])

    def texts(self, chunk: pd.DataFrame) -> "pd.Series[str]":
        date, *clock = (_texts(chunk[name]) for name in self.columns)
        if not clock:
            return date
        joined = date.str.replace(r"[ T]0?0:00(:00)?$", "", regex=True) + " " + clock[0]
        return joined.where(clock[0] != "", "")


def find_clock(table: Table, first: pd.DataFrame, options: FileOptions) -> Clock:
    numeric = set(first.columns[[dtype.kind in "iufb" for dtype in first.dtypes]])
    names = [n for n in first.columns if n not in numeric or time_name(n)]
    kinds = {name: kind for name in names if (kind := _kind(first[name], name))}
    dates = [name for name in kinds if kinds[name] == "date"]
    kinds |= {
        name: "clock" for name in dates if len(dates) > 1 and _is_dotted_clock(first[name], name)
    }
    chosen = _named(options.time_column, first) if options.time_column else table.time_column
    columns = _choose(first, kinds, chosen)
    kind = "moment" if len(columns) == 2 else kinds.get(columns[0], "number")
    clock = Clock(columns, kind, frozenset([*kinds, *columns]), table.decimal or ".")
    if first[columns[0]].dtype.kind in "mM":
        return clock
    if kind == "number":
        return replace(
            clock, form=number_form(as_numbers(first[columns[0]], clock.decimal), columns[0])
        )
    if kind == "clock":
        return clock

    def later_chunks() -> Iterator[pd.DataFrame]:
        yield from islice(table.chunks(columns), 1, None)

    texts = map(clock.texts, chain([first], later_chunks()))
    return replace(clock, form="moment", order=options.date_order or date_order(texts))


def _named(wanted: str, first: pd.DataFrame) -> str:
    names = list(first.columns)
    for name in sorted(names, key=lambda name: name != wanted):
        if plain(name) == plain(wanted):
            return name
    raise InputError(f"--time-column {wanted!r} is none of its columns, which are {listed(names)}.")


def _kind(column: pd.Series, name: str) -> str | None:
    """As `time_kind`, or "number" for numbers under such a name as "time"."""
    if column.dtype.kind in "mM":
        return "moment" if column.dtype.kind == "M" else "clock"
    if column.dtype.kind not in "iufb":
        kinds = Counter(map(time_kind, spread_sample(column)))
        if kinds[None] < kinds.total() / 2:
            return next(kind for kind in ("moment", "date", "clock") if kinds[kind])
    return "number" if time_name(name) and column.notna().any() else None


def _choose(first: pd.DataFrame, kinds: dict[str, str], chosen: str | None) -> tuple[str, ...]:
    def of_kind(kind: str) -> list[str]:
        """Those named as times come first, and the order of the columns never matters."""
        names = [name for name in kinds if kinds[name] == kind]
        return sorted(names, key=lambda name: (not time_name(name), len(plain(name)), name))

    moments, dates, clocks, numbers = map(of_kind, ("moment", "date", "clock", "number"))
    if any(map(time_name, clocks)):
        dates += [name for name in moments if _all_midnight(first[name])]
    moments = [name for name in moments if name not in dates]
    pair = _date_and_clock(list(first.columns), dates, clocks)
    if chosen is not None:
        return pair if chosen in pair else (chosen,)
    if moments and (time_name(moments[0]) or not (pair or numbers)):
        _refuse_rivals(first, moments)
        return (moments[0],)
    if pair:
        return pair
    hours = [name for name in first.columns if plain(name) in ("hour", "hr", "minute")]
    unix = [name for name in numbers if _is_unix(first[name])]
    parts = hours + (numbers if any(map(time_name, dates)) else [])
    if dates and parts and not unix:
        raise InputError(
            f"it has dates in {dates[0]!r} and plain numbers in {parts[0]!r}. Write times of day "
            "as 14:30, or name the one column that holds the time with --time-column."
        )
    for name in chain(unix, numbers, dates, clocks, _unlikely_names(first)):
        return (name,)
    raise InputError(
        f"none of its columns ({listed(list(first.columns))}) holds times. Name one with "
        "--time-column, or pass --static if the rows are independent samples."
    )


def _date_and_clock(names: list[str], dates: list[str], clocks: list[str]) -> tuple[str, ...]:
    """A clock column that is neither named as the time nor beside the date is a duration."""
    for date, clock in product(dates, clocks):
        if time_name(clock) or abs(names.index(date) - names.index(clock)) == 1:
            return date, clock
    return ()


def _refuse_rivals(first: pd.DataFrame, moments: list[str]) -> None:
    """Some historians give each sensor a time column of its own."""
    places = sorted(first.columns.get_indexer(pd.Index(moments)))
    paired = len(places) > 1 and places == list(range(0, 2 * len(places), 2))
    paired &= len(first.columns) >= 2 * len(places)
    unsure = paired or not time_name(moments[0])
    if unsure and any(not first[name].equals(first[moments[0]]) for name in moments[1:]):
        raise InputError(
            f"it has several columns of times ({listed(moments)}). If one holds for the whole "
            "row, name it with --time-column. Otherwise export one row a reading."
        )


def _unlikely_names(first: pd.DataFrame) -> Iterator[str]:
    """Columns that are the time only if their values bear it out: "T" is often a temperature."""
    for name in first.columns:
        numbers = pd.to_numeric(first[name].astype(str), errors="coerce").dropna()
        rising = len(numbers) > 1 and numbers.is_monotonic_increasing
        short = plain(name) in ("t", "ts", "tms") or (name == UNNAMED and numbers.diff().min() != 1)
        hinted = short or name == UNNAMED or re.search("time|stamp|date", plain(name))
        if (short and rising) or (hinted and _is_unix(numbers)):
            yield name


def _is_dotted_clock(column: pd.Series, name: str) -> bool:
    """By itself, 18.10.00 could be a date."""
    named = time_name(name) and not plain(name).startswith("dat")
    return bool(named) and all(re.fullmatch(r"\d\d?\.\d\d\.\d\d", c) for c in spread_sample(column))


def _all_midnight(column: pd.Series) -> bool:
    return not any(spelling(str(cell)).clock_s for cell in column.head(1_000).dropna().unique())


def _is_unix(column: pd.Series) -> bool:
    return bool(pd.to_numeric(column, errors="coerce").median() > 1e8)


def _texts(column: pd.Series) -> "pd.Series[str]":
    if column.dtype.kind == "f":
        column = column.map("{:.15g}".format, na_action="ignore")
    return column.astype("string").fillna("").str.strip()


def _times_of_day(texts: list[str], codes: NDArray[np.intp]) -> NDArray[np.float64]:
    spelt = [spelling(text) for text in texts]
    days = [re.match(r"\d+(?= day)", text.date) for text in spelt]  # As pandas writes durations.
    seconds = np.array([text.clock_s for text in spelt], float)[codes]
    if any(days):
        seconds += DAY_S * np.array([float(day[0]) if day else 0 for day in days])[codes]
    elif (np.abs(np.diff(seconds[np.isfinite(seconds)])) > DAY_S / 2).any():
        raise InputError("its times of day pass midnight, and it has no dates. Add a date column.")
    return seconds

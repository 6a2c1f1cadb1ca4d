"""Times written as numbers: Unix times, time from the start, and a spreadsheet's days."""

import re

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from streamlearn.errors import InputError
from streamlearn.files.cells import SECONDS_IN, read_cell
from streamlearn.files.columns import plain, time_name

DAY_S = 86_400
_SPREADSHEET_1970 = 25_569
"""Spreadsheets count days from the end of 1899."""
_COMPACT = re.compile(
    r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-3])([0-5]\d){1,2})?"
)
_FIRST_TIME, _LAST_TIME = -6e10, 2.5e11
"""Just inside the years 1 to 9999, which Python's dates span."""


def as_numbers(column: pd.Series, decimal: str) -> NDArray[np.float64]:
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, na_value=np.nan)
    codes, texts = pd.factorize(column)
    cells = [read_cell(str(text), decimal) for text in texts]
    scales = [SECONDS_IN.get(cell.unit.strip() or "s", np.nan) for cell in cells]
    numbers = [cell.value if isinstance(cell.value, float) else np.nan for cell in cells]
    return np.append(np.multiply(numbers, scales), np.nan)[codes]


def number_form(numbers: NDArray[np.float64], name: str) -> str:
    """A "moment" such as 20260313, a spreadsheet's "serial" days, or else a plain "number"."""
    values = np.unique(numbers[np.isfinite(numbers)])
    match = time_name(name)
    if not len(values) or (match and match["unit"]):
        return "number"
    if all(_is_compact_date(value) for value in values[:: max(1, len(values) // 50)]):
        return "moment"
    step = np.median(np.diff(values)) if len(values) > 1 else 1
    if values[0] < 10_000 or values[-1] > 80_000:
        return "number"
    steps_s = np.diff(values) * DAY_S
    # Minutes make endless fractions of a day, which come to whole seconds again.
    endless = len(values) > 1 and not np.allclose(values, values.round(4), 0, 1e-7)
    if plain(name).startswith("dat") or (
        endless and np.median(abs(steps_s - steps_s.round())) < 0.02
    ):
        return "serial"
    if step <= 1 and values[0] >= 36_526 and values[-1] <= 54_789:  # The years 2000 to 2049.
        raise InputError(
            f"the time {values[0]:g} could be seconds or a spreadsheet's count of days. "
            f'Rename the column {name!r} to "time (s)" or to "date".'
        )
    return "number"


def _is_compact_date(number: float) -> bool:
    return bool(_COMPACT.fullmatch(f"{number:.15g}"))


def per_second(unix_times: ArrayLike) -> NDArray[np.float64]:
    """The size of a Unix time shows whether it is in s, ms, µs or ns."""
    size = np.abs(unix_times)
    return np.select([size >= 1e17, size >= 1e14, size >= 1e11], [1e9, 1e6, 1e3], 1.0)


def counted_seconds(numbers: NDArray[np.float64], name: str) -> NDArray[np.float64]:
    match = time_name(name)
    unit = "ms" if plain(name) in ("millis", "tms") else match and match["unit"]
    unit_s = SECONDS_IN[unit or "s"]
    # Dividing by 1000 is exact where multiplying by 0.001 is not.
    seconds = numbers / round(1 / unit_s) if unit_s < 1 else numbers * unit_s / per_second(numbers)
    return _possible(seconds)


def serial_seconds(days: NDArray[np.float64]) -> NDArray[np.float64]:
    """Days written to a few decimals miss the whole second by a little."""
    seconds = _possible((days - _SPREADSHEET_1970) * DAY_S)
    return np.where(np.abs(seconds - seconds.round()) < 0.05, seconds.round(), seconds.round(3))


def _possible(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.where((seconds > _FIRST_TIME) & (seconds < _LAST_TIME), seconds, np.nan)

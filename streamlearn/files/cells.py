"""Text cells to values: decimal commas, grouped digits, units and the ways to write "nothing"."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from streamlearn.errors import InputError
from streamlearn.files.columns import tidy
from streamlearn.readings import Value
from streamlearn.values import parse_value

BLANKS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "\\N", "-", "--", "---", "?")
"""Cells that hold no reading."""

_UNAVAILABLE = {"unavailable", "unknown"}
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NV|[A-Z/0]+[!?]|#+)")
_QUANTITY = re.compile(
    r"(?P<sign>[-+(]?)(?P<currency>[$€£¥]?) ?(?P<digits>[.,]?\d(?:[\d.,' ]{0,40}\d)?)"
    r"(?P<exponent>[eE][-+]?\d+)?(?P<after>[-)]?)"
    r"(?P<unit> ?(?:[^\W\d_]|[%°$€£¥]){1,8}[23]?(?:[/·][^\W\d_]{1,4}[23]?)?)?"
)
_DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ]\d{3})+)(\.\d+)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?"),
}
_PREFIXES = {"": 1, "n": 1e-9, "μ": 1e-6, "u": 1e-6, "m": 1e-3, "c": 1e-2, "h": 1e2, "k": 1e3}
_PREFIXES |= {"K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30}
_COUNTS = {"": 1.0, "k": 1e3, "K": 1e3, "Mil": 1e6, "Bil": 1e9}
SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1.0, "sec": 1.0, "second": 1.0}
SECONDS_IN |= {"min": 60, "minute": 60, "h": 3_600, "hour": 3_600, "d": 86_400, "day": 86_400}


class Cell(NamedTuple):
    """What a text holds. None is no reading, and NaN says that the sensor is unavailable."""

    text: str
    value: Value | None
    unit: str = ""
    """With the space before it, if there is one."""


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark used by most of the numbers that can be read in only one way, if any is."""
    votes: Counter[str] = Counter()
    for text in texts:
        if ("." in text or "," in text) and (match := _quantity(text)):
            marks = _possible_marks(match)
            votes.update(marks if len(marks) == 1 else ())
    return max(sorted(votes, reverse=True), key=votes.__getitem__, default=None)


def read_cell(text: str, mark: str | None) -> Cell:
    """`mark` is the file's decimal mark, which decides such numbers as 1,234."""
    text = tidy(text)
    if text.lower() in _UNAVAILABLE:
        return Cell(text, math.nan)
    if text in BLANKS or _SPREADSHEET_ERROR.fullmatch(text):
        return Cell(text, None)
    match = _quantity(text)
    marks = _possible_marks(match) if match else []
    if not match or not marks or (mark == "." and text.count(".") > 1):  # An IP address, say.
        return Cell(text, parse_value(text))
    numbers = {own: _number(match, own) for own in marks}
    if mark is None and len(set(numbers.values())) > 1:
        raise InputError(
            f"{text!r} could be {numbers['.']:g} or {numbers[',']:g}, and no other number "
            "settles it. Pass --decimal point or --decimal comma."
        )
    number = numbers[mark if mark in numbers else marks[0]]
    return Cell(text, number, match["unit"] or "") if math.isfinite(number) else Cell(text, None)


def in_one_unit(cells: Sequence[Cell]) -> list[Value | None]:
    """The values of one sensor's distinct cells. Dashboards write 950 W and then 1.2 kW."""
    words = {cell.value.lower() for cell in cells if isinstance(cell.value, str)}
    # "None" is a state only among other words, such as low and high.
    if words == {"none"} or any(type(c.value) is float and c.value == c.value for c in cells):
        cells = [Cell(c.text, None) if c.text.lower() == "none" else c for c in cells]
    if not any(cell.unit for cell in cells):
        return [cell.value for cell in cells]
    numbers = [
        (c.value, c.unit) for c in cells if isinstance(c.value, float) and c.value == c.value
    ]
    scales = _scales({unit.strip() for _, unit in numbers})
    among_words = words - {"none"}
    spaced = any(unit.startswith(" ") for _, unit in numbers)
    if all(n.is_integer() for n, _ in numbers) and (not scales or (among_words and not spaced)):
        return [cell.text if cell.unit else cell.value for cell in cells]  # Labels: 1A, 2B, 4G.
    if not scales:
        units = ", ".join(sorted({unit.strip() for _, unit in numbers} - {""})[:5])
        raise InputError(f"its values are in different units ({units}). Export it in one unit.")
    return [
        cell.value * scales.get(cell.unit.strip(), 1)
        if isinstance(cell.value, float)
        else cell.value
        for cell in cells
    ]


def _quantity(text: str) -> re.Match[str] | None:
    plain = unicodedata.normalize("NFKC", text).replace("\u2212", "-").replace("\u2019", "'")
    return _QUANTITY.fullmatch(plain.strip())


def _possible_marks(match: re.Match[str]) -> list[str]:
    return [mark for mark, digits in _DIGITS.items() if digits.fullmatch(match["digits"])]


def _number(match: re.Match[str], mark: str) -> float:
    digits = re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".")
    negative = match["sign"] in ("-", "(") or match["after"] == "-"
    return float("-" * negative + digits + (match["exponent"] or ""))


def _scales(units: set[str]) -> dict[str, float]:
    """What each unit is in a common one. Empty if they have none."""
    if len(units) > 1 and units <= _COUNTS.keys():
        return _COUNTS
    units = units - {""}
    if len(units) == 1:
        return dict.fromkeys(units, 1.0)
    durations = {unit: SECONDS_IN.get(unit, SECONDS_IN.get(unit[:-1], 0)) for unit in units}
    shortest = min(sorted(units), key=len)
    for base in shortest, shortest[1:], shortest[2:]:
        scales = {prefix + base: scale for prefix, scale in _PREFIXES.items()}
        if base and units <= scales.keys():
            return scales
    return durations if all(durations.values()) else {}

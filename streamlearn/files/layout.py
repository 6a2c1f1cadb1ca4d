"""Finds the table in a text file: its separator, its header and its first row of data."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise

from streamlearn.errors import InputError
from streamlearn.files.columns import distinct_names, time_name
from streamlearn.files.dates import time_kind

_SEPARATORS = "\t;,| "
_NUMBER = re.compile(r"[-+\u2212]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_LINES_TO_LOOK_AT = 300


@dataclass(frozen=True)
class Layout:
    separator: str
    """A space stands for any run of white space."""
    names: list[str]
    first_line: int
    """How many lines come before the data."""
    sample: list[list[str]]
    """The first rows of data."""


@dataclass(frozen=True)
class _Row:
    cells: list[str]
    end_line: int
    quoted: bool

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def find_layout(head: list[str]) -> Layout:
    """Tries each separator. The best gives the header and the most rows the same width."""
    layouts = [_layout(head[:_LINES_TO_LOOK_AT], separator) for separator in _SEPARATORS]
    found = [layout for layout in layouts if layout]
    if not found:
        raise InputError(
            "no header was found. A table needs a row of two or more column names, such as "
            "time,pump/current, separated by commas, semicolons or tabs."
        )
    best = max(found, key=_fit)
    if not best.sample:
        raise InputError("there are no rows below the header. Export a period that has data.")
    return best


def _fit(layout: Layout) -> tuple[bool, bool, bool]:
    width = len(layout.names)
    fitting = sum(len(row) == width or _width(row) == width for row in layout.sample)
    named = any(map(time_name, layout.names))
    return layout.separator != " ", fitting > len(layout.sample) / 2, named


def _layout(lines: list[str], separator: str) -> Layout | None:
    rows = _rows(lines, separator)
    late = rows[len(rows) // 2 :]
    if not late or sum(len(row.cells) > 1 for row in late) < len(late) / 2:
        return None
    lead = _lead_column(rows)
    above, data = _split(rows, lead)
    if not above:
        return None
    names = _names(above, max((len(row.cells) for row in data), default=0))
    if len(names) < 2:
        return None
    longer = sum(_width(row.cells) == len(names) + 1 for row in data) > len(data) / 2
    if longer and lead is not None and (data[0].quoted or not _is_number(data[0].cell(lead))):
        dated_first = lead == 0 and not _is_number(data[0].cell(0))
        names = names if dated_first else ["", *names]  # R writes no name over its row labels.
    if lead is None and separator == " ":
        return None
    return Layout(separator, distinct_names(names), above[-1].end_line, [r.cells for r in data])


def _rows(lines: list[str], separator: str) -> list[_Row]:
    """Those that hold anything."""
    cleaned = (line.strip() if separator == " " else line for line in lines)
    reader = csv.reader(cleaned, delimiter=separator, skipinitialspace=True)
    try:
        rows = [
            _Row([c.strip() for c in cells], reader.line_num, lines[reader.line_num - 1][0] == '"')
            for cells in reader
        ]
    except csv.Error:
        return []
    return [row for row in rows if row.filled]


def _width(cells: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell), default=0)


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _lead_column(rows: list[_Row]) -> int | None:
    """The column that best tells data from the rest: one of times, or else one of numbers."""
    late = rows[max(1, len(rows) - 9) :]
    for is_datum in time_kind, _is_number:
        found = Counter(i for row in late for i, cell in enumerate(row.cells) if is_datum(cell))
        for column, count in sorted(found.items(), key=lambda pair: (-pair[1], pair[0])):
            if count >= len(late) / 3:
                return column
    return None


def _split(rows: list[_Row], lead: int | None) -> tuple[list[_Row], list[_Row]]:
    """The rows that could be the header, and the data below them."""
    widest = min(
        max(row.filled for row in rows), max(len(row.cells) for row in rows[len(rows) // 2 :])
    )
    if lead is None:
        header = next(i for i, row in enumerate(rows) if row.filled >= widest - (widest > 2))
        return [rows[header]], rows[header + 1 :]
    datum = [_is_number(row.cell(lead)) or bool(time_kind(row.cell(lead))) for row in rows]
    heading = [
        not d and row.filled >= max(1, widest / 2) for d, row in zip(datum, rows, strict=True)
    ]
    starts = [i for i in range(len(rows)) if datum[i] and any(heading[:i])]
    # Details of the export, such as "Serial number,1234", can look like data above the header.
    timed = next((i for i, row in enumerate(rows) if heading[i] and _names_time(row)), -1)
    start = next((i for i in starts if i > timed), starts[0] if starts else 0)
    top = max((i + 1 for i in range(start) if datum[i]), default=0)
    above = rows[top:start]
    while len(above) > 1 and _is_data(above[-1], above[:-1]):
        start, above = start - 1, above[:-1]
    return above, rows[start:]


def _is_data(row: _Row, above: list[_Row]) -> bool:
    """For a row with nothing in the lead column."""
    return any(map(_is_number, row.cells)) and any(r.filled >= max(2, row.filled) for r in above)


def _names_time(row: _Row) -> bool:
    return any(map(time_name, row.cells)) and not any(map(time_kind, row.cells))


def _names(above: list[_Row], width: int) -> list[str]:
    """Of the rows above the data, the header is fuller than a title and comes before the units."""
    widest = min(width, max(row.filled for row in above))
    full = [row for row in above if row.filled >= widest - (widest > 2)]
    header = max(
        full, key=lambda row: (_names_time(row), row.cells[0][:1] != "#", len({*row.cells} - {""}))
    )
    names = [header.cells[0].lstrip("# "), *header.cells[1:]]
    index = above.index(header)
    # Repeated names are told apart by a second row: processes above, sensors below.
    for upper, lower in pairwise(above[max(index - 1, 0) : index + 2]):
        repeats = _repeats(upper) or (lower is header and _repeats(lower))
        if repeats and len(upper.cells) == len(lower.cells) and lower.filled >= widest - 1:
            groups: Iterable[str] = accumulate(upper.cells, lambda left, own: own or left)
            pairs = zip(groups, lower.cells, strict=True)
            return [b if time_name(b) else "/".join(filter(None, (a, b))) for a, b in pairs]
    return names


def _repeats(row: _Row) -> bool:
    return len({*row.cells} - {""}) < row.filled

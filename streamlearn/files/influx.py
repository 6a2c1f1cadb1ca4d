"""InfluxDB's annotated CSV: several tables in a file, each with a header of its own."""

import csv
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice, product

import pandas as pd

from streamlearn.errors import InputError
from streamlearn.files.opening import TextFile
from streamlearn.files.tables import CHUNK_CELLS, Table

_BOOKKEEPING = {"", "result", "table", "_start", "_stop", "_time", "_field", "_value"}

_Reading = tuple[str, str, str, str]


def influx_separator(head: list[str]) -> str | None:
    """None if these are not the first lines of InfluxDB's output."""
    for line, separator in product(head[:20], ",;\t"):
        if _is_header([cell.strip('"\n ') for cell in line.split(separator)]):
            return separator
    return None


def influx_table(file: TextFile, separator: str) -> Table:
    """A long table. A process is a series: its measurement, then its tags' values."""

    def chunks(_: Collection[str]) -> Iterator[pd.DataFrame]:
        with file.open() as (text, report):
            readings = _readings(csv.reader(text, delimiter=separator, skipinitialspace=True))
            while rows := list(islice(readings, CHUNK_CELLS // 4)):
                chunk = pd.DataFrame(rows, columns=["time", "process", "sensor", "value"])
                with suppress(ValueError):  # Words and booleans stay text.
                    chunk["value"] = [float(row[3]) for row in rows]
                report()
                yield chunk

    return Table(chunks, ".")


def _is_header(row: list[str]) -> bool:
    return "_time" in row and ("_field" in row or "_measurement" in row or "table" in row)


def _readings(rows: Iterable[list[str]]) -> Iterator[_Reading]:
    header: list[str] = []
    grouped: list[str] = []
    for row in ([*map(str.strip, cells)] for cells in rows):
        if len(row) < 2 or not any(row) or row[0].startswith("#"):
            grouped = row if row[:1] == ["#group"] else grouped
        elif _is_header(row):
            header, time = row, row.index("_time")
            field = row.index("_field") if "_field" in row and "_value" in row else None
            series, values = _roles(header, grouped)
        elif header and len(row) != len(header):
            raise InputError(
                f"the row {','.join(row)[:80]!r} does not fit its header. Export it again."
            )
        elif header:
            process = "/".join(filter(None, map(row.__getitem__, series)))
            for column, sensor in values:
                if row[column]:
                    yield row[time], process, sensor if field is None else row[field], row[column]


def _roles(header: list[str], grouped: list[str]) -> tuple[list[int], list[tuple[int, str]]]:
    """The columns that name the series, and those that hold values, each with its sensor."""
    others = [column for column, name in enumerate(header) if name not in _BOOKKEEPING]
    others.sort(key=lambda column: (header[column] != "_measurement", header[column]))
    if "_value" in header:
        return others, [(header.index("_value"), "value")]
    # After a pivot each field is a column, and only the group key tells the tags from them.
    series = [c for c in others if header[c] == "_measurement" or grouped[c : c + 1] == ["true"]]
    return series, [(column, header[column]) for column in others if column not in series]

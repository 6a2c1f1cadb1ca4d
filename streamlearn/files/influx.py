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
            lines = csv.reader(text, delimiter=separator, skipinitialspace=True)
            readings = _readings([cell.strip() for cell in line] for line in lines)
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
    for row in rows:
        if len(row) < 2 or not any(row) or row[0].startswith("#"):
            grouped = row if row[:1] == ["#group"] else grouped
        elif _is_header(row):
            header, time = row, row.index("_time")
            series, fields = _roles(header, grouped)
        elif header and len(row) != len(header):
            raise InputError(
                f"the row {','.join(row)[:80]!r} does not fit its header. Export it again."
            )
        elif header:
            process = "/".join(row[column] for column in series if row[column])
            for column in fields:
                is_long = header[column] == "_value"
                sensor = header[column] if not is_long else "value"
                if is_long and "_field" in header:
                    sensor = row[header.index("_field")]
                if row[column]:
                    yield row[time], process, sensor, row[column]


def _roles(header: list[str], grouped: list[str]) -> tuple[list[int], list[int]]:
    """The columns that name the series, and those that hold values."""
    others = [column for column, name in enumerate(header) if name not in _BOOKKEEPING]
    others.sort(key=lambda column: (header[column] != "_measurement", header[column]))
    if "_value" in header:
        return others, [header.index("_value")]
    # After a pivot each field is a column, and only the group key tells the tags from them.
    series = [c for c in others if header[c] == "_measurement" or grouped[c : c + 1] == ["true"]]
    return series, [column for column in others if column not in series]

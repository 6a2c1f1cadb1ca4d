"""A workbook's sheet as CSV text, so that its table is found as in any other file."""

import csv
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from streamlearn.errors import InputError, require_extra
from streamlearn.files.columns import listed
from streamlearn.files.opening import TextFile

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


class Worksheet(TextFile):
    def __init__(self, path: Path, sheet: str | None) -> None:
        self.path = path
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(_spelt, _rows(path, sheet)))
        self._text = text.getvalue()

    @contextmanager
    def open(self, errors: str = "strict") -> Iterator[tuple[IO[str], Callable[[], None]]]:
        yield io.StringIO(self._text), lambda: None


def _rows(path: Path, wanted: str | None) -> Iterator[list[object]]:
    require_extra("excel", "python_calamine", "A workbook")
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            chosen = (name for name in names if wanted in (None, name))
            sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in chosen)
            filled = [sheet for sheet in sheets if sheet.height]
    except CalamineError as error:
        raise InputError(f"it cannot be read as a workbook ({error}). Save it again.") from None
    tables = [sheet for sheet in filled if min(sheet.width, sheet.height) > 1] or filled
    if len(tables) > 1 or wanted not in (None, *names):
        raise InputError(f"its sheets are {listed(names)}. Name one with --sheet.")
    for sheet in tables:
        yield from map(list, sheet.iter_rows())


def _spelt(row: list[object]) -> list[object]:
    """Every number is stored as a float, but the device 7 is not called 7.0."""
    return [int(cell) if type(cell) is float and cell.is_integer() else cell for cell in row]

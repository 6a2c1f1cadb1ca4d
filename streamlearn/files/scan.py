"""The first pass over a table: its cells become sorted runs of readings.

What a text cell means can depend on cells far below it (is 1,234 a thousand?), so here it only
gets a number that stands for it, in the place of a word.
"""

import logging
from dataclasses import dataclass, field
from datetime import tzinfo
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from streamlearn.batch import NUMBER
from streamlearn.config.files import FileOptions
from streamlearn.errors import InputError
from streamlearn.files.cells import Cell, read_cell
from streamlearn.files.shapes import Label, Shape, find_shape
from streamlearn.files.sheet import Sheet
from streamlearn.files.spool import Run, Spool
from streamlearn.files.tables import Table
from streamlearn.files.times import Clock, find_clock
from streamlearn.files.zones import WallClock

_FEW_ROWS = 5
_SPARSE = 1 / 3
"""With fewer of its cells filled, a chunk is smaller as one reading a row."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scan:
    """In its runs, `sensor` indexes `labels` and `word` indexes `cells`."""

    origin: str
    runs: list[Run]
    labels: list[Label]
    cells: list[tuple[int, Cell]]
    """Each with the sensor that it belongs to."""
    naive: bool
    """Whether any time has no zone and was taken to be UTC."""
    zoned: bool


def scan_table(
    table: Table, origin: str, options: FileOptions, zone: tzinfo | None, spool: Spool
) -> Scan:
    chunks = table.chunks(())
    first = next(chunks, None)
    if first is None or first.empty:
        raise InputError("it has no rows. Export a period that has data.")
    clock = find_clock(table, first, options)
    shape = find_shape(first, clock.read(first).seconds, clock.spare)
    # Keys are read as text, or the device 007 would be 7 in one chunk and 007 in the next.
    again = shape.keys and table.guesses_types
    chunks = table.chunks(shape.keys) if again else chain([first], chunks)

    wall, index, untimed, runs = WallClock(zone), _Index(shape), _Untimed(clock), []
    for chunk in map(shape.without_empty_rows, chunks):
        times, later_s = wall.convert(clock.read(chunk))
        untimed.count(chunk, times)
        if (repeated := later_s > 0).any():
            twice = index.sheet(chunk[repeated], times[repeated])
            wall.hold_repeated(twice.readings(), later_s.max())
        if sheet := index.sheet(chunk, np.where(repeated, np.nan, times)):
            runs.append(Run.write(spool, sheet))
    untimed.report(origin)
    if held := wall.finish(origin):
        runs.append(Run.write(spool, Sheet.of(held)))
    return Scan(origin, runs, list(index.labels), index.cells(table), wall.naive, wall.zoned)


@dataclass
class _Index:
    """Numbers a table's sensors, and each sensor's distinct texts."""

    shape: Shape
    labels: dict[Label, int] = field(default_factory=dict)
    texts: dict[tuple[int, str], int] = field(default_factory=dict)

    def sheet(self, chunk: pd.DataFrame, times: NDArray[np.float64]) -> Sheet:
        """Without the rows that have no time."""
        if not (timed := np.isfinite(times)).all():
            chunk, times = chunk[timed], times[timed]
        group, labels = self.shape.labels(chunk)
        cells, bad = chunk[self.shape.values], self.shape.bad_rows(chunk)
        filled = cells.notna().to_numpy() | bad[:, None]
        sensors = self._sensors(labels, _any_by_group(filled, group, len(labels)))
        numeric = np.array([dtype.kind in "iuf" for dtype in cells.dtypes])
        worded = np.flatnonzero(~numeric)
        word = np.empty((len(cells), len(worded)), np.int32)
        for at, place in enumerate(worded.tolist()):
            word[:, at] = self._texts(cells.iloc[:, place], sensors[group, place])
        numbers = cells.loc[:, numeric].reindex(columns=cells.columns) if worded.size else cells
        number = numbers.to_numpy(float, na_value=np.nan)
        sheet = Sheet(sensors, worded, times, group, bad, number, word)
        sparse = np.count_nonzero(filled) < _SPARSE * filled.size or not (sensors >= 0).any()
        return Sheet.of(sheet.readings()) if sparse else sheet

    def cells(self, table: Table) -> list[tuple[int, Cell]]:
        mark = table.mark_given({text for _, text in self.texts})
        return [(sensor, read_cell(text, mark)) for sensor, text in self.texts]

    def _sensors(self, labels: list[list[Label]], heard: NDArray[np.bool_]) -> NDArray[np.int32]:
        """-1 for a label with no name or no values."""
        sensors = np.full(heard.shape, -1, np.int32)
        for group, place in np.argwhere(heard).tolist():
            if (label := labels[group][place]).name:
                sensors[group, place] = self.labels.setdefault(label, len(self.labels))
        return sensors

    def _texts(self, column: pd.Series, sensor: NDArray[np.int32]) -> NDArray[np.int32]:
        if column.dtype == object:  # As text, because True and 1 are equal and a list has no hash.
            column = column.astype(str).where(column.notna())
        codes, texts = pd.factorize(column)
        spelt, present = [str(text) for text in texts.tolist()], (codes >= 0) & (sensor >= 0)
        pair, pairs = pd.factorize(sensor[present].astype(np.int64) * len(spelt) + codes[present])
        keys = ((p // len(spelt), spelt[p % len(spelt)]) for p in pairs.tolist())
        numbered = np.array([self.texts.setdefault(key, len(self.texts)) for key in keys], np.int32)
        word = np.full(len(column), NUMBER, np.int32)
        word[present] = numbered[pair]
        return word


def _any_by_group(
    flags: NDArray[np.bool_], group: NDArray[np.intp], groups: int
) -> NDArray[np.bool_]:
    if groups == 1:
        return np.atleast_2d(flags.any(axis=0))
    return pd.DataFrame(flags).groupby(group).any().to_numpy()


@dataclass
class _Untimed:
    """Counts the rows that have values and no readable time. A few are totals or footnotes."""

    clock: Clock
    timed: int = 0
    untimed: int = 0
    example: str = ""

    def count(self, chunk: pd.DataFrame, times: NDArray[np.float64]) -> None:
        self.timed += int(np.isfinite(times).sum())
        if np.isnan(times).any():
            texts = self.clock.texts(chunk[np.isnan(times)])
            texts = texts[texts != " ".join(self.clock.columns)]  # The header, come again.
            self.untimed += len(texts)
            self.example = self.example or next(iter(texts[texts != ""]), "")

    def report(self, origin: str) -> None:
        such = f", such as {self.example[:60]!r}" if self.example else ""
        fault = f"there is no readable time in {self.untimed:,} of its rows{such}"
        if self.untimed > min(self.timed, max(_FEW_ROWS, self.timed / 100)):
            raise InputError(
                f"{fault}. Write times as 2026-01-31 14:30:00, or check --time-column (now "
                f"{self.clock.columns[0]!r}) and --date-order."
            )
        if self.untimed:
            _log.warning("%s: %s. Such rows are left out.", origin, fault)

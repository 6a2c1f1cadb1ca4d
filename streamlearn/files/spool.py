"""Sorts more readings than fit in memory: sorted runs go to a temporary file, and are merged."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from streamlearn.batch import Batch
from streamlearn.files.sheet import BY_ROW, Sheet

MEMORY_BYTES = 100_000_000
PIECE_READINGS = 65_536
STRIDE = 256


@dataclass(frozen=True)
class _Filed:
    """An array in a file."""

    file: IO[bytes]
    offset: int
    dtype: np.dtype[Any]
    row_shape: tuple[int, ...]

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        array = np.empty((rows.stop - rows.start, *self.row_shape), self.dtype)
        self.file.seek(self.offset + rows.start * math.prod(self.row_shape) * array.itemsize)
        self.file.readinto(array.reshape(-1).data)  # type: ignore[attr-defined]
        return array


class Spool(ExitStack):
    """Keeps arrays as they are up to `MEMORY_BYTES`, and later ones in a file.

    A frame is `in_memory` already, and most of its arrays are only views of it.
    """

    def __init__(self, in_memory: bool = False) -> None:
        super().__init__()
        self._room_bytes = math.inf if in_memory else MEMORY_BYTES

    def keep(self, array: NDArray[Any]) -> NDArray[Any] | _Filed:
        self._room_bytes -= array.nbytes
        if self._room_bytes >= 0:
            return array
        filed = _Filed(self._file, self._file.seek(0, 2), array.dtype, array.shape[1:])
        self._file.write(array.ravel().data)
        return filed

    @cached_property
    def _file(self) -> IO[bytes]:
        return self.enter_context(TemporaryFile())


def joined(batches: Sequence[Batch]) -> Batch:
    """Of batches that share their names and words."""
    if len(batches) == 1:
        return batches[0]
    fields: dict[str, Any] = {
        name: np.concatenate([getattr(batch, name) for batch in batches])
        for name in ("sensor", "time", "number", "word")
    }
    return replace(batches[0], **fields)


@dataclass(frozen=True)
class Run:
    """A sheet in time order, in a spool. Only the time of every `STRIDE`th cell stays at hand."""

    sensors: NDArray[np.int32]
    worded: NDArray[np.intp]
    rows: dict[str, NDArray[Any] | _Filed]
    height: int
    marks: NDArray[np.float64]
    last: float

    @classmethod
    def write(cls, spool: Spool, sheet: Sheet) -> "Run":
        if (sheet.time[1:] < sheet.time[:-1]).any():
            sheet = sheet[np.argsort(sheet.time, kind="stable")]
        rows = {name: spool.keep(getattr(sheet, name)) for name in BY_ROW}
        marks = sheet.time[np.arange(0, sheet.number.size, STRIDE) // sheet.number.shape[1]]
        return cls(sheet.sensors, sheet.worded, rows, len(sheet), marks, sheet.time[-1])

    def overlaps(self, start: float, end: float) -> bool:
        return bool(self.marks[0] < end and start <= self.last)

    def between(self, start: float, end: float) -> Batch:
        """From `start` up to but not including `end`."""
        marks = np.searchsorted(self.marks, [start, end]) - [1, 0]
        near = slice(*np.clip(marks * STRIDE // self.sensors.shape[1], 0, self.height))
        arrays = {name: array[near] for name, array in self.rows.items()}
        sheet = Sheet(self.sensors, self.worded, **arrays)
        return sheet[slice(*np.searchsorted(sheet.time, [start, end]))].readings()


def cuts(runs: Sequence[Run]) -> list[float]:
    """Times that divide all the runs' readings into pieces of about `PIECE_READINGS`."""
    marks = np.sort(np.concatenate([run.marks for run in runs]))
    return [*np.unique(marks[:: max(1, PIECE_READINGS // STRIDE)]).tolist(), np.inf]

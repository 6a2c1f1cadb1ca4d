"""Sorts more readings than fit in memory: sorted runs go to a temporary file, and are merged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from streamlearn.batch import Batch

MEMORY_BYTES = 100_000_000
PIECE_READINGS = 65_536
STRIDE = 256
_FIELDS = {"sensor": np.int32, "time": np.float64, "number": np.float64, "word": np.int32}


def open_spool() -> IO[bytes]:
    return SpooledTemporaryFile(MEMORY_BYTES)


def joined(batches: Sequence[Batch]) -> Batch:
    """Of batches that share their names and words."""
    if len(batches) == 1:
        return batches[0]
    fields: dict[str, Any] = {
        name: np.concatenate([getattr(b, name) for b in batches]) for name in _FIELDS
    }
    return replace(batches[0], **fields)


@dataclass(frozen=True)
class Run:
    """Readings in time order, in a spool. Only every `STRIDE`th time stays in memory."""

    spool: IO[bytes]
    offsets: dict[str, int]
    size: int
    marks: NDArray[np.float64]
    last: float

    @classmethod
    def write(cls, spool: IO[bytes], readings: Batch) -> "Run":
        if (readings.time[1:] < readings.time[:-1]).any():
            readings = readings[np.argsort(readings.time, kind="stable")]
        offsets = {}
        for name, dtype in _FIELDS.items():
            offsets[name] = spool.seek(0, 2)
            spool.write(np.ascontiguousarray(getattr(readings, name), dtype).data)
        marks = readings.time[::STRIDE].copy()
        return cls(spool, offsets, len(readings), marks, readings.time[-1])

    def overlaps(self, start: float, end: float) -> bool:
        return bool(self.marks[0] < end and start <= self.last)

    def between(self, start: float, end: float) -> Batch:
        """From `start` up to but not including `end`."""
        low, high = np.searchsorted(self.marks, [start, end]) * STRIDE
        low, high = max(0, low - STRIDE), min(high, self.size)
        readings = Batch([], [], **{name: self._read(name, low, high) for name in _FIELDS})
        return readings[slice(*np.searchsorted(readings.time, [start, end]))]

    def _read(self, field: str, low: int, high: int) -> NDArray[Any]:
        dtype = np.dtype(_FIELDS[field])
        self.spool.seek(self.offsets[field] + low * dtype.itemsize)
        return np.frombuffer(self.spool.read((high - low) * dtype.itemsize), dtype)


def cuts(runs: Sequence[Run]) -> list[float]:
    """Times that divide all the runs' readings into pieces of about `PIECE_READINGS`."""
    marks = np.sort(np.concatenate([run.marks for run in runs]))
    return [*np.unique(marks[:: max(1, PIECE_READINGS // STRIDE)]).tolist(), np.inf]

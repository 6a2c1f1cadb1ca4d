"""A process's latest steps, kept so that its model can be fitted afresh."""

import math
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from streamlearn.config.inputs import SensorKind
from streamlearn.errors import InputError
from streamlearn.history import Column, Window
from streamlearn.hmm.sensors import HUGE, Floats
from streamlearn.readings import Value

if TYPE_CHECKING:
    import pandas as pd

BLOCK = 32
"""Steps are added at most this many at a time."""
CAPACITY = 64 * BLOCK
_MOST_WORDS = 4_096
_ALLOWED = "a sensor gives numbers, booleans or words"


class Recent:
    """Rings of raw values (steps, sensors) and of run starts. Step `n` is at `n % CAPACITY`."""

    def __init__(self) -> None:
        self.raw = np.empty((CAPACITY, 0))
        self.starts = np.zeros(CAPACITY, np.bool_)
        self.steps = 0
        self.sensors: dict[Hashable, int] = {}
        self._kinds: list[SensorKind] = []
        self._words: list[dict[str, int]] = []
        self._strays: list[int] = []

    def row(self, x: Mapping[Hashable, Value | None]) -> list[float]:
        """One step's readings as a row of `raw`."""
        if not x.keys() <= self.sensors.keys():
            for name in sorted(x, key=str):
                self._index(name, "auto")
        row = [np.nan] * len(self.sensors)
        for name, value in x.items():
            sensor = self.sensors[name]
            if isinstance(value, str):
                row[sensor] = self._read(sensor, value)
            elif -HUGE < (number := value if type(value) is float else _number(name, value)) < HUGE:
                unusual = self._words[sensor] or self._strays[sensor]
                row[sensor] = self._read(sensor, number) if unusual else number
        return row

    def rows(self, window: Window) -> Floats:
        """A window as rows of `raw`."""
        sensors = [self._index(column.sensor, column.kind) for column in window]
        rows = np.full((len(window[0].values) if window else 0, len(self.sensors)), np.nan)
        for sensor, column in zip(sensors, window, strict=True):
            seen = np.abs(column.values) < HUGE
            values = column.values[seen]
            if column.words:
                rows[seen, sensor] = [self._read(sensor, column.words[int(v)]) for v in values]
            elif self._words[sensor] or self._strays[sensor]:
                rows[seen, sensor] = [self._read(sensor, value) for value in values]
            else:
                rows[seen, sensor] = values
        return rows

    def append(self, rows: Floats | list[list[float]], start: bool) -> None:
        """Add rows that lie within one block."""
        slot = self.steps % CAPACITY
        if not slot % BLOCK:
            self.starts[slot : slot + BLOCK] = False
        self.raw[slot : slot + len(rows)] = rows
        self.starts[slot] = start
        self.steps += len(rows)

    @property
    def silent(self) -> bool:
        """Whether the latest step had no reading."""
        return all(map(math.isnan, self.raw[(self.steps - 1) % CAPACITY].tolist()))

    def values(self, sensor: int, first: int, last: int) -> list[float]:
        """One sensor's values from step `first` to `last`, within one block."""
        slot = first % CAPACITY
        values: list[float] = self.raw[slot : slot + last - first, sensor].tolist()
        return values

    def enough(self, until: int) -> bool:
        """Whether there are readings enough to fit a model to."""
        return bool(np.count_nonzero(~np.isnan(self.raw[:until]).all(axis=1)) >= BLOCK // 2)

    def window(self, until: int) -> tuple[Window, NDArray[np.bool_]]:
        """The steps before `until` that are still held, and their run starts."""
        slots = np.arange(max(0, until - CAPACITY + BLOCK), until) % CAPACITY
        window = tuple(
            Column(str(name), self.raw[slots, s], tuple(self._words[s]), kind=self._kinds[s])
            for name, s in self.sensors.items()
        )
        return window, self.starts[slots]

    def snapshot(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "raw": self.raw[: self.steps].copy(),
            "starts": np.flatnonzero(self.starts),
            "sensors": list(self.sensors),
            "strays": list(self._strays),
            "kinds": list(self._kinds),
            "words": [list(words) for words in self._words],
        }

    def restore(self, saved: dict[str, Any]) -> None:
        for name, kind in zip(saved["sensors"], saved["kinds"], strict=True):
            self._index(name, kind)
        self._words = [{word: code for code, word in enumerate(words)} for words in saved["words"]]
        self.steps, self._strays = saved["steps"], list(saved["strays"])
        self.raw[: self.steps], self.starts[saved["starts"]] = saved["raw"], True

    def _read(self, sensor: int, value: float | str) -> float:
        """A word among numbers, or the reverse, is missing until a run of them shows a change."""
        words = self._words[sensor]
        if isinstance(value, str) != bool(words):
            self._strays[sensor] += 1
            if self._strays[sensor] < BLOCK:
                return np.nan
            self.raw[:, sensor] = np.nan
            words.clear()
        self._strays[sensor] = 0
        if not isinstance(value, str):
            return value
        if len(words) < _MOST_WORDS:
            words.setdefault(value, len(words))
        return words.get(value, len(words) - 1)

    def _index(self, name: Hashable, kind: SensorKind) -> int:
        if name not in self.sensors:
            self.sensors[name] = len(self.sensors)
            self.raw = np.column_stack([self.raw, np.full(CAPACITY, np.nan)])
            self._kinds.append(kind)
            self._words.append({})
            self._strays.append(BLOCK)  # So that its first reading settles what it speaks in.
        return self.sensors[name]


def _number(name: Hashable, value: Any) -> float:
    try:
        return np.nan if value is None else float(value)
    except OverflowError:
        return np.nan
    except (TypeError, ValueError):
        from pandas import NA  # Only here, as the service runs without pandas's 45 MB.

        if value is NA:
            return np.nan
        raise InputError(f"{name!r} is a {type(value).__name__}; {_ALLOWED}") from None


def window_of(frame: "pd.DataFrame") -> Window:
    """A frame's columns. In one of both words and numbers, the fewer are missing."""
    if not frame.columns.is_unique:
        raise InputError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}")
    columns = []
    for name in sorted(frame.columns, key=str):
        cells = frame[name]
        if cells.dtype.kind in "mMc":
            raise InputError(f"{name!r} holds {cells.dtype}; {_ALLOWED}. Times go in the index.")
        if cells.dtype.kind != "O":
            columns.append(Column(name, cells.to_numpy(np.float64, na_value=np.nan)))
            continue
        worded = np.array([isinstance(cell, str) for cell in cells], np.bool_)
        if 2 * worded.sum() > cells.count():
            codes, words = cells.where(worded).factorize()
            columns.append(Column(name, np.where(codes < 0, np.nan, codes), tuple(words)))
        else:
            numbers = [np.nan if isinstance(cell, str) else _number(name, cell) for cell in cells]
            columns.append(Column(name, np.array(numbers)))
    return tuple(columns)

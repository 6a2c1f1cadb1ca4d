"""A process's latest steps, kept so that its model can be fitted afresh."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from streamlearn.config.inputs import SensorKind
from streamlearn.history import Column, Window
from streamlearn.hmm.sensors import Floats
from streamlearn.readings import Value

if TYPE_CHECKING:
    import pandas as pd

BLOCK = 32
"""Steps are added at most this many at a time."""
CAPACITY = 64 * BLOCK
_MOST_WORDS = 4_096


class Recent:
    """Rings of raw values (steps, sensors) and of run starts. Step `n` is at `n % CAPACITY`."""

    def __init__(self) -> None:
        self.raw = np.empty((CAPACITY, 0))
        self.starts = np.zeros(CAPACITY, np.bool_)
        self.steps = 0
        self.sensors: dict[Hashable, int] = {}
        self._kinds: list[SensorKind] = []
        self._words: list[dict[str, int]] = []

    def row(self, x: Mapping[Hashable, Value | None]) -> list[float]:
        """One step's readings as a row of `raw`."""
        if not x.keys() <= self.sensors.keys():
            for name in sorted(x, key=str):
                self._index(name, "auto")
        row = [np.nan] * len(self.sensors)
        for name, value in x.items():
            sensor = self.sensors[name]
            if isinstance(value, str):
                row[sensor] = self._code(sensor, value)
            elif value is not None and not self._words[sensor] and abs(value) < np.inf:
                row[sensor] = value
        return row

    def rows(self, window: Window) -> Floats:
        """A window as rows of `raw`."""
        sensors = [self._index(column.sensor, column.kind) for column in window]
        rows = np.full((len(window[0].values) if window else 0, len(self.sensors)), np.nan)
        for sensor, column in zip(sensors, window, strict=True):
            seen = np.isfinite(column.values)
            if column.words:
                spoken = (column.words[int(value)] for value in column.values[seen])
                rows[seen, sensor] = [self._code(sensor, word) for word in spoken]
            elif not self._words[sensor]:
                rows[seen, sensor] = column.values[seen]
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
    def latest(self) -> Floats:
        latest: Floats = self.raw[(self.steps - 1) % CAPACITY]
        return latest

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
            "kinds": list(self._kinds),
            "words": [list(words) for words in self._words],
        }

    def restore(self, saved: dict[str, Any]) -> None:
        for name, kind in zip(saved["sensors"], saved["kinds"], strict=True):
            self._index(name, kind)
        self._words = [{word: code for code, word in enumerate(words)} for words in saved["words"]]
        self.steps = saved["steps"]
        self.raw[: self.steps], self.starts[saved["starts"]] = saved["raw"], True

    def _code(self, sensor: int, word: str) -> int:
        words = self._words[sensor]
        if not words:
            self.raw[:, sensor] = np.nan  # Any numbers so far would be taken for words.
        if len(words) < _MOST_WORDS:
            words.setdefault(word, len(words))
        return words.get(word, len(words) - 1)

    def _index(self, name: Hashable, kind: SensorKind) -> int:
        if name not in self.sensors:
            self.sensors[name] = len(self.sensors)
            self.raw = np.column_stack([self.raw, np.full(CAPACITY, np.nan)])
            self._kinds.append(kind)
            self._words.append({})
        return self.sensors[name]


def window_of(frame: "pd.DataFrame") -> Window:
    """A frame's columns. In one that holds words, anything else is missing."""
    columns = []
    for name in sorted(frame.columns, key=str):
        cells = frame[name]
        worded = cells.dtype.kind == "O" and [isinstance(cell, str) for cell in cells]
        if worded and any(worded):
            codes, words = cells.where(np.array(worded)).factorize()
            columns.append(Column(name, np.where(codes < 0, np.nan, codes), tuple(words)))
        else:
            columns.append(Column(name, cells.to_numpy(np.float64, na_value=np.nan)))
    return tuple(columns)

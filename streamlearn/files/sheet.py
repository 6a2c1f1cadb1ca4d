"""A chunk's cells as arrays, still in rows: a third of the size of its readings, and no copy."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from streamlearn.batch import NUMBER, Batch

BY_ROW = "time", "group", "bad", "number", "word"


@dataclass(frozen=True)
class Sheet:
    sensors: NDArray[np.int32]
    """(group, column). -1 where the cells belong to no sensor."""
    worded: NDArray[np.intp]
    """The columns that hold text."""
    time: NDArray[np.float64]
    group: NDArray[np.integer]
    bad: NDArray[np.bool_]
    """Whether the row says that its sensors are unavailable."""
    number: NDArray[np.float64]
    """(row, column)."""
    word: NDArray[np.int32]
    """(row, worded column)."""

    @classmethod
    def of(cls, readings: Batch) -> Self:
        """With one reading a row."""
        return cls(
            sensors=np.arange(readings.sensor.max(initial=0) + 1, dtype=np.int32)[:, None],
            worded=np.zeros(1, np.intp),
            time=readings.time,
            group=readings.sensor,
            bad=np.isnan(readings.number) & (readings.word == NUMBER),
            number=readings.number[:, None],
            word=readings.word[:, None],
        )

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | NDArray[np.intp]) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in BY_ROW})

    def readings(self) -> Batch:
        """Row by row, leaving out empty cells and those of no sensor."""
        sensor, number = self.sensors.take(self.group, axis=0), self.number.copy("C")
        word = np.full(number.shape, NUMBER, np.int32)
        word[:, self.worded] = self.word
        kept = np.isfinite(number) | (word != NUMBER)
        number[self.bad], word[self.bad], kept[self.bad] = np.nan, NUMBER, True
        kept &= sensor >= 0
        time = self.time.repeat(number.shape[1])
        cells = Batch([], [], sensor.ravel(), time, number.ravel(), word.ravel())
        return cells if kept.all() else cells[kept.ravel()]

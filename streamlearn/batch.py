"""Many readings as arrays: the form in which they reach the windows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from streamlearn.readings import Reading, Value

NUMBER = -1


@dataclass(frozen=True)
class Batch:
    """Readings in the order they arrived, one array entry each. Their times are trusted."""

    sensors: Sequence[tuple[str, str]]
    """The (process, sensor) names that `sensor` indexes."""
    words: Sequence[str | bool]
    """The values other than numbers, which `word` indexes."""
    sensor: NDArray[np.int32]
    time: NDArray[np.float64]
    number: NDArray[np.float64]
    """NaN for a word. NaN with no word marks the sensor as unavailable."""
    word: NDArray[np.int32]
    """`NUMBER` where the reading is no word."""

    @classmethod
    def of(cls, readings: Sequence[Reading]) -> Self:
        sensors: dict[tuple[str, str], int] = {}
        words: dict[str | bool, int] = {}
        sensor = [sensors.setdefault((r.process, r.sensor), len(sensors)) for r in readings]
        word = [
            words.setdefault(r.value, len(words)) if isinstance(r.value, str | bool) else NUMBER
            for r in readings
        ]
        number = [r.value if w == NUMBER else None for r, w in zip(readings, word, strict=True)]
        return cls(
            list(sensors),
            list(words),
            np.array(sensor, np.int32),
            np.array([r.time for r in readings], np.float64),
            np.array(number, np.float64),
            np.array(word, np.int32),
        )

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, which: slice | NDArray[np.intp] | NDArray[np.bool_]) -> Self:
        return replace(
            self,
            sensor=self.sensor[which],
            time=self.time[which],
            number=self.number[which],
            word=self.word[which],
        )

    def __iter__(self) -> Iterator[Reading]:
        arrays = self.sensor, self.time, self.number, self.word
        for sensor, time, number, word in zip(*(a.tolist() for a in arrays), strict=True):
            value: Value | None = number if number == number else None
            yield Reading(
                *self.sensors[sensor], value if word == NUMBER else self.words[word], time
            )

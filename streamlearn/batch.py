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
        sensor = [sensors.setdefault((r.process, r.sensor), len(sensors)) for r in readings]
        time = np.array([r.time for r in readings], np.float64)
        return cls.of_values(list(sensors), sensor, time, [r.value for r in readings])

    @classmethod
    def of_values(
        cls,
        sensors: Sequence[tuple[str, str]],
        sensor: Sequence[int],
        time: NDArray[np.float64],
        values: Sequence[Value | None],
    ) -> Self:
        words: dict[str | bool, int] = {}
        word = np.full(len(values), NUMBER, np.int32)
        if any(issubclass(kind, str | bool) for kind in set(map(type, values))):
            values = list(values)
            for at, value in enumerate(values):
                if isinstance(value, (str, bool)):
                    word[at], values[at] = words.setdefault(value, len(words)), None
        number = np.array(values, np.float64)
        return cls(sensors, list(words), np.array(sensor, np.int32), time, number, word)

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
            process, name = self.sensors[sensor]
            yield Reading(process, name, value if word == NUMBER else self.words[word], time)

"""Decoded rows to arrays, with as little work for each reading as Python allows."""

import numpy as np
from numpy.typing import NDArray

from streamlearn.batch import Batch
from streamlearn.decode import Rows
from streamlearn.readings import Value
from streamlearn.window.entries import ARRIVAL, DEVICE, Floats


class Gathering:
    def __init__(self) -> None:
        self._sensors: dict[tuple[str, str], int] = {}
        self._numbers: dict[tuple[str, ...], list[int]] = {}
        """Of a process's sensors, as a row lists them."""
        self._sensor: list[int] = []
        self._values: list[Value | None] = []
        self._times: list[float] = []
        """One for each row."""
        self._runs: list[float] = []
        """Four figures to a run of rows: its height, its width, what timed it, and its arrival."""

    def __bool__(self) -> bool:
        return bool(self._values)

    def add(self, rows: list[Rows], arrival: float) -> None:
        for name, sensors, values, times, timed in rows:
            names = name.in_use, *sensors
            self._sensor += (self._numbers.get(names) or self._number(names)) * len(times)
            self._values += values
            self._times += times
            self._runs += len(times), len(sensors), DEVICE if timed else ARRIVAL, arrival

    def arrays(self) -> tuple[Batch, NDArray[np.uint8], Floats]:
        """The readings, where each one's time is from, and when it arrived."""
        runs = np.array(self._runs).reshape(-1, 4).T
        heights, widths = runs[:2].astype(np.intp)
        time = np.repeat(self._times, np.repeat(widths, heights))
        timed_by, arrival = np.repeat(runs[2:], heights * widths, axis=1)
        batch = Batch.of_values(list(self._sensors), self._sensor, time, self._values)
        return batch, timed_by.astype(np.uint8), arrival

    def _number(self, names: tuple[str, ...]) -> list[int]:
        process, known = names[0], self._sensors
        self._numbers[names] = [known.setdefault((process, s), len(known)) for s in names[1:]]
        return self._numbers[names]

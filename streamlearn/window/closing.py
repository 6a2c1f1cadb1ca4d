"""Hands each process's steps on, once and in order, as they close.

A step closes when the stream's time is a grace period past its end. A process that has fallen
silent is not handed empty steps ahead of need, so its late readings can still be the next ones.
"""

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from streamlearn.history import Window
from streamlearn.window.columns import Runs, read_columns
from streamlearn.window.grid import Grid
from streamlearn.window.habits import Habits, study
from streamlearn.window.store import Store
from streamlearn.window.windows import ALWAYS, Windows

_GRACE_STEPS = 0.5
_SHORTEST_GRACE_S = 1.0
_STUDY_EVERY_STEPS = 512
_STUDIED_STEPS = 2_048
_REWIND_STEPS = 64


class Reach(Enum):
    """How far to hand steps on."""

    CLOSED = auto()
    COMPLETE = auto()
    """Open steps too, up to the last in which a process's regular sensors have all spoken."""
    OPEN = auto()


class Closed(NamedTuple):
    process: str
    window: Window
    follows: bool
    """Whether its first step comes straight after the process's last."""
    time: float
    """Of its last step."""


def grace_s(step_s: float) -> float:
    return max(_GRACE_STEPS * step_s, _SHORTEST_GRACE_S)


class Closing:
    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.handed_until: dict[str, int] = {}
        self.spellings: dict[int, dict[str, int]] = {}
        self._closed_until = ALWAYS
        self._habits: Habits | None = None
        self._study_at = ALWAYS
        self._studied = np.zeros(0, np.int64)

    def close(self, windows: Windows, store: Store, reach: Reach) -> Iterator[Closed]:
        self._move_to(store.grid)
        now = float(store.ledger["now"])
        closed = self.grid.step_at(now - grace_s(self.grid.step_s))
        if reach is Reach.CLOSED and closed == self._closed_until:
            return
        if closed < self._closed_until - _REWIND_STEPS:
            self.handed_until = dict.fromkeys(self.handed_until, ALWAYS)
            self._study_at = ALWAYS
        self._closed_until = closed
        end = closed if reach is Reach.CLOSED else self.grid.step_at(now) + 1
        occupied = store.occupied_steps(ALWAYS, self.grid.step_at(now) + 1)
        if not occupied.size:
            return
        habits = self._study(windows, store, occupied)
        runs = Runs.between_outages(occupied, habits.outage, ALWAYS)
        for (first, last), processes in self._due(windows, store, habits, end, reach).items():
            for run in np.flatnonzero((runs.ends > first) & (runs.firsts < last)):
                part = runs.within(max(first, runs.firsts[run]), min(last, runs.ends[run]))
                yield from self._hand_on(windows, store, habits, processes, part)

    def forget(self, processes: list[str], sensors: list[int]) -> None:
        for process in processes:
            self.handed_until.pop(process, None)
        for sensor in sensors:
            self.spellings.pop(sensor, None)
        self._habits = None

    def _move_to(self, grid: Grid) -> None:
        """A draft of the grid may move its origin."""
        if grid != self.grid:
            shift = grid.step_at(self.grid.origin)
            self.handed_until = {name: at + shift for name, at in self.handed_until.items()}
            self.grid, self._closed_until, self._study_at = grid, ALWAYS, ALWAYS

    def _study(
        self, windows: Windows, store: Store, occupied: np.typing.NDArray[np.int64]
    ) -> Habits:
        """Habits are studied often while some sensor is new, and seldom after."""
        readings = store.tallies["readings"]
        if self._habits and len(self._habits.sensors) == len(readings):
            doubled = (readings > 2 * self._studied) & (self._studied < 64)
            if occupied[-1] < self._study_at and not doubled.any():
                return self._habits
        self._habits = study(store, windows.catalogue, occupied[-_STUDIED_STEPS:])
        self._study_at = occupied[-1] + min(len(occupied), _STUDY_EVERY_STEPS)
        self._studied = readings.copy()
        return self._habits

    def _due(
        self, windows: Windows, store: Store, habits: Habits, end: int, reach: Reach
    ) -> dict[tuple[int, int], list[str]]:
        """The processes that have steps to hand on, by the first and the end of those."""
        habit = habits.sensors
        held = habit["hold"] > 0
        known_until = np.where(held, end, store.tallies["latest_step"] + 1).tolist()
        # A sensor that speaks in every step, and has yet to in the last one.
        awaited = ~held & (habit["interval"] < 1.5) & (store.tallies["latest_step"] == end - 2)
        due = defaultdict(list)
        for process, sensors in windows.catalogue.processes.items():
            numbers = [n for n in sensors.values() if n < len(known_until)]
            waiting = reach is Reach.COMPLETE and awaited[numbers].any()
            last = min(end - waiting, max((known_until[n] for n in numbers), default=ALWAYS))
            if (first := self.handed_until.get(process, ALWAYS)) < last:
                due[first, last].append(process)
        return due

    def _hand_on(
        self, windows: Windows, store: Store, habits: Habits, processes: list[str], run: Runs
    ) -> Iterator[Closed]:
        members = [windows.catalogue.processes[process] for process in processes]
        sensors = [named[name] for named in members for name in sorted(named)]
        columns = iter(
            read_columns(store, windows.catalogue, habits.sensors, sensors, run, self.spellings)
        )
        first, end = int(run.firsts[0]), int(run.ends[0])
        time = float(self.grid.times(run.ends - 1)[0])
        for process, named in zip(processes, members, strict=True):
            window = tuple(next(columns) for _ in named)
            yield Closed(process, window, self.handed_until.get(process) == first, time)
            self.handed_until[process] = end

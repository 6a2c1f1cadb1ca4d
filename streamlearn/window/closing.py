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
from streamlearn.snapshots import Resumable
from streamlearn.window.catalogue import Catalogue
from streamlearn.window.columns import ALWAYS, Runs, read_columns
from streamlearn.window.entries import Ints, grown
from streamlearn.window.grid import Grid
from streamlearn.window.habits import HABIT, outage_steps, study
from streamlearn.window.store import Store

_GRACE_STEPS = 0.5
_SHORTEST_GRACE_S = 1.0
_STUDIED_STEPS = 2_048
_STUDY_EVERY_READINGS = 1_024
_REWIND_STEPS = 64
_CARRIES_ON_STEPS = 8


class Reach(Enum):
    """How far to hand steps on."""

    CLOSED = auto()
    COMPLETE = auto()
    """Open steps too, but not one in which a process has a reading still to come."""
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


class Closing(Resumable):
    _KEPT = (
        "grid",
        "_handed_until",
        "_interrupted",
        "_closed_until",
        "_back_at",
        "_spellings",
        "_habits",
        "_study_after",
    )

    def __init__(self, catalogue: Catalogue, grid: Grid) -> None:
        self.grid = grid
        self._catalogue = catalogue
        self._handed_until: dict[str, int] = {}
        self._interrupted: set[str] = set()
        self._closed_until = ALWAYS
        self._back_at: int | None = None
        self._spellings: dict[int, dict[str, int]] = {}
        self._habits = np.zeros(0, HABIT)
        self._study_after = np.zeros(0, np.int64)
        """For each sensor, the count of its readings after which its habits are studied again."""

    def close(self, store: Store, reach: Reach) -> Iterator[Closed]:
        self._move_to(store.grid)
        now = float(store.ledger["now"])
        closed = self.grid.step_at(now - grace_s(self.grid.step_s))
        self._follow_back(closed)
        if reach is Reach.CLOSED and closed <= self._closed_until:
            return
        self._closed_until = max(closed, self._closed_until)
        present = self.grid.step_at(now) + 1
        occupied = store.occupied_steps(ALWAYS, present)
        if not occupied.size:
            return
        recent = occupied[-_STUDIED_STEPS:]
        self._study(store, recent)
        runs = Runs.between_outages(occupied, outage_steps(self._habits, recent), ALWAYS)
        due = self._due(store, closed if reach is Reach.CLOSED else present, reach)
        for (first, end), processes in due.items():
            for run in np.flatnonzero((runs.ends > first) & (runs.firsts < end)):
                part = runs.within(max(first, runs.firsts[run]), min(end, runs.ends[run]))
                yield from self._hand_on(store, processes, part)

    def rename(self, old: str, new: str) -> None:
        if old in self._handed_until:
            self._handed_until[new] = self._handed_until.pop(old)

    def forget(self, processes: list[str], sensors: list[int]) -> None:
        for process in processes:
            self._handed_until.pop(process, None)
        for sensor in sensors:
            self._spellings.pop(sensor, None)
            self._habits[sensor : sensor + 1] = self._study_after[sensor : sensor + 1] = 0

    def _move_to(self, grid: Grid) -> None:
        """A draft of the grid may move its origin."""
        if grid != self.grid:
            shift = grid.step_at(self.grid.origin)
            self._handed_until = {name: at + shift for name, at in self._handed_until.items()}
            self.grid, self._closed_until = grid, ALWAYS

    def _follow_back(self, step: int) -> None:
        """Follow a stream that goes to an earlier time and carries on from there."""
        if step >= self._closed_until - _REWIND_STEPS:
            self._back_at = None
        elif self._back_at is None or step < self._back_at:
            self._back_at = step
        elif step >= self._back_at + _CARRIES_ON_STEPS:
            self._handed_until = dict.fromkeys(self._handed_until, self._back_at)
            self._interrupted = set(self._handed_until)
            self._closed_until, self._back_at = self._back_at, None

    def _study(self, store: Store, occupied: Ints) -> None:
        """A sensor's habits are studied often while it is new, and seldom after."""
        readings = store.tallies["readings"]
        self._habits = grown(self._habits, len(readings))
        self._study_after = grown(self._study_after, len(readings))
        due = np.flatnonzero(readings > self._study_after[: len(readings)]).tolist()
        if processes := {self._catalogue.sensors[sensor].process for sensor in due}:
            habits = study(store, self._catalogue, occupied, processes)
            heard = np.flatnonzero(habits["heard"])
            self._habits[heard] = habits[heard]
            more = np.minimum(readings[heard] // 2, _STUDY_EVERY_READINGS)
            self._study_after[heard] = readings[heard] + more

    def _due(self, store: Store, end: int, reach: Reach) -> dict[tuple[int, int], list[str]]:
        """The processes that have steps to hand on, by the first and the end of those."""
        latest, habits = store.tallies["latest_step"], self._habits[: len(store.tallies)]
        held = habits["hold"] > 0
        known_until = np.where(habits["heard"], np.where(held, end, latest + 1), ALWAYS).tolist()
        awaited = ~held & (habits["interval"] < 1.5) & (latest == end - 2)
        due = defaultdict(list)
        for process, sensors in self._catalogue.processes.items():
            waiting = reach is Reach.COMPLETE and awaited[list(sensors.values())].any()
            until = min(end - waiting, max(known_until[number] for number in sensors.values()))
            if (first := self._handed_until.get(process, ALWAYS)) < until:
                due[first, until].append(process)
        return due

    def _hand_on(self, store: Store, processes: list[str], run: Runs) -> Iterator[Closed]:
        members = [self._catalogue.processes[process] for process in processes]
        sensors = [named[name] for named in members for name in sorted(named)]
        columns = iter(
            read_columns(store, self._catalogue, self._habits, sensors, run, self._spellings)
        )
        first, end = int(run.firsts[0]), int(run.ends[0])
        time = float(self.grid.times(run.ends - 1)[0])
        for process, named in zip(processes, members, strict=True):
            window = tuple(next(columns) for _ in named)
            follows = self._handed_until.get(process) == first and process not in self._interrupted
            self._interrupted.discard(process)
            yield Closed(process, window, follows, time)
            self._handed_until[process] = end

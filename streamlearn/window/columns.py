"""Stored steps to columns: one value a step, held through a silence where that is right."""

from typing import NamedTuple

import numpy as np

from streamlearn.compiled import kernel
from streamlearn.history import Column
from streamlearn.window import habits, limits
from streamlearn.window.catalogue import Catalogue
from streamlearn.window.entries import EMPTY, NUMBER, WORD, Flags, Floats, Ints, Records
from streamlearn.window.grid import TICK_BITS
from streamlearn.window.pages import BLOCK, BLOCK_BITS, CROWD, LAST, Pages, row_of
from streamlearn.window.store import Store

ALWAYS = -(1 << 60)
"""A step before all others."""


class Runs(NamedTuple):
    """Stretches of consecutive steps, with an outage between each and the next."""

    firsts: Ints
    ends: Ints
    since: int
    """Nothing earlier is held into the first run."""

    @classmethod
    def between_outages(cls, occupied: Ints, outage: int, since: int) -> "Runs":
        cuts = np.flatnonzero(np.diff(occupied) > outage + 1)
        return cls(occupied[np.append(0, cuts + 1)], occupied[np.append(cuts, -1)] + 1, since)

    def within(self, first: int, end: int) -> "Runs":
        kept = np.flatnonzero((self.ends > first) & (self.firsts < end))
        since = int(self.firsts[kept[0]]) if kept.size and kept[0] else self.since
        return Runs(np.maximum(self.firsts[kept], first), np.minimum(self.ends[kept], end), since)

    def last(self, count: int) -> "Runs":
        """The last `count` steps."""
        from_end = np.cumsum((self.ends - self.firsts)[::-1])[::-1]
        run = max(int(np.count_nonzero(from_end >= count)) - 1, 0)
        return self.within(self.firsts[run] + from_end[run] - count, self.ends[-1])

    @property
    def length(self) -> int:
        return int((self.ends - self.firsts).sum())

    def steps(self) -> Ints:
        return np.concatenate([np.arange(*run) for run in zip(self.firsts, self.ends, strict=True)])


def read_columns(
    store: Store,
    catalogue: Catalogue,
    habit: Records,
    sensors: list[int],
    runs: Runs,
    spellings: dict[int, dict[str, int]],
) -> list[Column]:
    """The column of each of `sensors`. Their words are numbered by `spellings`, and added to it."""
    values = np.empty((len(sensors), runs.length))
    is_word = np.zeros(values.shape, np.bool_)
    _fill(store.pages, store.carried, habit, np.array(sensors, np.int64), runs, values, is_word)
    columns = []
    for at, (_, summary, hold, *_) in enumerate(habit[sensors].tolist()):
        sensor = catalogue.sensors[sensors[at]]
        words: tuple[str, ...] = ()
        if summary == habits.WORDS:
            spelling = spellings.setdefault(sensors[at], {})
            boolean = catalogue.traits["boolean"][sensors[at]]
            _spell(values[at], is_word[at], sensor.words, boolean, spelling)
            words = tuple(spelling)
        columns.append(Column(sensor.name, values[at], words, hold > 0, sensor.rule.kind))
    return columns


def _spelt(number: float, boolean: bool) -> str:
    """A number or a boolean, from a sensor that otherwise speaks in words."""
    return ("off", "on")[int(number)] if boolean and number in (0, 1) else f"{number:.15g}"


def _spell(
    values: Floats, is_word: Flags, words: dict[str, int], boolean: bool, spelling: dict[str, int]
) -> None:
    is_number = ~(is_word | np.isnan(values))
    indices = np.array([spelling.setdefault(word, len(spelling)) for word in words])
    values[is_word] = indices[values[is_word].astype(np.intp)]
    if is_number.any():
        numbers, inverse = np.unique(values[is_number], return_inverse=True)
        names = (_spelt(number, boolean) for number in numbers.tolist())
        values[is_number] = np.array([_index(name, spelling) for name in names])[inverse]


def _index(word: str, spelling: dict[str, int]) -> float:
    if len(spelling) < limits.WORDS_PER_SENSOR:
        spelling.setdefault(word, len(spelling))
    return spelling.get(word, np.nan)


@kernel
def _fill(
    pages: Pages,
    carried: Records,
    habit: Records,
    sensors: Ints,
    runs: Runs,
    values: Floats,
    is_word: Flags,
) -> None:
    for at, sensor in enumerate(sensors):
        done = 0
        for run in range(len(runs.firsts)):
            first, end = runs.firsts[run], runs.ends[run]
            before = _entry_before(
                pages, carried[sensor], sensor, first, first if run else runs.since
            )
            out = slice(done, done + end - first)
            _fill_run(
                pages, habit[sensor], sensor, first, before, values[at, out], is_word[at, out]
            )
            done += end - first


@kernel
def _entry_before(
    pages: Pages, carried: np.void, sensor: int, first: int, since: int
) -> tuple[int, float, int]:
    """The kind, value and step of the last entry in the steps from `since` up to `first`."""
    for at in range(np.searchsorted(pages.blocks, first >> BLOCK_BITS, side="right") - 1, -1, -1):
        page, start = pages.table[pages.rows[at], sensor, LAST], pages.blocks[at] * BLOCK
        if start + BLOCK <= since:
            break
        if page == 0:
            continue
        for step in range(min(first, start + BLOCK) - 1, max(start, since) - 1, -1):
            kind = pages.stamps[page, step - start] >> TICK_BITS
            if kind != EMPTY:
                return kind, pages.values[page, step - start], step
    if carried["step"] < since:
        return EMPTY, 0.0, since
    return carried["kind"], carried["value"], carried["step"]


@kernel
def _fill_run(
    pages: Pages,
    habit: np.void,
    sensor: int,
    first: int,
    before: tuple[int, float, int],
    values: Floats,
    is_word: Flags,
) -> None:
    kind, last, heard = before
    summary, hold = habit["summary"], habit["hold"]
    page = crowd = 0
    for i in range(len(values)):
        step = first + i
        place = step & (BLOCK - 1)
        if i == 0 or place == 0:
            row = row_of(pages.blocks, pages.rows, step >> BLOCK_BITS)
            page = pages.table[row, sensor, LAST] if row >= 0 else 0
            crowd = pages.table[row, sensor, CROWD] if row >= 0 else 0
        previous = last if kind == NUMBER else np.nan
        stamp = pages.stamps[page, place]
        if stamp:
            kind, last, heard = stamp >> TICK_BITS, pages.values[page, place], step
        usable = kind == NUMBER or (kind == WORD and summary == habits.WORDS)
        values[i] = last if usable and step - heard <= hold else np.nan
        if summary == habits.WORDS:
            is_word[i] = kind == WORD and step - heard <= hold
        elif pages.stamps[crowd, place] > 1:
            values[i] = _of_crowd(summary, pages.values[crowd, place], values[i], previous)


@kernel
def _of_crowd(summary: int, mean: float, last: float, previous: float) -> float:
    if summary == habits.LAST:
        return last
    if summary == habits.MEAN or mean == 0 or mean == 1:
        return mean
    # A switch that was both on and off shows the change, so that a short pulse is not lost.
    return last if np.isnan(previous) else 1 - previous

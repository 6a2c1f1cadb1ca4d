"""Occasions on which a source did something, and whether its target answered."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from streamlearn.explain.traces import SmoothTrace, StateTrace, Trace
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.series import Flags, Steps

_STEPS_LATE = 0, 1, 2, 4, 8, 16
_TRIP_LEVELS = 65


class Cue(NamedTuple):
    """A source enters the state `value`, or passes it going the `way` of 1 (up) or -1."""

    value: float
    way: int = 0

    def holds(self, source: Trace) -> Flags:
        if isinstance(source, StateTrace):
            return np.asarray(source.values == self.value)
        # It has to come well back before it can pass again, or noise would make many occasions.
        past = self.way * (source.values - self.value)
        clear = (past > 0) | (past < -source.least_move / 2)
        return np.asarray(past[np.maximum.accumulate(np.arange(len(past)) * clear)] > 0)

    def steps(self, source: Trace) -> Steps:
        holds = self.holds(source)
        return np.flatnonzero(holds[1:] & ~holds[:-1] & source.seen[:-1]) + 1

    def told(self, source: Trace) -> str:
        if isinstance(source, StateTrace):
            return f"{source.process} goes to {source.phrase(int(self.value))}"
        way = "above" if self.way > 0 else "below"
        return f"{source.title} goes {way} {source.number(self.value):.10g}"


class Verdicts(NamedTuple):
    """Of the occasions on which the target could answer, and was seen for long enough."""

    cued: Steps
    answered: Flags


class Entry(NamedTuple):
    """A target enters a state between `first` and `last` steps after the cue."""

    state: int
    first: int
    last: int

    def judge(self, target: Trace, cued: Steps) -> Verdicts:
        cued = _watched(target, cued, self.first - 1, self.last)
        cued = cued[target.values[cued + self.first - 1] != self.state]
        window = cued[:, None] + np.arange(self.first, self.last + 1)
        return Verdicts(cued, (target.values[window] == self.state).any(axis=1))

    def told(self, target: Trace) -> str:
        assert isinstance(target, StateTrace)
        return f"{target.process} goes to {target.phrase(self.state)}"


class Turn(NamedTuple):
    """A drift moves `by` more in the steps from `first` to `last` than in as many before."""

    by: float
    first: int
    last: int

    def sizes(self, target: Trace, cued: Steps) -> tuple[Steps, Floats]:
        offsets = np.array([2 * self.first - self.last - 2, self.first - 1, self.last])
        cued = _watched(target, cued, offsets[0], self.last)
        return cued, target.values[cued[:, None] + offsets] @ np.array([1.0, -2.0, 1.0])

    def judge(self, target: Trace, cued: Steps) -> Verdicts:
        cued, sizes = self.sizes(target, cued)
        return Verdicts(cued, np.sign(self.by) * sizes > abs(self.by))

    def told(self, target: Trace) -> str:
        assert isinstance(target, SmoothTrace)
        return f"{target.title} turns {'upward' if self.by > 0 else 'downward'}"


Reply = Entry | Turn


def cues(source: Trace, target: Trace, delay: int) -> Iterator[Cue]:
    """A drift's are the levels that it passed as the target moved, or else its quartiles."""
    if isinstance(source, StateTrace):
        yield from map(Cue, range(len(source.states)))
        return
    if isinstance(target, SmoothTrace):
        levels = np.quantile(source.values, [0.25, 0.75]).tolist()
        yield from (Cue(level, way) for level in levels for way in (1, -1))
        return
    moves = target.changes[target.changes[:, 1] > delay + 1, 1]
    for state, way in product(np.unique(target.values[moves]), (1, -1)):
        cued = moves[target.values[moves] == state] - delay
        yield Cue(way * _trip_level(way * source.values, cued), way)


def _trip_level(values: Floats, cued: Steps) -> float:
    """The level that is most often passed upward at those steps, and least often at others."""
    levels = np.quantile(values[cued], np.linspace(0, 1, _TRIP_LEVELS))

    def passes(before: Floats, after: Floats) -> Steps:
        below = np.searchsorted(np.sort(before), levels, "right")
        return below - np.searchsorted(np.sort(np.maximum(before, after)), levels, "right")

    telling = passes(values[cued - 2], values[cued]) ** 2 / (passes(values[:-2], values[2:]) + 1)
    return float(levels[telling.argmax()])


def replies(source: Trace, target: Trace, cued: Steps, delay: int) -> Iterator[Reply]:
    """What the target most often does after the cue, in windows of several widths."""
    pace = max(source.pace, target.pace)
    if isinstance(target, SmoothTrace):
        for late in _STEPS_LATE:
            turn = Turn(0, delay, delay + late + pace - 1)
            if (sizes := turn.sizes(target, cued)[1]).size:
                # A miss is a turn of less than half the usual size.
                way = np.sign(sizes.mean())
                yield turn._replace(by=float(way * np.quantile(way * sizes, 0.6) / 2))
        return
    moves = target.changes[:, 1]
    next_moves = np.searchsorted(moves, cued + delay - pace)
    if (entered := target.values[moves[next_moves[next_moves < len(moves)]]]).size:
        for state in np.argsort(-np.bincount(entered), kind="stable")[:2].tolist():
            for early in 0, pace, 3 * pace:
                yield from (Entry(state, delay - early, delay + late) for late in _STEPS_LATE)


def _watched(target: Trace, cued: Steps, first: int, last: int) -> Steps:
    """The cues for which the target was seen, with no gap, between these steps after them."""
    first = min(first, -1)
    cued = cued[(cued + first >= 0) & (cued + last < len(target.values))]
    before, after = (np.searchsorted(target.breaks, cued + at, "right") for at in (first, last))
    return np.asarray(cued[before == after])

"""Occasions on which a source did something, and whether its target answered."""

from typing import NamedTuple

import numpy as np

from streamlearn.explain.traces import SmoothTrace, StateTrace, Trace
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.distribution.particles import Values
from streamlearn.structure.series import Flags, Steps


class Cue(NamedTuple):
    """A source enters the state `value`, or passes it going the `way` of 1 (up) or -1."""

    value: float
    way: int = 0
    back: float = 0.0
    """How far it must come back before it can pass again, so that noise makes no occasions."""

    def holds(self, source: Trace) -> Flags:
        if isinstance(source, StateTrace):
            return np.asarray(source.values == self.value)
        past = self.way * (source.values - self.value)
        clear = (past > 0) | (past < -self.back)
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

    def only(self, places: Steps | Flags) -> "Verdicts":
        return Verdicts(self.cued[places], self.answered[places])

    def apart(self, reply: "Reply") -> "Verdicts":
        """Of cues that come within one wait for an answer, only the first is an occasion."""
        alone = np.ones(len(self.cued), bool)
        alone[1:] = self.cued[1:] - self.cued[:-1] > reply.last - reply.first
        return self.only(alone)


class Entry(NamedTuple):
    """A target enters a state, or `leaves` it, between `first` and `last` steps after the cue."""

    state: int
    leaves: bool
    first: int
    usual: int
    last: int

    def shown_by(self, states: Values) -> Flags:
        return np.asarray((states == self.state) != self.leaves)

    def judge(self, target: Trace, cued: Steps) -> Verdicts:
        """A move that had another cause is no answer. If it came in time, it is no miss either."""
        assert isinstance(target, StateTrace)
        cued = _watched(target, cued, self.first - 1, self.last)
        cued = cued[~self.shown_by(target.values[cued + self.first - 1])]
        there = self.shown_by(target.values[cued[:, None] + np.arange(self.first, self.last + 1)])
        entered, lags = there.any(axis=1), self.first + there.argmax(axis=1)
        excused = entered & target.excused[cued + lags]
        return Verdicts(cued, entered & ~excused).only(~excused | (lags > self.usual))

    def told(self, target: Trace) -> str:
        assert isinstance(target, StateTrace)
        return (
            f"{target.process} {'leaves' if self.leaves else 'goes to'} {target.phrase(self.state)}"
        )


class Turn(NamedTuple):
    """A drift moves `by` more in the steps from `first` to `last` than in those before."""

    by: float
    first: int
    last: int
    spans_before: int
    """Of the same length. More are less noisy, and fewer suit a source that soon changes again."""

    def sizes(self, target: Trace, cued: Steps) -> tuple[Steps, Floats]:
        before, share = self.spans_before * (self.last - self.first + 1), 1 / self.spans_before
        offsets = np.array([self.first - 1 - before, self.first - 1, self.last])
        cued = _watched(target, cued, offsets[0], self.last)
        return cued, target.values[cued[:, None] + offsets] @ np.array([share, -1 - share, 1])

    def judge(self, target: Trace, cued: Steps) -> Verdicts:
        cued, sizes = self.sizes(target, cued)
        return Verdicts(cued, np.sign(self.by) * sizes > abs(self.by))

    def told(self, target: Trace) -> str:
        assert isinstance(target, SmoothTrace)
        return f"{target.title} turns {'upward' if self.by > 0 else 'downward'}"


Reply = Entry | Turn


def is_exact(reply: Reply) -> bool:
    """Whether it names the very state and step, so that luck can hardly satisfy it."""
    return isinstance(reply, Entry) and not reply.leaves and reply.first == reply.last


def _watched(target: Trace, cued: Steps, first: int, last: int) -> Steps:
    """The cues for which the target was seen, with no gap, between these steps after them."""
    first = min(first, -1)
    cued = cued[(cued + first >= 0) & (cued + last < len(target.values))]
    before, after = (np.searchsorted(target.breaks, cued + at, "right") for at in (first, last))
    return np.asarray(cued[before == after])

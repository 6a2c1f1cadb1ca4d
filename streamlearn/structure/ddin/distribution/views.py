"""The additive family's terms, worked out a step at a time from each particle's own past.

Every view in `structure.signals` is a shape of the signal's value, put through a filter with one
step of memory. Contrasts, centres and scales are read off the learner's own features.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.distribution.particles import Particles, Values
from streamlearn.structure.ddin.distribution.variables import Emitted, Evidence, Inputs, Move, Paths
from streamlearn.structure.ddin.score import (
    ABOVE,
    BEND,
    CHANGE,
    CROSSING,
    JOLT,
    LATELY,
    LEVEL,
    Term,
)
from streamlearn.structure.series import MEMORY_VIEWS
from streamlearn.structure.signals import LATELY_STEPS, Signal, StateSignal

Shape = Callable[[Values], Floats]
"""From a variable's values to features (particles, width)."""

_FILTERS = {
    LEVEL: (1, 0, 0),
    BEND: (1, 0, 0),
    ABOVE: (1, 0, 0),
    CHANGE: (1, -1, 0),
    JOLT: (1, -1, 0),
    CROSSING: (1, -1, 0),
    LATELY: (1 / LATELY_STEPS, 0, 1 - 1 / LATELY_STEPS),
    **{name: (0, 1 / span, 1 - 1 / span) for name, span in MEMORY_VIEWS.items()},
}


def name_of(signal: Signal) -> Hashable:
    if isinstance(signal, StateSignal):
        return signal.process
    return signal.process, signal.sensor.name


@dataclass(frozen=True)
class View:
    """A variable with no noise and no readings."""

    name: Hashable
    process: str
    source: Hashable
    shape: Shape
    filter: tuple[float, float, float]
    """The weights on the shape now, on the shape a step ago, and on the view a step ago."""
    kind: str = LEVEL

    @classmethod
    def of(cls, term: Term, signal: Signal) -> "View":
        now, before, kept = _FILTERS[term.view]
        if term.view == CHANGE:
            moves = np.diff(signal.view(LEVEL)) * ~signal.starts[1:]
            now = float(abs(signal.view(CHANGE)).max() / (abs(moves).max() or 1))
            before = -now
        name = name_of(signal), term.view, term.threshold
        return cls(
            name, signal.process, name[0], _shape(term, signal), (now, before, kept), term.view
        )

    def finished(self, filtered: Floats) -> Floats:
        """A jolt is the size of the largest change, and a crossing is a change by its direction."""
        if self.kind == JOLT:
            filtered = np.abs(filtered).max(axis=1, keepdims=True)
        return np.maximum(filtered * [1, -1], 0) if self.kind == CROSSING else filtered

    @property
    def inputs(self) -> Inputs:
        return [(self.source, 0), (self.source, 1), (self.name, 1)]

    def observing(self, evidence: Evidence) -> tuple[Move, float]:
        return self._move, 0.0

    def _move(self, particles: Particles) -> float:
        now, before, kept = self.filter
        view = now * self.shape(particles.at(self.source, 0))
        if before and particles.step:
            view += before * self.shape(particles.at(self.source, 1))
        elif before:
            view *= 0
        if kept and particles.step:
            view += kept * particles.at(self.name, 1)
        particles.put(self.name, self.finished(view).astype(np.float32))
        return 0.0

    def emit(self, paths: Paths, evidence: Evidence, generator: np.random.Generator) -> Emitted:
        return {}


def _shape(term: Term, signal: Signal) -> Shape:
    level = signal.view(LEVEL)
    if isinstance(signal, StateSignal):
        by_state = np.linalg.lstsq(signal.smoothed.T, level.T)[0]
        return partial(np.take, by_state, axis=0)
    if term.view in (ABOVE, CROSSING):
        threshold = signal.thresholds[term.threshold]
        return partial(_above, threshold, np.mean(signal.filled > threshold))
    centre = float(np.mean(signal.filled - level))
    if term.view == BEND:
        return partial(_bend, centre, np.mean(abs(level) - signal.view(BEND)))
    return partial(_level, centre)


def _level(centre: float, values: Floats) -> Floats:
    return values[:, None] - centre


def _bend(centre: float, usual: float, values: Floats) -> Floats:
    return np.abs(values[:, None] - centre) - usual


def _above(threshold: float, share: float, values: Floats) -> Floats:
    return np.subtract(values[:, None] > threshold, share)


@dataclass(frozen=True)
class Shift:
    """The sum of a child's terms."""

    outputs: int
    effects: Sequence[tuple[Hashable, int, Floats]] = ()
    """Views, each with its delay and its weights."""
    rhythms: Sequence[tuple[str, Floats]] = ()
    """The calendar's views, each with its weights."""

    @property
    def inputs(self) -> Inputs:
        return [(view, delay) for view, delay, _ in self.effects]

    def __call__(self, particles: Particles, evidence: Evidence) -> Floats:
        shift = np.zeros((particles.count, self.outputs))
        for view, delay, weights in self.effects:
            if delay <= particles.step:
                shift += particles.at(view, delay).dot(weights)
        for rhythm, weights in self.rhythms:
            shift += evidence.clock[rhythm].take(particles.rows, axis=1).T @ weights
        return shift

"""The additive family's terms, worked out a step at a time from each particle's own past.

These are the views of `structure.signals`, of a state that is known instead of inferred.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.distribution.particles import Particles, Values
from streamlearn.structure.ddin.distribution.variables import (
    Emitted,
    Evidence,
    Inputs,
    Paths,
    Step,
)
from streamlearn.structure.ddin.score import BEND, CHANGE, LATELY, LEVEL, Term
from streamlearn.structure.signals import _LATELY, _MEMORIES, Signal, StateSignal

Mapping = Callable[[Values], Floats]
"""From a variable's values to features (particles, width)."""

_MEMORY_SPANS = {f"memory of {span}": span for span in _MEMORIES}


@dataclass(frozen=True)
class Effect:
    """One variable's part, at one delay, in a child's shift."""

    series: Hashable
    delay: int
    features: Mapping
    weights: Floats
    first_step: int
    """In a run. Before it, the term cannot see far enough back."""


@dataclass(frozen=True)
class Shift:
    outputs: int
    effects: Sequence[Effect] = ()
    rhythms: Sequence[tuple[str, Floats]] = ()
    """The calendar's views, with their weights."""

    @property
    def inputs(self) -> Inputs:
        return [(effect.series, effect.delay) for effect in self.effects]

    def __call__(self, particles: Particles, evidence: Evidence) -> Floats:
        shift = np.zeros((particles.count, self.outputs))
        for effect in self.effects:
            if particles.step >= effect.first_step:
                shift += effect.features(particles.at(effect.series, effect.delay)) @ effect.weights
        for view, weights in self.rhythms:
            shift += evidence.clock[view][:, particles.rows].T @ weights
        return shift


@dataclass(frozen=True)
class RunningMean:
    """Of a signal's level. It is a variable with no noise and no readings."""

    source: int
    span: int
    level: Mapping

    @property
    def name(self) -> Hashable:
        return self.source, self.span

    @property
    def inputs(self) -> Inputs:
        return [(self.source, 0), (self.name, 1)]

    def observing(self, evidence: Evidence) -> tuple[Step, float]:
        def step(particles: Particles) -> None:
            before = particles.at(self.name, 1) if particles.step else 0.0
            level = self.level(particles.at(self.source, 0))
            particles.now[self.name] = before + (level - before) / self.span

        return step, 0.0

    def emit(self, paths: Paths, generator: np.random.Generator) -> Emitted:
        return {}


def running_mean(term: Term, source: Signal) -> RunningMean | None:
    """The variable that the term needs beside its source, if any."""
    span = _LATELY if term.view == LATELY else _MEMORY_SPANS.get(term.view)
    return RunningMean(term.source, span, _level(source)) if span else None


def effects(term: Term, source: Signal, weights: Floats) -> Iterator[Effect]:
    level, delay = _level(source), term.delay
    if mean := running_mean(term, source):
        delay += term.view != LATELY
        yield Effect(mean.name, delay, np.asarray, weights, delay)
    elif term.view == CHANGE:
        if not isinstance(source, StateSignal):
            moves = np.diff(source.filled, prepend=source.filled[0]) * ~source.starts
            weights = weights / (moves.std() or 1)
        yield Effect(term.source, delay, level, weights, delay + 1)
        yield Effect(term.source, delay + 1, level, -weights, delay + 1)
    else:
        usual = np.abs(source.views[LEVEL]).mean()
        features = {LEVEL: level, BEND: lambda values: np.abs(level(values)) - usual}[term.view]
        yield Effect(term.source, delay, features, weights, delay)


def _level(signal: Signal) -> Mapping:
    if isinstance(signal, StateSignal):
        shares = signal.posterior.smoothed.mean(axis=1)
        contrasts = np.delete(np.eye(len(shares)) - shares, signal.fit.hmm.shares.argmax(), axis=1)
        return lambda states: contrasts.take(states, axis=0)
    centre = signal.filled.mean()
    return lambda values: (values - centre)[:, None]

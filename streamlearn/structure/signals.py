"""Signals: the series that influence is sought between, and what a child can see of each.

A process gives one signal for its states, if it has any, and one for each sensor that drifts by
itself. Each signal offers a few views of itself, as centred features (width, steps).
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from streamlearn.hmm.emissions import MEAN, MEMORY, VARIANCE
from streamlearn.hmm.inference import Posterior
from streamlearn.hmm.process import ProcessFit
from streamlearn.hmm.sensors import Floats, Sensor
from streamlearn.structure.ddin.score import ABOVE, BEND, CHANGE, JOLT, LATELY, LEVEL, Term
from streamlearn.structure.series import (
    Features,
    Flags,
    Steps,
    centred,
    changes,
    latest,
    memories,
    mixed,
    running_mean,
    standardised,
    whitening,
)

THRESHOLDS = 37
LATELY_STEPS = 3  # steps


@dataclass(frozen=True, eq=False)
class StateSignal:
    process: str
    fit: ProcessFit
    posterior: Posterior
    starts: Flags

    @cached_property
    def present(self) -> Flags:
        return self.fit.data.only(self.fit.modelled).present

    @property
    def commonest(self) -> int:
        return int(self.fit.hmm.shares.argmax())

    @cached_property
    def path(self) -> Steps:
        """The likeliest state at each step."""
        path: Steps = self.posterior.smoothed.argmax(axis=0)
        return path

    @cached_property
    def views(self) -> dict[str, Features]:
        level = self._contrasts(self.posterior.smoothed)
        change = changes(level, self.starts)
        views = {LEVEL: level, CHANGE: change, JOLT: np.abs(change).max(axis=0, keepdims=True)}
        # A state that is over at once, such as an alarm, may be answered in any of the next steps.
        if self.fit.hmm.transition.diagonal().min() < 1 - 1 / LATELY_STEPS:
            views[LATELY] = centred(running_mean(level, LATELY_STEPS, 0))
        return views

    @property
    def probes(self) -> dict[Term, Features]:
        """The views to screen, whitened, by terms with no source or delay."""
        return {
            Term(0, 0, name): mixed(mix, self.views[name]) for name, mix in self._whitenings.items()
        }

    @cached_property
    def _whitenings(self) -> dict[str, Features]:
        return {name: whitening(view) for name, view in self.views.items()}

    @cached_property
    def own_past(self) -> dict[str, Features]:
        """Filtered, since smoothed states would give away the move that is to be predicted."""
        return memories(self._contrasts(self.posterior.filtered))

    def _contrasts(self, probabilities: Floats) -> Features:
        """Each state against the commonest."""
        return centred(np.delete(probabilities, self.commonest, axis=0))


@dataclass(frozen=True, eq=False)
class SmoothSignal:
    process: str
    sensor: Sensor
    values: Floats
    """Standardised, and NaN where missing."""
    starts: Flags
    unit: float = 1.0
    """Of `values`, in the sensor's standard deviations."""

    @cached_property
    def present(self) -> Flags:
        return ~np.isnan(self.values)

    @cached_property
    def filled(self) -> Floats:
        """Each step's latest reading. Interpolating would let the future leak into the past."""
        if self.present.all():
            return self.values
        return self.values[latest(self.present)]

    @cached_property
    def views(self) -> dict[str, Features]:
        level = centred(self.filled[None])
        change = changes(level, self.starts)
        return {LEVEL: level, CHANGE: change / (change.std() or 1), BEND: centred(np.abs(level))}

    @property
    def probes(self) -> dict[Term, Features]:
        """The tails are what a level and its bend show least of. The search moves on from there."""
        views = {Term(0, 0, name): view for name, view in self.views.items()}
        for tail in THRESHOLDS // 6, THRESHOLDS * 5 // 6:
            views[Term(0, 0, ABOVE, threshold=tail)] = self.above(tail)
        return {term: standardised(view) for term, view in views.items()}

    @cached_property
    def own_past(self) -> dict[str, Features]:
        return memories(self.views[LEVEL])

    @cached_property
    def thresholds(self) -> Floats:
        """Levels past which a child may respond. They reach well into the tails."""
        thresholds: Floats = np.quantile(self.filled, ndtr(np.linspace(-2.7, 2.7, THRESHOLDS)))
        return thresholds

    @cached_property
    def bands(self) -> NDArray[np.int8]:
        """How many thresholds each step is above."""
        return np.searchsorted(self.thresholds, self.filled).astype(np.int8)

    def above(self, threshold: int) -> Features:
        return centred(self.bands[None] > threshold)


@dataclass(frozen=True, eq=False)
class Background:
    """Something that moves many processes and is none of them: the clock, or a driver."""

    views: dict[str, Features]
    only: int | None = None
    """The one child that it is for, if it is not for all."""
    parameters: dict[str, int] = field(default_factory=dict)
    """Of each view that was itself fitted to the child."""
    is_driver: bool = False
    process: None = None


Signal = StateSignal | SmoothSignal
Source = Signal | Background


def slimmed(found: Posterior) -> Posterior:
    """In a third of the memory: single precision, and without what only EM needs."""
    filtered, smoothed = (np.asarray(rows, "f4") for rows in (found.filtered, found.smoothed))
    return found._replace(filtered=filtered, smoothed=smoothed, stayed=np.empty((0, 0)))


def signals_of(process: str, fit: ProcessFit, starts: Flags) -> list[Signal]:
    signals: list[Signal] = [
        SmoothSignal(process, fit.sensors[s], fit.data.values[s], starts)
        for s in np.flatnonzero(fit.smooth)
    ]
    if fit.hmm.states > 1:
        signals.insert(0, StateSignal(process, fit, fit.posterior, starts))
        signals += _wanderings(process, fit, starts)
    return signals


def _wanderings(process: str, fit: ProcessFit, starts: Flags) -> list[SmoothSignal]:
    """The sensors that also wander within a state, less the level of the state."""
    variance, memory = (fit.hmm.shares @ fit.hmm.emission[:, :, f] for f in (VARIANCE, MEMORY))
    wander = (fit.data.numeric & ~fit.smooth)[fit.modelled] & (variance > 0.01) & (memory > 0.7)
    levels = fit.hmm.emission[:, wander, MEAN].T @ fit.posterior.smoothed
    left = fit.data.values[fit.modelled][wander] - levels
    return [
        SmoothSignal(process, fit.modelled_sensors[s], values / unit, starts, unit)
        for s, values, unit in zip(
            np.flatnonzero(wander), left, variance[wander] ** 0.5, strict=True
        )
    ]

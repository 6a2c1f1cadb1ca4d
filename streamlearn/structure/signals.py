"""Signals: the series that influence is sought between, and what a child can see of each.

A process gives one signal for its states, if it has any, and one for each sensor that drifts by
itself. Each signal offers a few views of itself, as centred features (width, steps). A view is
made anew whenever it is asked for: that is as quick as a copy, and keeping all would fill memory.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from streamlearn.hmm.emissions import MEAN, MEMORY, VARIANCE
from streamlearn.hmm.inference import Posterior
from streamlearn.hmm.process import ProcessFit, ProcessModel
from streamlearn.hmm.reality import likeliest
from streamlearn.hmm.sensors import Floats, Sensor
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
from streamlearn.structure.series import (
    MEMORY_VIEWS,
    Features,
    Flags,
    centred,
    changes,
    largest,
    latest,
    lowered,
    remembered,
    running_mean,
    standardised,
)

THRESHOLDS = 75
_BY_RANK = 37  # of the thresholds
LATELY_STEPS = 3  # steps
_CERTAIN = np.iinfo(np.uint16).max


@dataclass(frozen=True, eq=False)
class StateSignal:
    process: str
    model: ProcessModel
    starts: Flags
    present: Flags
    smoothed: Features
    filtered: NDArray[np.uint16]
    """Of all states but the commonest, in parts of `_CERTAIN`."""
    moves: Floats

    @classmethod
    def of(cls, process: str, fit: ProcessFit) -> Self:
        present, beliefs = fit.data.only(fit.modelled).present, _beliefs(fit.posterior, fit)
        return cls(process, fit.model, fit.data.starts, present, **beliefs)

    def given(self, posterior: Posterior) -> Self:
        return replace(self, **_beliefs(posterior, self.model))

    @cached_property
    def path(self) -> NDArray[np.int8]:
        """The likeliest state at each step."""
        return likeliest(self.smoothed.astype(np.float64)).astype(np.int8)

    @cached_property
    def probes(self) -> list[Term]:
        """The views to screen, as terms with no source or delay."""
        # A state that is over at once, such as an alarm, may be answered in any of the next steps.
        brief = self.model.hmm.transition.diagonal().min() < 1 - 1 / LATELY_STEPS
        return [Term(0, 0, view) for view in (LEVEL, CHANGE, JOLT, *[LATELY] * bool(brief))]

    @cached_property
    def _shares(self) -> Features:
        shares: Features = self.smoothed.mean(axis=1)
        return shares

    def width(self, name: str) -> int:
        return 1 if name == JOLT else len(self.filtered)

    def view(self, name: str, threshold: int = 0) -> Features:
        """Each state against the commonest."""
        if name in MEMORY_VIEWS:  # Smoothed states would give away the move to be predicted.
            return remembered(centred(self.filtered / np.float32(_CERTAIN)), MEMORY_VIEWS[name])
        level = lowered(self.smoothed, self.model.rarer_states, self._shares)
        if name == LEVEL:
            return level
        if name == LATELY:
            return centred(running_mean(level, LATELY_STEPS, 0))
        change = changes(level, self.starts)
        return change if name == CHANGE else largest(change)


def _beliefs(posterior: Posterior, model: ProcessModel) -> dict[str, Any]:
    filtered = posterior.filtered[model.rarer_states] * _CERTAIN + 0.5
    return {
        "smoothed": posterior.smoothed.astype(np.float32),
        "filtered": filtered.astype(np.uint16),
        "moves": posterior.moves,
    }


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
    def probes(self) -> list[Term]:
        """The tails are what a level and its bend show least of. The search moves on from there."""
        shares = np.bincount(self.bands).cumsum() / len(self.bands)
        places = np.searchsorted(shares, ndtr([-1.81, 1.79])).clip(max=THRESHOLDS - 1)
        tails = (Term(0, 0, ABOVE, threshold=place) for place in places.tolist())
        return [Term(0, 0, LEVEL), Term(0, 0, CHANGE), Term(0, 0, BEND), *tails]

    def width(self, name: str) -> int:
        return 2 if name == CROSSING else 1

    def view(self, name: str, threshold: int = 0) -> Features:
        if name == ABOVE:
            return centred(self.bands[None] > threshold)
        if name == CROSSING:
            crossings = changes(self.view(ABOVE, threshold), self.starts)
            return np.maximum(np.vstack([crossings, -crossings]), 0)
        level = centred(self.filled[None])
        if name in MEMORY_VIEWS:
            return remembered(level, MEMORY_VIEWS[name])
        if name == CHANGE:
            return standardised(changes(level, self.starts))
        return centred(np.abs(level)) if name == BEND else level

    @cached_property
    def thresholds(self) -> Floats:
        """Levels past which a child may respond. Some go by rank, well into the tails. The rest go
        by size, for the stretches that the signal only passes through."""
        ranks = np.r_[-3.3, np.linspace(-2.7, 2.7, _BY_RANK), 3.3]
        low, *by_rank, high = np.quantile(self.filled, ndtr(ranks))
        return np.sort(np.r_[by_rank, np.linspace(low, high, THRESHOLDS - _BY_RANK)])

    @cached_property
    def bands(self) -> NDArray[np.int8]:
        """How many thresholds each step is above."""
        return np.searchsorted(self.thresholds, self.filled).astype(np.int8)


@dataclass(frozen=True, eq=False)
class Background:
    """Something that moves many processes and is none of them: the clock, or a driver."""

    views: dict[str, Features]
    """Steps are their last axis, and all others hold features."""
    only: int | None = None
    """The one child that it is for, if it is not for all."""
    parameters: dict[str, int] = field(default_factory=dict)
    """Of each view that was itself fitted to the child."""
    is_driver: bool = False
    process: None = None

    def width(self, name: str) -> int:
        return math.prod(self.views[name].shape[:-1])

    def view(self, name: str, threshold: int = 0) -> Features:
        return np.ascontiguousarray(self.views[name], np.float32).reshape(self.width(name), -1)


Signal = StateSignal | SmoothSignal
Source = Signal | Background


def signals_of(process: str, fit: ProcessFit) -> list[Signal]:
    signals: list[Signal] = [
        SmoothSignal(process, fit.sensors[s], fit.data.values[s].copy(), fit.data.starts)
        for s in np.flatnonzero(fit.smooth)
    ]
    if fit.hmm.states == 1:
        return signals
    return [StateSignal.of(process, fit), *signals, *_wanderings(process, fit)]


def _wanderings(process: str, fit: ProcessFit) -> list[SmoothSignal]:
    """The sensors that also wander within a state, less the level of the state."""
    variance, memory = (fit.hmm.shares @ fit.hmm.emission[:, :, f] for f in (VARIANCE, MEMORY))
    wander = (fit.numeric & ~fit.smooth)[fit.modelled] & (variance > 0.01) & (memory > 0.7)
    if not wander.any():
        return []
    levels = fit.hmm.emission[:, wander, MEAN].T @ fit.posterior.smoothed
    left = fit.data.values[fit.modelled][wander] - levels
    return [
        SmoothSignal(process, fit.modelled_sensors[s], values / unit, fit.data.starts, unit)
        for s, values, unit in zip(
            np.flatnonzero(wander), left, variance[wander] ** 0.5, strict=True
        )
    ]

"""Signals: the series that influence is sought between, and what a child can see of each.

A process gives one signal for its states, if it has any, and one for each sensor that drifts by
itself. Each signal offers a few views of itself, as centred features (width, steps).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter
from scipy.special import ndtr

from streamlearn.hmm.emissions import MEAN, MEMORY, VARIANCE
from streamlearn.hmm.inference import Posterior
from streamlearn.hmm.process import ProcessFit
from streamlearn.hmm.sensors import Floats, Sensor
from streamlearn.structure.ddin.score import BEND, CHANGE, LATELY, LEVEL

Features = NDArray[np.float32]
Flags = NDArray[np.bool_]

THRESHOLDS = 37
_MEMORIES, _LATELY = (2, 8, 64), 3  # steps


@dataclass(frozen=True, eq=False)
class StateSignal:
    process: str
    fit: ProcessFit
    posterior: Posterior
    starts: Flags

    @cached_property
    def present(self) -> Flags:
        return self.fit.data.only(self.fit.modelled).present

    @cached_property
    def path(self) -> NDArray[np.intp]:
        """The likeliest state at each step."""
        return self.posterior.smoothed.argmax(axis=0)

    @cached_property
    def views(self) -> dict[str, Features]:
        level = self._contrasts(self.posterior.smoothed)
        views = {LEVEL: level, CHANGE: _changes(level, self.starts)}
        # A state that is over at once, such as an alarm, may be answered in any of the next steps.
        if self.fit.hmm.transition.diagonal().min() < 1 - 1 / _LATELY:
            views[LATELY] = _centred(_running_mean(level, _LATELY))
        return views

    @cached_property
    def own_past(self) -> dict[str, Features]:
        """Filtered, since smoothed states would give away the move that is to be predicted."""
        return memories(self._contrasts(self.posterior.filtered))

    def _contrasts(self, probabilities: Floats) -> Features:
        """Each state against the commonest."""
        return _centred(np.delete(probabilities, self.fit.hmm.shares.argmax(), axis=0))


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
        latest = np.maximum.accumulate(np.where(self.present, np.arange(len(self.values)), 0))
        return self.values[np.maximum(latest, self.present.argmax())]

    @cached_property
    def views(self) -> dict[str, Features]:
        level = _centred(self.filled[None])
        change = _changes(level, self.starts)
        return {LEVEL: level, CHANGE: change / (change.std() or 1), BEND: _centred(np.abs(level))}

    @cached_property
    def own_past(self) -> dict[str, Features]:
        return memories(self.views[LEVEL])

    @cached_property
    def thresholds(self) -> Floats:
        """Levels past which a child may respond. They reach well into the tails."""
        thresholds: Floats = np.quantile(self.filled, ndtr(np.linspace(-2.7, 2.7, THRESHOLDS)))
        return thresholds

    @cached_property
    def bands(self) -> NDArray[np.intp]:
        """How many thresholds each step is above."""
        return np.searchsorted(self.thresholds, self.filled)

    def above(self, threshold: int) -> Features:
        return _centred((self.bands > threshold).astype(np.float32)[None])


@dataclass(frozen=True, eq=False)
class Background:
    """Something that moves many processes and is none of them: the clock, or a driver."""

    views: dict[str, Features]
    only: int | None = None
    """The one child that it is for, if it is not for all."""
    process: None = None


Signal = StateSignal | SmoothSignal
Source = Signal | Background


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
        for s, values, unit in zip(np.flatnonzero(wander), left, variance[wander] ** 0.5, strict=True)
    ]


def _centred(features: NDArray[np.floating]) -> Features:
    return np.ascontiguousarray(features - features.mean(axis=1, keepdims=True), np.float32)


def _changes(level: Features, starts: Flags) -> Features:
    return np.diff(level, prepend=level[:, :1]) * ~starts


def memories(level: Features) -> dict[str, Features]:
    """Running means of the past up to two steps ago, when entered at a delay of one."""
    earlier = np.pad(level[:, :-1], ((0, 0), (1, 0)))
    return {f"memory of {span}": _centred(_running_mean(earlier, span)) for span in _MEMORIES}


def _running_mean(series: Features, span: int) -> Floats:
    mean: Floats = lfilter([1 / span], [1, 1 / span - 1], series)
    return mean


def whitened(rows: Features) -> Features:
    """Mixed so that they are uncorrelated and of unit variance."""
    spread = (rows @ rows.T).astype(np.float64) / max(rows.shape[1], 1)
    spread += np.diag(1e-4 * spread.diagonal() + 1e-7 * spread.trace() + 1e-20)
    return np.linalg.inv(np.linalg.cholesky(spread)).astype(np.float32) @ rows

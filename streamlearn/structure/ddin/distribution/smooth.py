"""A smooth signal under the additive family: an autoregression that its parents shift."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamlearn.hmm.emissions import MEAN
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.distribution.particles import Particles
from streamlearn.structure.ddin.distribution.states import Emission, by_state
from streamlearn.structure.ddin.distribution.variables import (
    Conditional,
    Emitted,
    Evidence,
    Inputs,
    Paths,
    Step,
)
from streamlearn.structure.signals import Flags, SmoothSignal

_LEAST_NOISE = 1e-3  # standard deviations of the signal


@dataclass(frozen=True)
class Autoregression:
    """From one reading to the next. A slow sensor's value stands still between its readings."""

    base: Floats
    """The next move's weights on 1, the last value, and the last moves."""
    noise: float
    start: tuple[float, float]
    """The mean and spread of a run's first value."""
    bounds: tuple[float, float]
    """A drawn value stays within these, since feedback that was fitted can be unstable."""
    pace: int
    """The usual steps between readings."""

    @classmethod
    def of(
        cls, signal: SmoothSignal, base: Floats, shift: Floats, counted: Flags
    ) -> "Autoregression":
        """`shift` is the parents' at each step; `counted` are the steps that `base` was fitted to."""
        steps = np.flatnonzero(signal.present)
        seen = signal.values[steps]
        moves = np.diff(seen, prepend=seen[0])
        last_moves = np.array([np.roll(moves, n) for n in range(1, len(base) - 1)]).T
        left = (seen - _forecast(base, np.roll(seen, 1), last_moves) - shift[steps])[counted[steps]]
        noise = np.sqrt(np.mean(left**2)) if len(left) > 2 * len(base) else moves.std()
        start, span = (seen.mean(), max(seen.std(), _LEAST_NOISE)), np.ptp(seen)
        bounds, pace = (seen.min() - span, seen.max() + span), int(np.median(np.diff(steps)))
        return cls(base, max(float(noise), _LEAST_NOISE), start, bounds, pace)

    def due(self, anchors: Flags) -> Flags:
        """The steps at which it moves: at a reading or a start, and at its pace from then on."""
        steps = np.arange(len(anchors))
        return np.asarray((steps - np.maximum.accumulate(steps * anchors)) % self.pace == 0)


def _forecast(base: Floats, last: Floats, last_moves: Floats) -> Floats:
    return np.asarray(last + base[0] + base[1] * last + last_moves @ base[2:])


@dataclass(frozen=True)
class Wandering:
    """A reading is the level of a state, plus `unit` times the smooth value."""

    state: Hashable
    guide: Emission
    unit: float

    @cached_property
    def levels(self) -> Floats:
        return self.guide.fields[:, 0, MEAN]


@dataclass(frozen=True)
class SmoothValue:
    name: Hashable
    process: str
    sensor: int
    motion: Autoregression
    shift: Conditional
    wandering: Wandering | None = None

    @property
    def inputs(self) -> Inputs:
        state = [(self.wandering.state, 0)] if self.wandering else []
        return [(self.name, 1), *state, *self.shift.inputs]

    def observing(self, evidence: Evidence) -> tuple[Step, float]:
        readings, wandering = evidence.data[self.process].values[self.sensor], self.wandering
        present = ~np.isnan(readings)
        due = self.motion.due(present | evidence.starts)
        guide = wandering.guide.likelihoods(evidence)[:2] if wandering else None

        def step(particles: Particles) -> None:
            rows, seen, log_weights = particles.rows, readings[particles.rows], 0.0
            if wandering and guide:
                state = particles.at(wandering.state, 0)
                seen = (seen - wandering.levels[state]) / wandering.unit
                guided = by_state(*guide, particles, wandering.state)
                log_weights = -np.log(guided[np.arange(particles.count), state])
            log_density = self._move(particles, evidence, seen, due[rows])
            particles.weigh(log_weights + np.where(present[rows], log_density, 0))

        unit = wandering.unit if wandering else 1.0
        return step, -np.count_nonzero(present) * math.log(unit * math.sqrt(2 * math.pi))

    def _move(self, particles: Particles, evidence: Evidence, seen: Floats, due: Flags) -> Floats:
        """To the value seen, or else a drawn one. Returns the log density of what was seen."""
        motion, moves_name = self.motion, (self.name, "moves")
        noise = particles.generator.standard_normal(particles.count)
        if particles.step:
            last, moves = particles.at(self.name, 1), particles.at(moves_name, 1)
            mean = _forecast(motion.base, last, moves) + self.shift(particles, evidence)[:, 0]
            spread = motion.noise
        else:
            mean, spread = np.array(motion.start[0]), motion.start[1]
        value = np.where(np.isnan(seen), np.clip(mean + spread * noise, *motion.bounds), seen)
        if particles.step:
            value = np.where(due, value, last)
            moves = np.where(due[:, None], np.column_stack([value - last, moves[:, :-1]]), moves)
        else:
            moves = np.zeros((particles.count, len(motion.base) - 2))
        particles.now |= {self.name: value, moves_name: moves}
        return np.asarray(-(((seen - mean) / spread) ** 2) / 2 - math.log(spread))

    def emit(self, paths: Paths, generator: np.random.Generator) -> Emitted:
        values = paths[self.name].copy()
        if wandering := self.wandering:
            values = wandering.levels[paths[wandering.state]] + wandering.unit * values
        values[np.arange(len(values)) % self.motion.pace != 0] = np.nan
        return {(self.process, self.sensor): values}

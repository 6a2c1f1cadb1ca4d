"""A smooth signal under the additive family: an autoregression that its parents shift.

A link can break, and a parent can leave the range in which its effect was learned. So a hidden
switch lets the signal go by its own autoregression for a spell, and the readings say when it does.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from streamlearn.hmm.emissions import MEAN
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.distribution.particles import Particles
from streamlearn.structure.ddin.distribution.states import Emission, last_state
from streamlearn.structure.ddin.distribution.variables import (
    Conditional,
    Emitted,
    Evidence,
    Inputs,
    Move,
    Paths,
)
from streamlearn.structure.series import Flags, steps_since
from streamlearn.structure.signals import SmoothSignal

_TAILS = (2.5, 4, 8, 16, 100)
_LAPSE, _RETURN = 0.0002, 0.01
"""The chances, at a reading, that the terms stop holding, and that they hold again."""


class Noise(NamedTuple):
    """Student's t, since real sensors jump far more often than a normal law allows."""

    scale: float
    tail: float
    """Degrees of freedom."""

    @classmethod
    def fitted(cls, errors: Floats, least_scale: float) -> "Noise":
        """By EM for the scale, at each of a few tails."""
        options, squares = [], errors**2
        for tail in _TAILS:
            variance = max(squares.mean(), least_scale**2)
            for _ in range(8):
                weights = (tail + 1) / (tail + squares / variance)
                variance = max(weights @ squares / weights.sum(), least_scale**2)
            options.append(cls(math.sqrt(variance), tail))
        return max(options, key=lambda noise: np.log(noise.density(errors) + 1e-200).sum())

    def density(self, errors: Floats) -> Floats:
        scale, tail = self
        peak = math.gamma((tail + 1) / 2) / math.gamma(tail / 2) / math.sqrt(math.pi * tail) / scale
        return np.asarray(peak * (1 + errors**2 / (tail * scale**2)) ** (-(tail + 1) / 2))


@dataclass(frozen=True)
class Autoregression:
    """From one reading to the next. A slow sensor's value stands still between its readings."""

    base: Floats
    """The next move's weights on 1, the last value, and the last moves."""
    noise: Noise
    centre: float
    spread: Noise
    """Of a run's first value, about the centre."""
    bounds: tuple[float, float]
    """A drawn value stays within these, since feedback that was fitted can be unstable."""
    pace: int
    """The usual steps between readings."""

    @classmethod
    def of(cls, signal: SmoothSignal, base: Floats, shift: Floats) -> Self:
        """`shift` is the parents' at each step."""
        steps = np.flatnonzero(signal.present)
        seen, run = signal.values[steps], np.cumsum(signal.starts)[steps]
        follows = np.diff(run, prepend=0) == 0
        moves = np.diff(seen, prepend=0) * follows
        earlier = range(1, len(base) - 1)
        last_moves = np.array([np.roll(moves, n) * (run == np.roll(run, n)) for n in earlier]).T
        errors = seen - _forecast(base, np.roll(seen, 1), last_moves) - shift[steps]
        least, span = math.sqrt(signal.sensor.least_variance) / signal.unit, np.ptp(seen)
        spread = Noise.fitted(seen - seen.mean(), least)
        noise = Noise.fitted(errors[follows], least) if follows.any() else spread
        bounds, pace = (seen.min() - span, seen.max() + span), int(np.median(np.diff(steps)))
        return cls(base, noise, seen.mean(), spread, bounds, pace)

    def due(self, anchors: Flags) -> Flags:
        """The steps at which it moves: at a reading or a start, and at its pace from then on."""
        return np.asarray(steps_since(anchors) % self.pace == 0)


def _forecast(base: Floats, last: Floats, last_moves: Floats) -> Floats:
    return np.asarray(base[0] + (1 + base[1]) * last + last_moves @ base[2:])


def _seen_or_drawn(
    seen: Floats, mean: Floats, noise: Noise, particles: Particles
) -> tuple[Floats, Floats]:
    """And the density of what was seen."""
    density = noise.density(seen - mean)
    if (missing := np.isnan(seen)).any():
        drawn = mean + noise.scale * particles.generator.standard_t(noise.tail, len(mean))
        seen, density[missing] = np.where(missing, drawn, seen), 1
    return seen, density


class Wandering(NamedTuple):
    """A reading is the level of its process's state, plus `unit` times the smooth value."""

    guide: Emission
    unit: float

    @property
    def levels(self) -> Floats:
        return self.guide.fields[:, 0, MEAN]


@dataclass(frozen=True)
class SmoothValue:
    name: Hashable
    process: str
    sensor: int
    motion: Autoregression
    shift: Conditional
    wandering: Wandering | None
    alone: Autoregression | None = None
    """How it moves while its terms have lapsed, if it has any."""

    @property
    def inputs(self) -> Inputs:
        state = [(self.process, 0)] if self.wandering else []
        own = [(self.name, 1), ((self.name, "moves"), 1), ((self.name, "lapsed"), 1)]
        return [*own, *state, *self.shift.inputs]

    def observing(self, evidence: Evidence) -> tuple[Move, float]:
        readings = evidence.data[self.process].values[self.sensor]
        due = self.motion.due(~np.isnan(readings) | evidence.starts)

        def move(particles: Particles) -> float:
            rows = particles.rows
            return particles.weigh(self._move(particles, evidence, readings[rows], due[rows]))

        if not self.wandering:
            return move, 0.0
        (guide, unit), levels = self.wandering, self.wandering.levels
        stay, enter, _ = guide.likelihoods(evidence)

        def wander(particles: Particles) -> float:
            rows, state = particles.rows, particles.at(self.process, 0)
            stayed = state == last_state(particles, self.process)
            guided = np.where(stayed, stay[rows, state], enter[rows, state])
            seen = (readings[rows] - levels[state]) / unit
            return particles.weigh(self._move(particles, evidence, seen, due[rows]) / guided)

        return wander, -np.count_nonzero(~np.isnan(readings)) * math.log(unit)

    def _move(self, particles: Particles, evidence: Evidence, seen: Floats, due: Flags) -> Floats:
        """To the value seen, or else a drawn one. Returns the density of what was seen."""
        motion, moves_name = self.motion, (self.name, "moves")
        lapsed: Floats = np.zeros(particles.count)
        if particles.step:
            last, moves = particles.at(self.name, 1), particles.at(moves_name, 1)
            mean = _forecast(motion.base, last, moves) + self.shift(particles, evidence)[:, 0]
            noise = motion.noise
        else:
            mean, noise = np.full(particles.count, motion.centre), motion.spread
        value, density = _seen_or_drawn(seen, mean, noise, particles)
        if particles.step and self.alone:
            before = particles.at((self.name, "lapsed"), 1)
            lapsed = before + due * (_LAPSE * (1 - before) - _RETURN * before)
            mean = _forecast(self.alone.base, last, moves)
            value_alone, density_alone = _seen_or_drawn(seen, mean, self.alone.noise, particles)
            density = (1 - lapsed) * density + lapsed * density_alone + 1e-200
            lapsed = lapsed * density_alone / density
            # With no reading to judge the switch by, it is drawn along with the value.
            if (drawn := np.isnan(seen) & due).any():
                lapsed = np.where(drawn, particles.generator.random(len(seen)) < lapsed, lapsed)
                value = np.where(drawn & (lapsed == 1), value_alone, value)
        value = np.where(np.isnan(seen), value.clip(*motion.bounds), seen)
        if particles.step:
            value = np.where(due, value, last)
            moves = np.where(due[:, None], np.column_stack([value - last, moves[:, :-1]]), moves)
        else:
            moves = np.zeros((particles.count, len(motion.base) - 2))
        particles.put(self.name, value)
        particles.put(moves_name, moves)
        particles.put((self.name, "lapsed"), lapsed)
        return density

    def emit(self, paths: Paths, evidence: Evidence, generator: np.random.Generator) -> Emitted:
        values = paths[self.name]
        if wandering := self.wandering:
            values = wandering.levels[paths[self.process]] + wandering.unit * values
        return {(self.process, self.sensor): values}

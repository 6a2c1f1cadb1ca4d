"""A hidden state: its transitions, under either family model, and the readings that show it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamlearn.hmm import emissions
from streamlearn.hmm.emissions import MEAN, MEMORY, VARIANCE
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.distribution.particles import Particles, Values, draw
from streamlearn.structure.ddin.distribution.variables import (
    Conditional,
    Emitted,
    Evidence,
    Inputs,
    Paths,
    Step,
)
from streamlearn.structure.ddin.tables.rows import Keys, Lagged, key_part


@dataclass(frozen=True)
class Emission:
    """What some of a process's sensors read in each state."""

    process: str
    sensors: NDArray[np.intp]
    sizes: Sequence[int]
    """Each sensor's levels, or 0 for a number."""
    fields: Floats
    """(states, sensors, fields), as in `hmm.emissions`."""

    def likelihoods(self, evidence: Evidence) -> tuple[Floats, Floats, float]:
        data, chosen = evidence.data[self.process], self.sensors
        table, values, previous = data.table[chosen], data.values[chosen], data.previous[chosen]
        return emissions.likelihoods(table, values, previous, np.ascontiguousarray(self.fields))

    def sample(self, path: Values, generator: np.random.Generator) -> Emitted:
        emitted: Emitted = {}
        for place, (sensor, size) in enumerate(zip(self.sensors.tolist(), self.sizes, strict=True)):
            fields = self.fields[path, place]
            emitted[self.process, sensor] = (
                draw(fields[..., :size], generator).astype(float)
                if size
                else _numbers(fields, path, generator)
            )
        return emitted


def _numbers(fields: Floats, path: Values, generator: np.random.Generator) -> Floats:
    """A level plus AR(1) noise, which starts afresh when the state changes."""
    memory = fields[..., MEMORY] * (np.diff(path, axis=0, prepend=-1) == 0)
    noise = generator.standard_normal(path.shape) * np.sqrt(fields[..., VARIANCE] * (1 - memory**2))
    for step in range(1, len(noise)):
        noise[step] += memory[step] * noise[step - 1]
    return np.asarray(fields[..., MEAN] + noise)


def by_state(stay: Floats, enter: Floats, particles: Particles, state: Hashable) -> Floats:
    """The likelihood (particles, states) of this step's readings, given each one's last state."""
    likelihood = enter.take(particles.rows, axis=0)
    if particles.step:
        before = particles.at(state, 1)
        likelihood[np.arange(particles.count), before] = stay[particles.rows, before]
    return likelihood


@dataclass(frozen=True)
class HiddenState:
    """It is drawn given its own readings, which is the best proposal that a filter can make."""

    name: Hashable
    transition: Conditional
    emission: Emission
    guides: Sequence[Emission] = ()
    """Rough models of its sensors that wander. They steer the draw, and are divided out later."""

    @property
    def inputs(self) -> Inputs:
        return [(self.name, 1), *self.transition.inputs]

    def observing(self, evidence: Evidence) -> tuple[Step, float]:
        stay, enter, log_scale = self.emission.likelihoods(evidence)
        for guide in self.guides:
            guide_stay, guide_enter, _ = guide.likelihoods(evidence)
            stay, enter = stay * guide_stay, enter * guide_enter

        def step(particles: Particles) -> None:
            joint = self.transition(particles, evidence) * by_state(
                stay, enter, particles, self.name
            )
            kept = particles.weigh(np.log(joint @ np.ones(joint.shape[1]) + 1e-300))
            particles.now[self.name] = draw(joint.take(kept, axis=0), particles.generator)

        return step, log_scale

    def emit(self, paths: Paths, generator: np.random.Generator) -> Emitted:
        return self.emission.sample(paths[self.name], generator)


@dataclass(frozen=True)
class TableTransition:
    inputs: Sequence[Lagged]
    lookup: Callable[[Keys], Floats]

    def __call__(self, particles: Particles, evidence: Evidence) -> Floats:
        keys = np.zeros(particles.count, np.uint64)
        for column in self.inputs:
            if column.delay <= particles.step:
                keys += key_part(column, particles.at(*column))
        return self.lookup(keys)


@dataclass(frozen=True)
class ShiftedTransition:
    name: Hashable
    initial: Floats
    base: Floats
    """Logits (from, to)."""
    shift: Conditional

    @property
    def inputs(self) -> Inputs:
        return self.shift.inputs

    def __call__(self, particles: Particles, evidence: Evidence) -> Floats:
        if not particles.step:
            return np.tile(self.initial, (particles.count, 1))
        logits = self.base.take(particles.at(self.name, 1), axis=0) + self.shift(
            particles, evidence
        )
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

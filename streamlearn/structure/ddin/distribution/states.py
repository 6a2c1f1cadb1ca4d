"""A hidden state: its transitions, under either family model, and the readings that show it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.hmm import emissions
from streamlearn.hmm.emissions import MEAN, MEMORY, VARIANCE
from streamlearn.hmm.encoding import SIZE
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.distribution.particles import Particles, Values
from streamlearn.structure.ddin.distribution.variables import (
    Conditional,
    Emitted,
    Evidence,
    Inputs,
    Move,
    Paths,
)
from streamlearn.structure.ddin.tables.rows import Table, key_part


@dataclass(frozen=True)
class Emission:
    """What some of a process's sensors read in each state."""

    process: str
    sensors: NDArray[np.intp]
    """Their places in the process."""
    fields: Floats
    """(states, sensors, fields), as in `hmm.emissions`."""

    def likelihoods(self, evidence: Evidence) -> tuple[Floats, Floats, float]:
        data, chosen = evidence.data[self.process], self.sensors
        table, values, previous = data.table[chosen], data.values[chosen], data.previous[chosen]
        return emissions.likelihoods(table, values, previous, np.ascontiguousarray(self.fields))

    def sample(self, path: Values, evidence: Evidence, generator: np.random.Generator) -> Emitted:
        data, emitted = evidence.data[self.process], Emitted()
        for place, sensor in enumerate(self.sensors.tolist()):
            fields, levels = self.fields[path, place], int(data.table[sensor, SIZE])
            emitted[self.process, sensor] = (
                _categories(fields[..., :levels], generator)
                if levels
                else _numbers(fields, path, data.values[sensor, -len(path)], generator)
            )
        return emitted


def _categories(shares: Floats, generator: np.random.Generator) -> Floats:
    below = shares.cumsum(axis=-1)[..., :-1] < generator.random((*shares.shape[:-1], 1))
    return np.asarray(below.sum(axis=-1), float)


def _numbers(fields: Floats, path: Values, first: float, generator: np.random.Generator) -> Floats:
    """A level plus AR(1) noise, which goes on from the `first` reading if that is given."""
    memory = fields[..., MEMORY] * (np.diff(path, axis=0, prepend=-1) == 0)
    noise = generator.standard_normal(path.shape) * np.sqrt(fields[..., VARIANCE] * (1 - memory**2))
    if not np.isnan(first):
        noise[0] = first - fields[0, :, MEAN]
    for step in range(1, len(noise)):
        noise[step] += memory[step] * noise[step - 1]
    return np.asarray(fields[..., MEAN] + noise)


@dataclass(frozen=True)
class HiddenState:
    """It is drawn given its own readings, which is the best proposal that a filter can make."""

    name: Hashable
    transition: Conditional
    emission: Emission
    guides: Sequence[Emission] = ()
    """Rough models of its sensors that wander. They steer the draw, and are divided out later."""

    @property
    def process(self) -> str:
        return self.emission.process

    @property
    def inputs(self) -> Inputs:
        return [(self.name, 1), *self.transition.inputs]

    def observing(self, evidence: Evidence) -> tuple[Move, float]:
        stay, enter, log_scale = self.emission.likelihoods(evidence)
        for guide in self.guides:
            guide_stay, guide_enter, _ = guide.likelihoods(evidence)
            stay, enter = stay * guide_stay, enter * guide_enter

        def move(particles: Particles) -> float:
            prior, luck = self.transition(particles, evidence), particles.generator.random
            before = last_state(particles, self.name)
            states, likelihoods = _draw(
                prior, stay, enter, particles.rows, before, luck(len(prior))
            )
            particles.put(self.name, states)
            return particles.weigh(likelihoods)

        return move, log_scale

    def emit(self, paths: Paths, evidence: Evidence, generator: np.random.Generator) -> Emitted:
        return self.emission.sample(paths[self.name], evidence, generator)


def last_state(particles: Particles, name: Hashable) -> Values:
    """At the start of a run it is -1."""
    return particles.at(name, 1) if particles.step else np.full(particles.count, -1, np.int8)


@kernel
def _draw(
    prior: Floats, stay: Floats, enter: Floats, rows: Values, before: Values, luck: Floats
) -> tuple[Values, Floats]:
    """Each particle's state given its readings, and the likelihood of those readings."""
    count, size = prior.shape
    states, totals, running = np.zeros(count, np.int8), np.empty(count), np.empty(size)
    for p in range(count):
        total = 0.0
        for k in range(size):
            total += prior[p, k] * (stay[rows[p], k] if k == before[p] else enter[rows[p], k])
            running[k] = total
        totals[p] = total
        for k in range(size - 1):
            states[p] += running[k] < luck[p] * total
    return states, totals


@dataclass(frozen=True)
class TableTransition:
    inputs: Inputs
    """One for each of the table's columns."""
    table: Table

    def __call__(self, particles: Particles, evidence: Evidence) -> Floats:
        keys = np.zeros(particles.count, np.uint64)
        for (name, delay), column in zip(self.inputs, self.table.columns, strict=True):
            if delay <= particles.step:
                keys += key_part(column, particles.at(name, delay))
        return self.table.lookup(keys)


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
        return _chances(self.base, particles.at(self.name, 1), self.shift(particles, evidence))


@kernel
def _chances(base: Floats, before: Values, shift: Floats) -> Floats:
    chances = np.empty(shift.shape)
    for p in range(len(shift)):
        total = 0.0
        for k in range(len(base)):
            chances[p, k] = np.exp(min(max(base[before[p], k] + shift[p, k], -300.0), 300.0))
            total += chances[p, k]
        for k in range(len(base)):
            chances[p, k] /= total
    return chances

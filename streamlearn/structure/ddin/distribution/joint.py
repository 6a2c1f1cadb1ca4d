"""The joint distribution: it samples readings, and gives the likelihood of readings.

Both are one pass over the variables, step by step and parents first. With readings it is a particle
filter, whose mean weights multiply to an unbiased estimate of the likelihood. With none, and one
particle to a run, it is ancestral sampling.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from streamlearn.errors import InputError
from streamlearn.history import History
from streamlearn.hmm.sensors import Sensor
from streamlearn.structure.ddin.distribution import units
from streamlearn.structure.ddin.distribution.particles import Particles
from streamlearn.structure.ddin.distribution.variables import Emitted, Evidence, Step, Variable

_MOST_PARTICLES_AT_ONCE = 8_192


@dataclass(frozen=True)
class Distribution:
    sensors: Mapping[str, Sequence[Sensor]]
    """By process."""
    variables: Sequence[Variable]
    step_s: float
    next_time: float
    """Of a sampled run's first step."""

    def sample(self, steps: int, runs: int = 1, seed: int = 0) -> History:
        """Independent runs, one after another in the history, and all over the same times."""
        if steps < 1 or runs < 1:
            raise InputError(f"Cannot sample {runs} runs of {steps} steps. Ask for at least one.")
        generator, into_run = np.random.default_rng(seed), np.tile(np.arange(steps), runs)
        nothing = History(self.step_s, self.next_time + self.step_s * into_run, into_run == 0, {})
        evidence, _ = self._evidence(nothing)
        emitted: Emitted = {}
        for group in self._groups():
            particles = Particles(np.flatnonzero(nothing.starts), 1, _depth(group), generator)
            moves = [variable.observing(evidence)[0] for variable in group]
            drawn = [particles.now for _ in _run(moves, particles, steps)]
            paths = {v.name: np.array([now[v.name] for now in drawn]) for v in group}
            for variable in group:
                emitted |= variable.emit(paths, generator)
        windows = {
            process: tuple(units.decoded(s, emitted[process, i]) for i, s in enumerate(sensors))
            for process, sensors in self.sensors.items()
        }
        readings = sum(int((~np.isnan(c.values)).sum()) for w in windows.values() for c in w)
        return History(self.step_s, nothing.times, nothing.starts, windows, readings)

    def log_likelihood(self, history: History, particles: int = 200, seed: int = 0) -> float:
        """In nats, over all of the runs. Hidden states and missing readings are marginalised."""
        self._check(history, particles)
        evidence, total = self._evidence(history)
        generator = np.random.default_rng(seed)
        for group in self._groups():
            moves, omitted = zip(*(variable.observing(evidence) for variable in group), strict=True)
            total += sum(omitted)
            for firsts, steps in _batches(history, max(_MOST_PARTICLES_AT_ONCE // particles, 1)):
                filtering = Particles(firsts, particles, _depth(group), generator)
                for _ in _run(moves, filtering, steps):
                    pass
                total += filtering.log_likelihood
        return total

    def _check(self, history: History, particles: int) -> None:
        if particles < 1:
            raise InputError(f"particles is {particles}. Use at least 1; more are more exact.")
        if not np.isclose(history.step_s, self.step_s):
            raise InputError(
                f"The model's step is {self.step_s:g} s, but these readings' is "
                f"{history.step_s:g} s. Put them on the model's step."
            )
        known = {(process, s.name) for process, sensors in self.sensors.items() for s in sensors}
        given = {(process, c.sensor) for process, w in history.windows.items() for c in w}
        if unknown := given - known:
            raise InputError(
                f"The model knows no sensor {'/'.join(min(unknown))}: it had too few readings "
                "to learn from, or none. Leave it out."
            )

    def _evidence(self, history: History) -> tuple[Evidence, float]:
        data, total = {}, 0.0
        for process, sensors in self.sensors.items():
            window = history.windows.get(process, ())
            data[process], nats = units.encoded(process, sensors, window, history.starts)
            total += nats
        return Evidence(data, history.times, history.starts, self.step_s), total

    def _groups(self) -> list[list[Variable]]:
        """Variables that depend on one another, parents first. Each group has its own filter."""
        place = {variable.name: index for index, variable in enumerate(self.variables)}
        nodes = dict.fromkeys(place.values(), ())
        linked, same_step = nx.Graph(nodes), nx.DiGraph(nodes)
        for child, variable in enumerate(self.variables):
            linked.add_edges_from((place[name], child) for name, _ in variable.inputs)
            same_step.add_edges_from((place[n], child) for n, delay in variable.inputs if not delay)
        order = list(nx.lexicographical_topological_sort(same_step))
        components = nx.connected_components(linked)
        return [[self.variables[v] for v in order if v in members] for members in components]


def _run(moves: Sequence[Step], particles: Particles, steps: int) -> Iterator[None]:
    """Pauses at the end of each step."""
    for _ in range(steps):
        for move in moves:
            move(particles)
        yield
        particles.advance()


def _depth(group: Sequence[Variable]) -> int:
    return max(delay for variable in group for _, delay in variable.inputs)


def _batches(history: History, most: int) -> Iterator[tuple[NDArray[np.intp], int]]:
    """The first steps of some runs of one length, and that length."""
    firsts = np.flatnonzero(history.starts)
    lengths = np.diff(firsts, append=len(history.starts))
    for length in np.unique(lengths).tolist():
        alike = firsts[lengths == length]
        for at in range(0, len(alike), most):
            yield alike[at : at + most], length

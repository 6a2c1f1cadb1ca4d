"""The joint distribution: it samples readings, and gives the likelihood of readings.

Both are one pass over the variables, step by step and parents first. With readings it is a particle
filter, whose mean weights multiply to an unbiased estimate of the likelihood. With none it is
ancestral sampling.
"""

import math
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from streamlearn.errors import InputError
from streamlearn.history import History, Window
from streamlearn.hmm.sensors import Floats, Sensor
from streamlearn.structure.ddin.distribution import units
from streamlearn.structure.ddin.distribution.particles import Particles, Values
from streamlearn.structure.ddin.distribution.smooth import SmoothValue
from streamlearn.structure.ddin.distribution.states import Emission, HiddenState
from streamlearn.structure.ddin.distribution.variables import Emitted, Evidence, Paths, Variable
from streamlearn.structure.ddin.distribution.views import View

Held = Mapping[str | tuple[str, str], float]
"""A process's state by its index, or a smooth (process, sensor)'s reading."""

_MOST_PARTICLES_AT_ONCE = 16_384
_RUNS_TO_A_PARTICLE = 5  # while the past is followed, which is most of the work
_MOST_VALUES = 50_000_000
_SETTLING_STEPS, _SETTLING_READINGS, _SETTLING_SPANS = 40, 5, 3


@dataclass(frozen=True)
class Sample:
    history: History
    """The runs one after another, all over the same times. Every sensor reads at every step."""
    states: dict[str, NDArray[np.int8]]
    """(runs, steps), for each process that has states, numbered as in the graph's node."""

    def readings(self, process: str, sensor: str) -> Floats:
        """(runs, steps). A word is its index in the column's `words`."""
        [column] = (c for c in self.history.windows[process] if c.sensor == sensor)
        return column.values.reshape(np.count_nonzero(self.history.starts), -1)


@dataclass(frozen=True)
class Distribution:
    sensors: Mapping[str, Sequence[Sensor]]
    """By process."""
    variables: Mapping[Hashable, Variable]
    steady: Sequence[Emission]
    """Of the sensors that follow neither a state nor their own past, such as constants."""
    step_s: float
    learned_until: float

    @property
    def memory(self) -> int:
        """How many of a history's last steps a sample goes on from."""
        variables = self.variables.values()
        pace = max((v.motion.pace for v in variables if isinstance(v, SmoothValue)), default=1)
        depth = max(_depths(variables).values(), default=0)
        span = max((1 / (1 - v.filter[2]) for v in variables if isinstance(v, View)), default=1)
        return depth + max(_SETTLING_STEPS, _SETTLING_READINGS * pace, int(_SETTLING_SPANS * span))

    def upstream(self, *processes: str) -> Self:
        """The distribution of these processes and all that act on them, which is quicker."""
        if unknown := set(processes) - self.sensors.keys():
            raise InputError(f"The model knows no process {min(unknown)!r}.")
        acts: nx.DiGraph[str] = nx.DiGraph()
        acts.add_nodes_from(self.sensors)
        for source, child in self._arcs().edges:
            acts.add_edge(self.variables[source].process, self.variables[child].process)
        kept = set(processes).union(*(nx.ancestors(acts, process) for process in processes))
        return replace(
            self,
            sensors={p: sensors for p, sensors in self.sensors.items() if p in kept},
            variables={name: v for name, v in self.variables.items() if v.process in kept},
            steady=[emission for emission in self.steady if emission.process in kept],
        )

    def sample(
        self,
        steps: int,
        runs: int = 1,
        *,
        after: History | None = None,
        held: Held | None = None,
        only: str | None = None,
        seed: int = 0,
    ) -> Sample:
        """Runs that start afresh, or that go on from the end of the history `after`.

        What is `held` is forced from the first sampled step: it moves what it acts on, and tells
        nothing of what acts on it. It is quicker to have the readings of `only` one process.
        """
        most = _MOST_VALUES // max(sum(map(len, self.sensors.values())), 1)
        if not (steps > 0 and runs > 0 and steps * runs <= most):
            raise InputError(
                f"Cannot sample {runs:,} runs of {steps:,} steps. Ask for 1 to {most:,} in all."
            )
        forced = {name: self._forced(name, value) for name, value in (held or {}).items()}
        past = after or History(self.step_s, np.array([self.learned_until]), np.ones(1, bool), {})
        given = units.extended(past, self.memory if after else 0, steps)
        evidence, generator = self.evidence(given)[0], np.random.default_rng(seed)
        paths: dict[Hashable, Values] = {}
        for group in self.groups():
            first = math.ceil(runs / _RUNS_TO_A_PARTICLE) if len(given.times) > steps else runs
            particles = Particles(np.zeros(1, np.intp), first, _depths(group), generator)
            paths |= _drawn(group, evidence, particles, steps, runs, forced)
        emitted: Emitted = {}
        for variable in self.variables.values():
            emitted |= variable.emit(paths, evidence, generator)
        for emission in self.steady:
            emitted |= emission.sample(np.zeros((steps, runs), np.intp), evidence, generator)
        windows: dict[str, Window] = {
            process: tuple(
                units.decoded(sensor, emitted[process, place][-steps:], past.windows.get(process))
                for place, sensor in enumerate(sensors)
            )
            for process, sensors in self.sensors.items()
            if only in (None, process)
        }
        times, starts = np.tile(given.times[-steps:], runs), np.arange(steps * runs) % steps == 0
        return Sample(
            History(self.step_s, times, starts, windows, len(times) * len(emitted)),
            {process: paths[process][-steps:].T for process in self.sensors if process in paths},
        )

    def log_likelihood(self, history: History, particles: int = 200, seed: int = 0) -> float:
        """In nats, over all of the runs. Hidden states and missing readings are marginalised."""
        return sum(self.log_likelihoods(history, particles, seed).values())

    def log_likelihoods(
        self, history: History, particles: int = 200, seed: int = 0
    ) -> dict[str, float]:
        """Each process's part: its readings, given earlier steps and its same-step parents."""
        if not 0 < particles <= _MOST_PARTICLES_AT_ONCE:
            raise InputError(f"particles is {particles}. Use 1 to {_MOST_PARTICLES_AT_ONCE:,}.")
        known = {(process, s.name) for process, sensors in self.sensors.items() for s in sensors}
        given = {(process, c.sensor) for process, w in history.windows.items() for c in w}
        if unknown := given - known:
            raise InputError(
                f"The model knows no sensor {'/'.join(min(unknown))}: it had too few readings "
                "to learn from, or none. Leave it out."
            )
        (evidence, nats), generator = self.evidence(history), np.random.default_rng(seed)
        for emission in self.steady:
            nats[emission.process] += emission.likelihoods(evidence)[2]
        for group in self.groups():
            moves = []
            for variable in group:
                move, omitted = variable.observing(evidence)
                moves.append((variable.process, move))
                nats[variable.process] += omitted
            for firsts, steps in _batches(history, _MOST_PARTICLES_AT_ONCE // particles):
                filtering = Particles(firsts, particles, _depths(group), generator)
                for _ in range(steps):
                    for process, move in moves:
                        nats[process] += move(filtering)
                    filtering.advance()
        return nats

    def _forced(self, name: str | tuple[str, str], value: float) -> float:
        variable = self.variables.get(name)
        if isinstance(variable, SmoothValue) and not variable.wandering:
            return units.standardised(self.sensors[variable.process][variable.sensor], value)
        if not isinstance(variable, HiddenState) or not isinstance(name, str):
            raise InputError(f"Cannot hold {name!r}: it is no process with states, nor a drift.")
        if value not in range(states := len(variable.emission.fields)):
            raise InputError(f"{name} has no state {value!r}. Its states are 0 to {states - 1}.")
        return value

    def evidence(self, history: History) -> tuple[Evidence, dict[str, float]]:
        """And each process's nats from the change of units."""
        if not np.isclose(history.step_s, self.step_s):
            raise InputError(
                f"The model's step is {self.step_s:g} s, but these readings' is "
                f"{history.step_s:g} s. Put them on the model's step."
            )
        data, nats = {}, {}
        for process, sensors in self.sensors.items():
            window = history.windows.get(process, ())
            data[process], nats[process] = units.encoded(process, sensors, window, history.starts)
        return Evidence(data, history.times, history.starts, self.step_s), nats

    def _arcs(self, same_step: bool = False) -> "nx.DiGraph[Hashable]":
        arcs: nx.DiGraph[Hashable] = nx.DiGraph()
        arcs.add_nodes_from(self.variables)
        for child, variable in self.variables.items():
            for source, delay in variable.inputs:
                if source in self.variables and not (same_step and delay):
                    arcs.add_edge(source, child)
        return arcs

    def groups(self) -> Iterator[list[Variable]]:
        """Variables that depend on one another, parents first. Each group has its own filter."""
        place = {name: index for index, name in enumerate(self.variables)}
        order = list(nx.lexicographical_topological_sort(self._arcs(True), place.__getitem__))
        for members in nx.weakly_connected_components(self._arcs()):
            yield [self.variables[name] for name in order if name in members]


def _drawn(
    group: Sequence[Variable],
    evidence: Evidence,
    particles: Particles,
    steps: int,
    runs: int,
    forced: Mapping[str | tuple[str, str], float],
) -> Paths:
    """Over the evidence's last `steps`, and the one before them if there is one."""
    moves = {variable.name: variable.observing(evidence)[0] for variable in group}
    paths: dict[Hashable, list[Values]] = {name: [] for name in moves}
    for ahead in range(steps - len(evidence.times), steps):
        for name, move in moves.items():
            move(particles)
            if ahead >= 0 and name in forced:
                particles.at(name, 0).fill(forced[name])  # type: ignore[index]
        if ahead == -1:
            particles.branch(runs)
        if ahead >= -1:
            for name, path in paths.items():
                path.append(particles.at(name, 0).copy())
        particles.advance()
    return {name: np.array(path) for name, path in paths.items()}


def _depths(variables: Collection[Variable]) -> dict[Hashable, int]:
    return dict(sorted((i for v in variables for i in v.inputs), key=lambda read: read[1]))


def _batches(history: History, most: int) -> Iterator[tuple[NDArray[np.intp], int]]:
    """The first steps of some runs of one length, and that length."""
    firsts = np.flatnonzero(history.starts)
    lengths = np.diff(firsts, append=len(history.starts))
    for length in np.unique(lengths).tolist():
        alike = firsts[lengths == length]
        for at in range(0, len(alike), most):
            yield alike[at : at + most], length

"""What the distribution is made of: variables, each of which takes a value at every step.

A process's state is named by the process, and a smooth sensor's value by (process, sensor).
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from streamlearn.hmm.encoding import Observations
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.calendar import calendar
from streamlearn.structure.ddin.distribution.particles import Particles, Values
from streamlearn.structure.series import Features, Flags

Inputs = Sequence[tuple[Hashable, int]]
"""The series that something reads, each with its delay."""
Move = Callable[[Particles], float]
"""Puts a variable's value at this step, and returns the log-likelihood of its readings."""
Paths = Mapping[Hashable, Values]
"""Each variable's values (steps, runs), over the last steps of the evidence."""
Emitted = dict[tuple[str, int], Floats]
"""Encoded readings (steps, runs), by process and the sensor's place in it."""

_A_CENTURY_S = 3.2e9


@dataclass(frozen=True)
class Evidence:
    """The readings that are given. At the steps to be sampled, all of them are missing."""

    data: dict[str, Observations]
    times: Floats
    starts: Flags
    step_s: float

    @cached_property
    def clock(self) -> dict[str, Features]:
        """The calendar offers a short history fewer views, so it is shown a long one."""
        padded = np.concatenate([[0], self.times, [_A_CENTURY_S]])
        return {name: view[:, 1:-1] for name, view in calendar(padded, self.step_s).views.items()}


class Variable(Protocol):
    @property
    def name(self) -> Hashable: ...

    @property
    def process(self) -> str: ...

    @property
    def inputs(self) -> Inputs: ...

    def observing(self, evidence: Evidence) -> tuple[Move, float]:
        """Its move, and the nats that the moves leave out."""

    def emit(self, paths: Paths, evidence: Evidence, generator: np.random.Generator) -> Emitted: ...


class Conditional(Protocol):
    """What a variable's parents make of it."""

    @property
    def inputs(self) -> Inputs: ...

    def __call__(self, particles: Particles, evidence: Evidence) -> Floats:
        """(particles, outputs): each state's probability, or the shift in a number."""

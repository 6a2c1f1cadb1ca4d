"""What the distribution is made of: variables, each of which takes a value at every step."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from streamlearn.hmm.encoding import Observations
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.calendar import calendar
from streamlearn.structure.ddin.distribution.particles import Particles, Values
from streamlearn.structure.signals import Features, Flags

Inputs = Sequence[tuple[Hashable, int]]
"""The variables that something reads, each with its delay."""
Step = Callable[[Particles], None]
Paths = Mapping[Hashable, Values]
"""Each variable's values (steps, runs)."""
Emitted = dict[tuple[str, int], Floats]
"""Encoded readings (steps, runs), by process and the sensor's place in it."""

_A_CENTURY_S = 3.2e9


@dataclass(frozen=True)
class Evidence:
    """The readings that are given. When sampling, all of them are missing."""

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
    def inputs(self) -> Inputs: ...

    def observing(self, evidence: Evidence) -> tuple[Step, float]:
        """How it draws its value and weighs its readings, and the nats that the weights omit."""

    def emit(self, paths: Paths, generator: np.random.Generator) -> Emitted: ...


class Conditional(Protocol):
    """What a variable's parents make of it."""

    @property
    def inputs(self) -> Inputs: ...

    def __call__(self, particles: Particles, evidence: Evidence) -> Floats:
        """(particles, outputs): each state's probability, or the shift in a number."""

"""Traces: the learned signals followed over any history, and the changes in them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from streamlearn.compiled import kernel
from streamlearn.graph import State
from streamlearn.history import History
from streamlearn.hmm.process import ProcessModel
from streamlearn.hmm.sensors import Floats, Sensor
from streamlearn.structure.ddin.distribution import units
from streamlearn.structure.ddin.distribution.particles import Values
from streamlearn.structure.ddin.distribution.views import name_of
from streamlearn.structure.series import Flags, Steps, latest
from streamlearn.structure.signals import StateSignal, signals_of

_LEAST_MOVE, _NOISES_IN_A_MOVE = 0.4, 4.0  # in the signal's standard deviations; in its noise's
_BEGUN = 0.1  # of a move


class Change(NamedTuple):
    """From a trace's value at step `start` to that at step `end`."""

    start: int
    end: int

    @property
    def onset(self) -> int:
        """The step at which it first shows."""
        return self.start + 1


@dataclass(frozen=True, eq=False)
class _Trace:
    process: str
    name: Hashable
    """Its variable's, in the distribution."""
    values: Values
    """At a step with no reading, it stays where it was."""
    present: Flags
    starts: Flags

    @cached_property
    def pace(self) -> int:
        return _pace(self.present)

    @cached_property
    def seen(self) -> Flags:
        return _seen(self.present)

    @cached_property
    def breaks(self) -> Steps:
        """The steps that start a run, or at which it is not seen."""
        return np.flatnonzero(self.starts | ~self.seen)


def _pace(present: Flags) -> int:
    """The usual steps between readings."""
    gaps = np.diff(np.flatnonzero(present))
    return round(np.quantile(gaps, 0.75)) if len(gaps) else 1


def _seen(present: Flags) -> Flags:
    """The steps with a reading of late."""
    steps = np.arange(len(present))
    last = np.maximum.accumulate(np.where(present, steps, -3 * len(steps)))
    return np.asarray(steps - last < 3 * _pace(present))


@dataclass(frozen=True, eq=False)
class StateTrace(_Trace):
    states: Sequence[State]
    sureness: float
    """The probability of the state at its last reading."""
    excused: Flags
    """As one source's target: the steps at which it changed for some other reason."""

    @cached_property
    def changes(self) -> Steps:
        """A `Change` in each row."""
        moved = np.diff(self.values, prepend=self.values[0]) != 0
        return np.add.outer(np.flatnonzero(moved & ~self.starts), [-1, 0]).astype(np.intp)

    def without(self, change: Change, last: int) -> Values:
        """The values from its start to step `last`, had the process stayed until its next one."""
        values = self.values[change.start : last + 1].copy()
        values[1:][np.logical_and.accumulate(values[1:] == self.values[change.end])] = values[0]
        return values

    def phrase(self, state: int) -> str:
        label, meaning = self.states[state].label, self.states[state].meaning
        return label if label == meaning else f"{label} ({meaning})"

    def told(self, change: Change) -> str:
        before, after = (self.phrase(self.values[step]) for step in change)
        return f"{self.process} went from {before} to {after}"


@dataclass(frozen=True, eq=False)
class SmoothTrace(_Trace):
    sensor: Sensor
    unit: float
    noise: float
    """Of one step, beyond what the model foresees."""

    @property
    def wanders(self) -> bool:
        """Whether it is a reading less the level of its process's state."""
        return self.unit != 1

    @property
    def least_move(self) -> float:
        return max(_LEAST_MOVE, _NOISES_IN_A_MOVE * self.noise)

    @cached_property
    def changes(self) -> Steps:
        """Its rises and falls, by turns."""
        return _moves(self.values, self.starts, self.least_move)

    def without(self, change: Change, last: int) -> Values:
        """The values from its start to step `last`, less what is left of the move at each."""
        values = self.values[change.start : last + 1]
        sign = np.sign(self.values[change.end] - values[0])
        left = sign * (values - values[0])
        after = slice(change.end - change.start, None)
        left[after] = np.minimum.accumulate(left[after])
        return np.asarray(values - sign * np.maximum(left, 0))

    @property
    def title(self) -> str:
        name = self.sensor.name
        title = self.process if name == "value" else f"{self.process} {name}"
        return f"the rate of {title}" if self.sensor.counter else title

    def number(self, value: float) -> float:
        """In the sensor's own unit. A wandering's is counted from the level of the state."""
        number = self.sensor.number(value * self.unit) - self.wanders * self.sensor.number(0)
        return self.sensor.rounded(number)

    def told(self, change: Change) -> str:
        before, after = (self.number(self.values[step]) for step in change)
        verb = "rose" if self.values[change.end] > self.values[change.start] else "fell"
        if self.wanders:
            return f"{self.title} {verb} by {abs(after - before):.4g} within its state"
        return f"{self.title} {verb} from {before:.10g} to {after:.10g}"


Trace = StateTrace | SmoothTrace


def traces_of(
    process: str,
    model: ProcessModel,
    history: History,
    states: Sequence[State],
    noises: Mapping[Hashable, float],
) -> list[Trace]:
    starts, traces = history.starts, list[Trace]()
    fit = units.laid_over(process, model, history.windows.get(process, ()), starts)
    for signal in signals_of(process, fit):
        name, present = name_of(signal), signal.present
        if isinstance(signal, StateSignal):
            sureness = float(fit.posterior.smoothed[:, -1 - present[::-1].argmax()].max())
            path = signal.path[latest(_seen(present))]
            common = process, name, path, present, starts
            traces.append(StateTrace(*common, states, sureness, np.zeros_like(starts)))
        else:
            common = process, name, np.nan_to_num(signal.filled), present, starts
            traces.append(SmoothTrace(*common, signal.sensor, signal.unit, noises[name]))
    return traces


@kernel
def _moves(values: Floats, starts: Flags, least: float) -> Steps:
    """From each turning point to the next. A turn counts once the way back is `least` long."""
    found, count = np.empty((len(values), 2), np.intp), 0
    low = high = way = 0
    for step in range(1, len(values) + 1):
        over = step == len(values) or starts[step]
        if way > 0 and (over or values[high] - values[step] > least):
            found[count], count = (_start(values, low, high), high), count + 1
        elif way < 0 and (over or values[step] - values[low] > least):
            found[count], count = (_start(values, high, low), low), count + 1
        if over:
            low, high, way = step, step, 0
        elif way <= 0 and values[step] - values[low] > least:
            high, way = step, 1
        elif way >= 0 and values[high] - values[step] > least:
            low, way = step, -1
        elif way >= 0 and values[step] > values[high]:
            high = step
        elif way <= 0 and values[step] < values[low]:
            low = step
    return found[:count].copy()


@kernel
def _start(values: Floats, turn: int, end: int) -> int:
    """A turning point can be anywhere in the flat stretch before a move."""
    size, step = values[end] - values[turn], end
    while (values[step] - values[turn]) / size > _BEGUN:
        step -= 1
    pace = (values[step + 1] - values[step]) / size / 2
    while step > turn and (values[step] - values[step - 1]) / size > pace:
        step -= 1
    return step

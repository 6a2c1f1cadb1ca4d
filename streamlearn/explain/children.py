"""A trace with its learned model: what each parent does to it, worked out over a whole history."""

from collections import defaultdict
from functools import cached_property

import numpy as np
from numpy.polynomial.polynomial import polysub
from scipy.special import softmax

from streamlearn.compiled import kernel
from streamlearn.explain.situation import Situation
from streamlearn.explain.traces import Change, SmoothTrace, Trace
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.distribution.particles import Values
from streamlearn.structure.ddin.distribution.smooth import SmoothValue
from streamlearn.structure.ddin.distribution.states import HiddenState, ShiftedTransition
from streamlearn.structure.ddin.distribution.views import Shift, View

_OWN_MEMORY_STEPS, _SAMPLED_PUSHES = 256, 32


class Child:
    """Parents shift the logits of a state's moves, or the size of a drift's."""

    def __init__(self, situation: Situation, trace: Trace) -> None:
        variables = situation.learned.distribution.variables
        variable = variables[trace.name]
        if isinstance(variable, SmoothValue):
            base, shift = variable.motion.base, variable.shift
        else:
            assert isinstance(variable, HiddenState)
            assert isinstance(variable.transition, ShiftedTransition)
            base, shift = variable.transition.base, variable.transition.shift
        assert isinstance(shift, Shift)
        self.trace, self.base, self._situation, self._shift = trace, base, situation, shift
        self._terms: dict[Trace, list[tuple[View, int, Floats]]] = defaultdict(list)
        for name, delay, weights in shift.effects:
            view = variables[name]
            assert isinstance(view, View)
            self._terms[situation.trace(view.source)].append((view, delay, weights))

    def parents(self) -> dict[Trace, list[int]]:
        """Each with its delays."""
        others = (parent for parent in self._terms if parent is not self.trace)
        return {parent: [delay for _, delay, _ in self._terms[parent]] for parent in others}

    def push(self, parent: Trace, values: Values, instead_of: Values | None = None) -> Floats:
        """(steps, outputs): the shift that a parent's values give, less that of other values."""
        push = np.zeros((len(values), self._shift.outputs))
        for view, delay, weights in self._terms.get(parent, []):
            seen = _viewed(view, values) - (0 if instead_of is None else _viewed(view, instead_of))
            push[delay:] += (seen @ weights)[: -delay or None]
        return push

    @cached_property
    def shifts(self) -> Floats:
        """(steps, outputs): of the parents, the clock and its own memory together."""
        shifts = np.zeros((len(self.trace.values), self._shift.outputs))
        for parent in self._terms:
            shifts += self.push(parent, parent.values)
        for rhythm, weights in self._shift.rhythms:
            shifts += self._situation.evidence.clock[rhythm].T @ weights
        return shifts

    def pushed_by(self, process: str | None) -> Floats:
        own = (parent for parent in self._terms if parent.process == process)
        return sum((self.push(parent, parent.values) for parent in own), 0 * self.shifts)

    def chances_of_changes(self, but_for: str | None = None) -> Floats:
        """Of each of a state's, had one process been about as unfavourable as it ever is."""
        steps, values, push = self.trace.changes[:, 1], self.trace.values, self.pushed_by(but_for)
        logits = self.base[values[steps - 1]] + (self.shifts - push)[steps]
        instead = push[np.linspace(0, len(push) - 1, _SAMPLED_PUSHES).astype(np.intp), None]
        chances = softmax(logits + instead, axis=2)[:, np.arange(len(steps)), values[steps]]
        return np.asarray(np.sort(chances, axis=0)[1])


class Drift(Child):
    def moved(self, push: Floats, change: Change) -> float:
        """How far a push, up to the change's end, moved it. It is felt only at readings."""
        first = change.end + 1 - len(push)
        steps = np.flatnonzero(self.trace.present[first : change.end + 1])
        path = np.append(0, _fed_back(push[steps, 0], self._whole_recursion))
        return float(path[-1] - path[np.searchsorted(steps, change.start - first, "right")])

    def unforeseen(self, but_for: str | None = None) -> Floats:
        """Each move less what the model foresaw, had it not known of one process."""
        trace, shifts = self.trace, self.shifts - self.pushed_by(but_for)
        steps, unforeseen = np.flatnonzero(trace.present), np.zeros(len(shifts))
        run, order = np.cumsum(trace.starts)[steps], len(self._recursion)
        if (usable := (run == np.roll(run, order)) & (np.arange(len(run)) >= order)).any():
            left = (
                np.convolve(trace.values[steps], self._recursion)[: len(steps)] - shifts[steps, 0]
            )
            unforeseen[steps[usable]] = left[usable] - left[usable].mean()
        return unforeseen

    @cached_property
    def surprises(self) -> Floats:
        """In standard deviations, and zero where there is no reading."""
        unforeseen = self.unforeseen()
        return np.asarray(unforeseen / (unforeseen[self.trace.present].std() or 1))

    @cached_property
    def _recursion(self) -> Floats:
        """Its autoregression, as the weights on its latest readings that sum to a push."""
        recursion: Floats = np.convolve([1.0, -1.0], [1, *-self.base[2:]])
        recursion[1] -= self.base[1]
        return recursion

    @cached_property
    def _whole_recursion(self) -> Floats:
        """With its longer memory, which is in steps, put into readings."""
        pulse, gap = np.eye(1, _OWN_MEMORY_STEPS, 1)[0], round(1 / self.trace.present.mean())
        readings = np.ceil(np.arange(len(pulse) - 1) / gap).astype(np.intp)
        memory = self.push(self.trace, pulse, 0 * pulse)[1:, 0]
        return np.asarray(polysub(self._recursion, np.bincount(readings, memory)), np.float64)


def child_of(situation: Situation, trace: Trace) -> Child:
    return (Drift if isinstance(trace, SmoothTrace) else Child)(situation, trace)


def _viewed(view: View, values: Values) -> Floats:
    """(steps, width): the view at every step at once."""
    now, before, kept = view.filter
    shape = view.shape(values).astype(np.float64)
    seen = now * shape + before * np.roll(shape, 1, axis=0)
    seen[0] *= not before  # It has no step before it to look at.
    if kept:
        seen = np.transpose([_fed_back(series.copy(), np.array([1.0, -kept])) for series in seen.T])
    return view.finished(seen)


@kernel
def _fed_back(series: Floats, recursion: Floats) -> Floats:
    """The series whose convolution with `recursion` is this one. scipy.signal takes 47 MB."""
    result = series.copy()
    for step in range(len(result)):
        for back in range(1, min(len(recursion), step + 1)):
            result[step] -= recursion[back] * result[step - back]
    return result

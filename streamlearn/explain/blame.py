"""How much of one change is owed to each earlier change in a parent.

The test is counterfactual: take the parent's change away, and ask the child's learned model what
would have been different. For a state, that is the chance of its move. For a drift, its size.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, softmax

from streamlearn.explain.situation import Situation
from streamlearn.explain.traces import Change, Trace
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.distribution.particles import Values
from streamlearn.structure.ddin.distribution.smooth import SmoothValue
from streamlearn.structure.ddin.distribution.states import HiddenState, ShiftedTransition
from streamlearn.structure.ddin.distribution.views import Shift, View

_UPSET_RATE = 0.002
"""The chance in a step that something outside the model forces a move."""
_TIMING = np.array([1, 0.3, 0.1])
"""How a move's chance counts at its own step and the next ones, since states are read inexactly."""
_SHOCK = 4.5  # standard deviations, at which a surprise is as likely an upset as not
_LEAST_OWN_SHARE = 0.03
_MOST_SUSPECTS = 8
_OWN_MEMORY_STEPS = 256


class Suspect(NamedTuple):
    trace: Trace
    change: Change
    delay: int
    effect: Floats
    """(steps, outputs): what it added to the child's shift, up to the last step asked about."""


class Blame(NamedTuple):
    shares: list[tuple[float, Suspect]]
    own: float
    """The share that no parent accounts for."""
    upset: float
    """The probability that the model would not have made this change at all."""


class Child:
    """One trace, with its learned model."""

    def __init__(self, situation: Situation, trace: Trace) -> None:
        variables = situation.learned.distribution.variables
        self._situation, self._trace, self._variable = situation, trace, variables[trace.name]
        self._terms: dict[Hashable, list[tuple[View, int, Floats]]] = defaultdict(list)
        for name, delay, weights in self._shift.effects:
            view = variables[name]
            assert isinstance(view, View)
            self._terms[view.source].append((view, delay, weights))

    def blame(self, change: Change) -> Blame:
        if isinstance(self._variable, SmoothValue):
            return self._of_drift(change)
        return self._of_state(change)

    def _of_state(self, change: Change) -> Blame:
        assert isinstance(self._variable, HiddenState)
        assert isinstance(self._variable.transition, ShiftedTransition)
        before, after = self._trace.values[[change.start, change.end]]
        logits = self._variable.transition.base[before] + self._shifts[change.end :][: len(_TIMING)]

        def chance(logits: Floats) -> float:
            return float(_TIMING[: len(logits)] @ softmax(logits, axis=1)[:, after]) + _UPSET_RATE

        suspects, actual = list(self._suspects(change, len(logits) - 1)), chance(logits)
        nats = [
            max(math.log(actual / chance(logits - s.effect[-len(logits) :])), 0) for s in suspects
        ]
        return _shared(suspects, nats, math.exp(-sum(nats)), _UPSET_RATE / actual)

    def _of_drift(self, change: Change) -> Blame:
        start, end = change
        size = self._trace.values[end] - self._trace.values[start]
        suspects, parts = list(self._suspects(change, 0)), []
        for suspect in suspects:
            moved = np.append(np.zeros(end - start), self._followed(suspect.effect[:, 0]))
            parts.append(float(np.clip((moved[-1] - moved[start - end - 1]) / size, 0, 1)))
        surprises = np.sign(size) * self._surprises[start + 1 : end + 1]
        spans = [span for span in (1, 2, 4, 8, 16) if span <= len(surprises)]
        shock = max(np.convolve(surprises, np.ones(n), "valid").max() / n**0.5 for n in spans)
        upset = float(expit(2 * (shock - _SHOCK)))
        return _shared(suspects, parts, max(1 - sum(parts), _LEAST_OWN_SHARE), upset)

    def _suspects(self, change: Change, beyond: int) -> Iterator[Suspect]:
        """The parents' changes that reach the child in time, from the last before its own began."""
        last = change.end + beyond
        began = np.flatnonzero(self._situation.history.starts[: change.end + 1])[-1]
        for source, terms in self._terms.items():
            if source == self._trace.name:
                continue
            parent, delays = self._situation.trace(source), [delay for _, delay, _ in terms]
            bounds = [change.start - max(delays) - 8, min(last - min(delays), change.end)]
            first, end = np.searchsorted(parent.changes[:, 0], bounds)
            for row in parent.changes[max(first - 1, end - _MOST_SUSPECTS, 0) : end].tolist():
                if (earlier := Change(*row)).start >= began:
                    actual = parent.values[earlier.start : last + 1]
                    effect = self._push(source, actual, parent.without(earlier, last))
                    reached = max(min(earlier.end, change.end - min(delays)), earlier.onset)
                    yield Suspect(parent, earlier._replace(end=reached), min(delays), effect)

    def _push(self, source: Hashable, values: Values, instead_of: Values | None = None) -> Floats:
        """(steps, outputs): the shift that a source's values give, less that of others."""
        push = np.zeros((len(values), self._shift.outputs))
        for view, delay, weights in self._terms.get(source, []):
            shape = view.shape(values) - (0 if instead_of is None else view.shape(instead_of))
            now, before, kept = view.filter
            push[delay:] += lfilter([now, before], [1, -kept], shape @ weights, 0)[: -delay or None]
        return push

    @property
    def _shift(self) -> Shift:
        variable = self._variable
        if isinstance(variable, HiddenState) and isinstance(variable.transition, ShiftedTransition):
            shift = variable.transition.shift
        else:
            assert isinstance(variable, SmoothValue)
            shift = variable.shift
        assert isinstance(shift, Shift)
        return shift

    @cached_property
    def _shifts(self) -> Floats:
        """(steps, outputs): of the parents, the clock and its own memory together."""
        shifts = np.zeros((len(self._trace.values), self._shift.outputs))
        for source in self._terms:
            shifts += self._push(source, self._situation.trace(source).values)
        for rhythm, weights in self._shift.rhythms:
            shifts += self._situation.evidence.clock[rhythm].T @ weights
        return shifts

    @cached_property
    def _recursion(self) -> Floats:
        """A drift's own dynamics, as the denominator of a filter over its readings."""
        assert isinstance(self._variable, SmoothValue)
        base = self._variable.motion.base
        recursion = np.convolve([1, -1], [1, *-base[2:]])
        recursion[1] -= base[1]
        return recursion

    def _followed(self, push: Floats) -> Floats:
        """How far a push moves a drift. One that is read seldom feels it only at its readings."""
        pace, pulse = self._trace.pace, np.eye(1, _OWN_MEMORY_STEPS)[0]
        memory = self._push(self._trace.name, pulse, 0 * pulse)[:, 0]
        recursion = -np.add.reduceat(
            np.append(np.zeros(pace - 1), memory), range(0, len(memory), pace)
        )
        recursion[: len(self._recursion)] += self._recursion[: len(recursion)]
        return np.repeat(lfilter([1], recursion, push[::-pace][::-1]), pace)

    @cached_property
    def _surprises(self) -> Floats:
        """A drift's, in standard deviations, and zero where it has no reading."""
        trace, surprises = self._trace, np.zeros(len(self._trace.values))
        steps = np.flatnonzero(trace.present)
        left = lfilter(self._recursion, [1], self._trace.values[steps]) - self._shifts[steps, 0]
        run = np.cumsum(trace.starts)[steps]
        usable = (run == np.roll(run, len(self._recursion))) & (steps > steps[:1] + 3)
        if usable.any():
            surprises[steps] = usable * (left - left[usable].mean()) / (left[usable].std() or 1)
        return surprises


def _shared(suspects: list[Suspect], weights: list[float], own: float, upset: float) -> Blame:
    shares = [
        ((1 - own) * weight / sum(weights), suspect)
        for suspect, weight in zip(suspects, weights, strict=True)
        if weight > 0
    ]
    return Blame(shares, own, upset)

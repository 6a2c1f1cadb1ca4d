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
from numpy.polynomial.polynomial import polysub
from scipy.signal import lfilter
from scipy.special import expit, softmax

from streamlearn.explain.situation import Situation
from streamlearn.explain.traces import Change, StateTrace, Trace
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.distribution.particles import Values
from streamlearn.structure.ddin.distribution.smooth import SmoothValue
from streamlearn.structure.ddin.distribution.states import HiddenState, ShiftedTransition
from streamlearn.structure.ddin.distribution.views import Shift, View

_UPSET_RATE = 0.004
"""The chance in a step that something outside the model forces a move."""
_TIMING = np.array([1, 0.3, 0.1])
"""How a move's chance counts at its own step and the next ones, since states are read inexactly."""
_SHOCK = 4.5  # standard deviations, at which a surprise is as likely an upset as not
_ALIKE_AGES = 0.5  # of the age, either way
_MODEL_WORTH = 0.2  # in moves seen
_DOUBT, _DOUBT_STEPS = 0.03, 20
"""The least share of a change just before, and the age at which that is halved."""
_MOST_SUSPECTS = 8
_OWN_MEMORY_STEPS = 256


class Suspect(NamedTuple):
    trace: Trace
    change: Change
    delay: int
    effects: tuple[Floats, Floats]
    """(steps, outputs): what it added to the child's shift, and would have as the last change.

    It is blamed for the lesser. By the first alone, a start would answer for the stop after it.
    """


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

        def chance(shift: Floats) -> float:
            chances = softmax(logits + shift[-len(logits) :], axis=1)[:, after]
            return float(np.max(_TIMING[: len(logits)] * chances)) + _UPSET_RATE

        suspects, foreseen = list(self._suspects(change, len(logits) - 1)), chance(0 * logits)
        borne_out = [self._borne_out(change, suspect, foreseen) for suspect in suspects]
        nats = [
            max(math.log(actual / max(chance(-effect) for effect in suspect.effects)), 0)
            for suspect, actual in zip(suspects, borne_out, strict=True)
        ]
        actual = borne_out[int(np.argmax(nats))] if any(nats) else foreseen
        return _shared(change, suspects, nats, math.exp(-sum(nats)), _UPSET_RATE / actual)

    def _borne_out(self, change: Change, suspect: Suspect, chance: float) -> float:
        """The model's chance of a move, unless it has been rarer this long after such a change.

        A model that knows only the parent's state takes an old change to be as potent as a new one.
        """
        parent, values = suspect.trace, self._trace.values
        if not isinstance(parent, StateTrace):
            return chance
        onsets, arrived = parent.changes[:, 1], change.end - suspect.delay
        onsets = onsets[parent.values[onsets] == parent.values[suspect.change.end]]
        age = arrived - suspect.change.end
        ages = age + np.unique(
            np.linspace(-age * _ALIKE_AGES, age * _ALIKE_AGES, 64).astype(np.intp)
        )
        steps = np.add.outer(onsets, ages).ravel()
        steps = steps[(steps > 0) & (steps < len(values) - suspect.delay) & (steps != arrived)]
        steps = steps[parent.values[steps] == parent.values[arrived]] + suspect.delay
        steps = steps[values[steps - 1] == values[change.start]]
        moves = np.count_nonzero(values[steps] == values[change.end])
        rate = (moves + _MODEL_WORTH) / (len(steps) + _MODEL_WORTH / chance)
        return min(chance, float(rate) + _UPSET_RATE)

    def _of_drift(self, change: Change) -> Blame:
        size = self._trace.values[change.end] - self._trace.values[change.start]
        suspects = list(self._suspects(change, 0))
        parts = [
            max(min(self._moved(effect[:, 0], change) / size for effect in suspect.effects), 0)
            for suspect in suspects
        ]
        surprises = np.sign(size) * self._surprises[change.onset : change.end + 1]
        spans = [span for span in (1, 2, 4, 8, 16) if span <= len(surprises)]
        shock = max(np.convolve(surprises, np.ones(n), "valid").max() / n**0.5 for n in spans)
        upset = float(expit(2 * (shock - _SHOCK)))
        # The rest is squared, since a model fitted to noisy readings understates every push.
        own = max(max(1 - sum(parts), 0) ** 2, _DOUBT, upset / 2)
        return _shared(change, suspects, parts, own, upset)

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
                    kept = actual[np.minimum(np.arange(len(actual)), earlier.end - earlier.start)]
                    effects = (
                        self._push(source, actual, parent.without(earlier, last)),
                        self._push(source, kept, np.full_like(kept, kept[0])),
                    )
                    reached = max(min(earlier.end, change.end - min(delays)), earlier.onset)
                    yield Suspect(parent, earlier._replace(end=reached), min(delays), effects)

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

    def _moved(self, push: Floats, change: Change) -> float:
        """How far a push that ends with the change moved a drift, which feels it at its readings."""
        first = change.end + 1 - len(push)
        steps = np.flatnonzero(self._trace.present[first : change.end + 1])
        path = np.append(0, lfilter([1], self._whole_recursion, push[steps]) if steps.size else [])
        return float(path[-1] - path[np.searchsorted(steps, change.start - first, "right")])

    @cached_property
    def _whole_recursion(self) -> Floats:
        """With its longer memory, which is in steps, put into readings."""
        pulse, gap = np.eye(1, _OWN_MEMORY_STEPS)[0], 1 / self._trace.present.mean()
        readings = np.ceil(np.arange(len(pulse)) / round(gap)).astype(np.intp)
        memory = self._push(self._trace.name, pulse, 0 * pulse)[:, 0]
        return np.asarray(polysub(self._recursion, np.bincount(readings, memory)))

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


def _shared(
    change: Change, suspects: list[Suspect], weights: list[float], own: float, upset: float
) -> Blame:
    """The model may be wrong, so a change that came just before is never wholly cleared."""
    shares = []
    for suspect, weight in zip(suspects, weights, strict=True):
        age = max(change.start - suspect.delay - suspect.change.end, 0)
        share = (1 - own) * weight / (sum(weights) or 1)
        shares.append((max(share, _DOUBT / (1 + (age / _DOUBT_STEPS) ** 2)), suspect))
    return Blame(shares, own, upset)

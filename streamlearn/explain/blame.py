"""How much of one change is owed to each earlier change in a parent.

The test is counterfactual: take the parent's change away, and ask the child's learned model what
would have been different. For a state, that is the chance of its move. For a drift, its size.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from streamlearn.explain.children import Child, Drift
from streamlearn.explain.traces import Change, StateTrace, Trace
from streamlearn.hmm.sensors import Floats

_UPSET_RATE = 0.004
"""The chance in a step that something outside the model forces a move."""
_TIMING = np.array([1, 0.3, 0.1])
"""How a move's chance counts at its own step and the next ones, since states are read inexactly."""
_SHOCK = 4.5  # standard deviations, at which a surprise is as likely an upset as not
_ALIKE_AGES = 0.5  # of the age, either way
_MODEL_WORTH = 0.2  # in moves seen
_DOUBT, _DOUBT_STEPS = 0.08, 20
"""The least share of a change just before, and the age at which that is halved."""
_MOST_SUSPECTS, _LEAD_STEPS = 8, 8


class Suspect(NamedTuple):
    trace: Trace
    change: Change
    """As far as it had gone in time to reach the child."""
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


def blame(child: Child, change: Change) -> Blame:
    return _of_drift(child, change) if isinstance(child, Drift) else _of_state(child, change)


def _of_state(child: Child, change: Change) -> Blame:
    before, after = child.trace.values[list(change)]
    logits = child.base[before] + child.shifts[change.end :][: len(_TIMING)]

    def chance(less: Floats) -> float:
        chances = softmax(logits - less[-len(logits) :], axis=1)[:, after]
        return float(np.max(_TIMING[: len(logits)] * chances)) + _UPSET_RATE

    suspects, foreseen = list(_suspects(child, change, len(logits) - 1)), chance(0 * logits)
    borne_out = [_borne_out(child.trace, change, suspect, foreseen) for suspect in suspects]
    nats = [
        max(math.log(actual / max(map(chance, suspect.effects))), 0)
        for suspect, actual in zip(suspects, borne_out, strict=True)
    ]
    actual = borne_out[int(np.argmax(nats))] if any(nats) else foreseen
    return _shared(change, suspects, nats, math.exp(-sum(nats)), _UPSET_RATE / actual)


def _borne_out(child: Trace, change: Change, suspect: Suspect, chance: float) -> float:
    """The model's chance of a move, unless it has been rarer this long after such a change.

    A model that knows only the parent's state takes an old change to be as potent as a new one.
    """
    parent, values = suspect.trace, child.values
    if not isinstance(parent, StateTrace):
        return chance
    onsets, arrived = parent.changes[:, 1], change.end - suspect.delay
    onsets = onsets[parent.values[onsets] == parent.values[suspect.change.end]]
    age = arrived - suspect.change.end
    ages = age + np.unique((age * _ALIKE_AGES * np.linspace(-1, 1, 64)).astype(np.intp))
    steps = np.add.outer(onsets, ages).ravel()
    steps = steps[(steps > 0) & (steps < len(values) - suspect.delay) & (steps != arrived)]
    steps = steps[parent.values[steps] == parent.values[arrived]] + suspect.delay
    steps = steps[values[steps - 1] == values[change.start]]
    moves = np.count_nonzero(values[steps] == values[change.end])
    rate = (moves + _MODEL_WORTH) / (len(steps) + _MODEL_WORTH / chance)
    return min(chance, float(rate) + _UPSET_RATE)


def _of_drift(child: Drift, change: Change) -> Blame:
    size = float(child.trace.values[change.end] - child.trace.values[change.start])
    suspects = list(_suspects(child, change, 0))
    parts = [
        max(min(child.moved(effect, change) / size for effect in suspect.effects), 0) if size else 0
        for suspect in suspects
    ]
    surprises = np.sign(size) * child.surprises[change.onset : change.end + 1]
    spans = [span for span in (1, 2, 4, 8, 16) if span <= len(surprises)]
    shock = max(np.convolve(surprises, np.ones(n), "valid").max() / n**0.5 for n in spans)
    upset = float(expit(2 * (shock - _SHOCK)))
    # The rest is squared, since a model fitted to noisy readings understates every push.
    own = max(max(1 - sum(parts), 0) ** 2, _DOUBT, upset / 2)
    return _shared(change, suspects, parts, own, upset)


def _suspects(child: Child, change: Change, beyond: int) -> Iterator[Suspect]:
    """The parents' changes that reach the child in time, from the last before its own began."""
    last, began = change.end + beyond, np.flatnonzero(child.trace.starts[: change.end + 1])[-1]
    for parent, delays in child.parents().items():
        bounds = [change.start - max(delays) - _LEAD_STEPS, min(last - min(delays), change.end)]
        first, end = np.searchsorted(parent.changes[:, 0], bounds)
        for row in parent.changes[max(first - 1, end - _MOST_SUSPECTS, 0) : end].tolist():
            if (earlier := Change(*row)).start < began:
                continue
            actual = parent.values[earlier.start : last + 1]
            kept = actual[np.minimum(np.arange(len(actual)), earlier.end - earlier.start)]
            effects = (
                child.push(parent, actual, parent.without(earlier, last)),
                child.push(parent, kept, np.full_like(kept, kept[0])),
            )
            reached = max(min(earlier.end, change.end - min(delays)), earlier.onset)
            yield Suspect(parent, Change(earlier.start, reached), min(delays), effects)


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

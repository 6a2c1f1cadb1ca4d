"""A child with states: its parents shift the logits of its transitions.

    P(j | i, x) ∝ exp(base[i, j] + x · weights[:, j])

The fit is to expected transitions, never to decoded states. It needs only each step's probabilities
before and after, and the total count of each move.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.hmm import inference
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.newton import maximise
from streamlearn.structure.ddin.responses import Fit, Sample
from streamlearn.structure.series import Features, Flags, Steps, whitened
from streamlearn.structure.signals import StateSignal, slimmed

_RIDGE, _BASE_RIDGE = 0.1, 0.01  # They keep a rule with no exceptions from infinite weights.
_LEAST_LOGIT = -30
_SAMPLED = 250  # steps for each state
_BLOCK = 512  # steps that stay in the processor's cache


class Transitions:
    """Parameters are flat, by state moved to: its column of `base`, then of `weights`."""

    def __init__(self, signal: StateSignal) -> None:
        found = signal.posterior
        self.signal = signal
        self.outputs, self.freedom = len(found.moves), len(found.moves) - 1
        self.samples = float(np.count_nonzero(signal.present))
        # A column of zeros comes first, so that each step has one before it.
        self._states = np.zeros((self.outputs, len(signal.starts) + 1), np.float32)
        self._states[:, 1:] = found.smoothed
        self._follows = (~signal.starts).astype(np.float32)
        self._moves = found.moves
        self._pairs = np.triu_indices(self.outputs, 1)
        self._drawn = _draw(self._states, signal.starts)

    def fit(
        self, features: Features, guess: Fit | None, tolerance: float, bar: float = -np.inf
    ) -> Fit:
        guess = guess or self._first_guess(len(features))
        value, at = maximise(
            partial(self._objective, features),
            partial(self._curvature, features),
            _flat(guess.base, guess.weights),
            tolerance,
            bar,
        )
        return Fit(value, *self._unflat(at))

    def glance(self, features: Features, guess: Fit) -> float:
        return self._objective(features, _flat(guess.base, guess.weights))[0]

    def residuals(self, features: Features, fit: Fit) -> Features:
        # What is left of a child that is always foreseen must not be blown up into a signal.
        return whitened(self._predict(features, fit.base, fit.weights)[1][1:], slight=1.0)

    def sample(self, features: Features, fit: Fit) -> Sample:
        inputs, chances = self._sample(features, fit.base, fit.weights)
        _, steps, weights = self._drawn
        return Sample(steps, inputs, weights * np.maximum(1 - (chances**2).sum(axis=0), 0))

    def share_explained(self, fit: Fit, without: Fit) -> float:
        return 1 - fit.log_likelihood / min(without.log_likelihood, -1e-9)

    def refreshed(self, features: Features, fit: Fit) -> "Transitions":
        """With the child smoothed again, given its parents as well as its readings."""
        if not len(features):
            return self
        process = self.signal.fit
        stay, enter, _ = process.hmm.likelihoods(process.data.only(process.modelled))
        pull = np.exp(_shift(features, fit.weights)).astype(np.float64).T
        odds = np.ascontiguousarray(_odds(fit.base), np.float64)
        found = inference.smooth(process.hmm.shares, odds, stay, enter, self.signal.starts, pull)
        return Transitions(replace(self.signal, posterior=slimmed(found)))

    def _first_guess(self, width: int) -> Fit:
        base = np.log(self._moves + 0.1)
        return Fit(0.0, base - base.mean(axis=1, keepdims=True), np.zeros((width, self.outputs)))

    def _unflat(self, at: Floats) -> tuple[Floats, Floats]:
        table = at.reshape(self.outputs, -1).T
        return table[: self.outputs], table[self.outputs :]

    def _ridge(self, width: int) -> Floats:
        return np.array(([_BASE_RIDGE] * self.outputs + [_RIDGE] * width) * self.outputs)

    def _predict(
        self, features: Features, base: Floats, weights: Floats
    ) -> tuple[float, Features, Floats]:
        """The expected log-likelihood, each step's residuals, and the moves that are predicted."""
        odds, rows = _odds(base), _shift(features, weights)
        value = np.vdot(self._moves, np.log(odds)) + _weighed(self._states, 1, self._follows, rows)
        totals, predicted = _compare(np.exp(rows, out=rows), odds, self._states, self._follows)
        value -= _weighed(self._states, 0, self._follows, np.log(totals, out=totals))
        return float(value), rows, predicted

    def _objective(self, features: Features, at: Floats) -> tuple[float, Floats]:
        """The expected log-likelihood under the ridge, and its gradient."""
        value, residuals, predicted = self._predict(features, *self._unflat(at))
        pull = self._ridge(len(features)) * at
        slope = _flat(self._moves - predicted, features @ residuals.T)
        return value - float(pull @ at) / 2, slope - pull

    def _sample(
        self, features: Features, base: Floats, weights: Floats
    ) -> tuple[Features, Features]:
        """The inputs at the drawn steps, and the chances of each move there."""
        states, steps, _ = self._drawn
        seen = features.take(steps, axis=1)
        chances = _odds(base).T.take(states, axis=1) * np.exp(_shift(seen, weights))
        dummies = np.eye(self.outputs, dtype=np.float32).take(states, axis=1)
        return np.vstack([dummies, seen]), chances / chances.sum(axis=0)

    def _curvature(self, features: Features, at: Floats) -> Floats:
        """The negative Hessian, summed by pairs of rival states so that nothing cancels."""
        inputs, chances = self._sample(features, *self._unflat(at))
        (one, other), states, width = self._pairs, self.outputs, len(inputs)
        rivalry = self._drawn[2] * chances[one] * chances[other]
        blocks = np.zeros((states, states, width, width))
        for i, j, weights in zip(one, other, rivalry, strict=True):
            telling = np.flatnonzero(weights > 1e-4 * weights.mean() + 1e-12)
            rows = inputs.take(telling, axis=1) * np.sqrt(weights[telling])
            blocks[i, j] = blocks[j, i] = -(rows @ rows.T)
        blocks[range(states), range(states)] = -blocks.sum(axis=1)
        curvature = blocks.transpose(0, 2, 1, 3).reshape(len(at), len(at))
        np.fill_diagonal(curvature, curvature.diagonal() * (1 + 1e-4) + self._ridge(len(features)))
        return curvature


def _flat(base: Floats, weights: NDArray[np.floating]) -> Floats:
    return np.concatenate([base, weights], dtype=np.float64).T.ravel()


def _odds(base: Floats) -> Features:
    logits = np.maximum(base - base.max(axis=1, keepdims=True), _LEAST_LOGIT)
    odds: Features = np.exp(logits, dtype=np.float32, order="C")
    return odds


def _shift(features: Features, weights: Floats) -> Features:
    """Each step's shift of each state's logit (states, steps), with the greatest made zero."""
    return _lowered(np.dot(weights.T.astype(np.float32), features))


@kernel
def _lowered(rows: Features) -> Features:
    top = rows[0].copy()
    for row in range(1, len(rows)):
        for t in range(len(top)):
            top[t] = max(top[t], rows[row, t])
    for row in range(len(rows)):
        for t in range(len(top)):
            rows[row, t] = max(rows[row, t] - top[t], np.float32(_LEAST_LOGIT))
    return rows


@kernel
def _weighed(states: Features, offset: int, follows: Features, rows: Features) -> float:
    """The sum of `rows`, weighted by the states before each step (0) or after it (1)."""
    total = 0.0
    for state in range(len(rows)):
        weights, row = states[state][offset:], rows[state]
        for t in range(len(row)):
            total += weights[t] * follows[t] * row[t]
    return total


@kernel
def _compare(
    pull: Features, odds: Features, states: Features, follows: Features
) -> tuple[Features, Floats]:
    """Overwrite `pull` with the residuals. Returns the odds' totals and the predicted moves."""
    size, steps = pull.shape
    totals, predicted = np.zeros((size, steps), np.float32), np.zeros((size, size))
    shares, arriving = np.empty((size, _BLOCK), np.float32), np.empty(_BLOCK, np.float32)
    for first in range(0, steps, _BLOCK):
        last = min(first + _BLOCK, steps)
        counted = follows[first:last]
        for i in range(size):
            total, before, share = totals[i][first:last], states[i][first:last], shares[i]
            for j in range(size):
                row, chance = pull[j][first:last], odds[i, j]
                for t in range(len(row)):
                    total[t] += chance * row[t]
            for t in range(len(total)):
                share[t] = before[t] * counted[t] / total[t]
        for j in range(size):
            row, after = pull[j][first:last], states[j][first + 1 : last + 1]
            arriving[:] = 0
            for i in range(size):
                share, chance, moved = shares[i], odds[i, j], np.float32(0)
                for t in range(len(row)):
                    flow = share[t] * chance * row[t]
                    arriving[t] += flow
                    moved += flow
                predicted[i, j] += moved
            for t in range(len(row)):
                row[t] = after[t] * counted[t] - arriving[t]
    return totals, predicted


@kernel
def _draw(states: Features, starts: Flags) -> tuple[Steps, Steps, Features]:
    """A few steps for each state left, and weights that make them stand for all.

    Half are spread evenly. Half lie at or just before a move, where a good model is most in doubt.
    """
    size, steps = len(states), len(starts)
    most = size * (_SAMPLED + 2)
    left, at, weights = np.empty(most, np.intp), np.empty(most, np.intp), np.empty(most, np.float32)
    drawn, owed, near = 0, 0.5, np.zeros(steps + 1)
    for state in range(size):
        there, all_there, all_near = states[state], 1e-9, 1e-9
        for t in range(steps - 1, -1, -1):
            near[t] = max(there[t] - there[t + 1], 0.0) + near[t + 1] / 2
            all_there, all_near = all_there + there[t], all_near + there[t] * near[t]
        for t in range(steps):
            chance = min(there[t] * _SAMPLED / 2 * (1 / all_there + near[t] / all_near), 1.0)
            owed += 0 if starts[t] else chance
            if owed >= 1 and drawn < most:
                left[drawn], at[drawn], weights[drawn] = state, t, there[t] / chance
                drawn, owed = drawn + 1, owed - 1
    return left[:drawn], at[:drawn], weights[:drawn]

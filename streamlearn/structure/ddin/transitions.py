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
from streamlearn.structure.signals import Features, StateSignal, whitened

_RIDGE, _BASE_RIDGE = 0.1, 0.01  # They keep a rule with no exceptions from infinite weights.
_SAMPLED = 250  # steps for each state


class Transitions:
    """Parameters are flat, by state moved to: its column of `base`, then of `weights`."""

    def __init__(self, signal: StateSignal) -> None:
        found, follows = signal.posterior, ~signal.starts
        self.signal = signal
        self.outputs, self.freedom = len(found.moves), len(found.moves) - 1
        self.samples = float(np.count_nonzero(signal.present))
        self._after = (found.smoothed * follows).astype(np.float32)
        self._before = (np.roll(found.smoothed, 1, axis=1) * follows).astype(np.float32)
        self._moves = found.moves
        self._pairs = np.triu_indices(self.outputs, 1)

    def fit(self, features: Features, guess: Fit | None, tolerance: float) -> Fit:
        guess = guess or self._first_guess(len(features))
        ridge = np.tile([_BASE_RIDGE] * self.outputs + [_RIDGE] * len(features), self.outputs)
        value, at = maximise(
            partial(self._objective, features, ridge),
            partial(self._curvature, features, ridge),
            _flat(guess.base, guess.weights),
            tolerance,
        )
        return Fit(value, *self._unflat(at))

    def residuals(self, features: Features, fit: Fit) -> Features:
        odds, pull = _odds(fit.base), _pull(features, fit.weights)[1]
        return whitened((self._after - pull * (odds.T @ (self._before / (odds @ pull))))[1:])

    def sample(self, features: Features, fit: Fit) -> Sample:
        steps, inputs, weights, chances = self._sample(features, fit.base, fit.weights)
        return Sample(steps, inputs, weights * (1 - (chances**2).sum(axis=0)))

    def share_explained(self, fit: Fit, without: Fit) -> float:
        return 1 - fit.log_likelihood / min(without.log_likelihood, -1e-9)

    def refreshed(self, features: Features, fit: Fit) -> "Transitions":
        """With the child smoothed again, given its parents as well as its readings."""
        process = self.signal.fit
        stay, enter, _ = process.hmm.likelihoods(process.data.only(process.modelled))
        pull = np.ascontiguousarray(_pull(features, fit.weights)[1].T, np.float64)
        odds = np.ascontiguousarray(_odds(fit.base), np.float64)
        found = inference.smooth(process.hmm.shares, odds, stay, enter, self.signal.starts, pull)
        return Transitions(replace(self.signal, posterior=found))

    def _first_guess(self, width: int) -> Fit:
        base = np.log(self._moves + 0.1)
        return Fit(0.0, base - base.mean(axis=1, keepdims=True), np.zeros((width, self.outputs)))

    def _unflat(self, at: Floats) -> tuple[Floats, Floats]:
        table = at.reshape(self.outputs, -1).T
        return table[: self.outputs], table[self.outputs :]

    def _objective(self, features: Features, ridge: Floats, at: Floats) -> tuple[float, Floats]:
        """The expected log-likelihood under the ridge, and its gradient."""
        base, weights = self._unflat(at)
        odds, (shift, pull) = _odds(base), _pull(features, weights)
        total = odds @ pull
        share = self._before / total
        by_step = _weighed(self._after, shift, self._before, np.log(total, out=total))
        residuals = self._after - pull * (odds.T @ share)
        slope = _flat(self._moves - odds * (share @ pull.T), features @ residuals.T)
        value = np.vdot(self._moves, np.log(odds)) + by_step - ridge @ at**2 / 2
        return float(value), slope - ridge * at

    def _sample(
        self, features: Features, base: Floats, weights: Floats
    ) -> tuple[NDArray[np.intp], Features, Features, Features]:
        """Steps drawn where a move is most in doubt: their inputs, weights and chances of moves."""
        odds, pull = _odds(base), _pull(features, weights)[1]
        leaving = 1 - odds.diagonal()[:, None] * pull / (odds @ pull)
        doubt = self._before * (leaving * (1.05 - leaving) + 1e-6)
        doubt *= _SAMPLED / (doubt.sum(axis=1, keepdims=True) + 1e-9)
        states, steps, made_up = _systematic_sample(doubt, self._before)
        dummies = np.eye(self.outputs, dtype=np.float32).take(states, axis=1)
        chances = odds.T.take(states, axis=1) * pull.take(steps, axis=1)
        inputs = np.vstack([dummies, features.take(steps, axis=1)])
        return steps, inputs, made_up, chances / chances.sum(axis=0)

    def _curvature(self, features: Features, ridge: Floats, at: Floats) -> Floats:
        """The negative Hessian, summed by pairs of rival states so that nothing cancels."""
        _, inputs, weights, chances = self._sample(features, *self._unflat(at))
        (one, other), states, width = self._pairs, self.outputs, len(inputs)
        rivalry = weights * chances[one] * chances[other]
        rivalry[rivalry < 1e-12] = 0  # Denormal numbers are slow.
        grams = (rivalry[:, None] * inputs).reshape(-1, inputs.shape[1]) @ inputs.T
        blocks = np.zeros((states, states, width, width))
        blocks[one, other] = blocks[other, one] = -grams.reshape(-1, width, width)
        blocks[range(states), range(states)] = -blocks.sum(axis=1)
        curvature = blocks.transpose(0, 2, 1, 3).reshape(len(at), len(at))
        np.fill_diagonal(curvature, curvature.diagonal() * (1 + 1e-4) + ridge)
        return curvature


@kernel
def _weighed(after: Features, shift: Features, before: Features, log_total: Features) -> float:
    total = 0.0
    for state in range(after.shape[0]):
        for t in range(after.shape[1]):
            total += after[state, t] * shift[state, t] - before[state, t] * log_total[state, t]
    return total


@kernel
def _systematic_sample(
    chances: Features, weights: Features
) -> tuple[NDArray[np.intp], NDArray[np.intp], Features]:
    """Rows and columns drawn with their `chances`, and their `weights` made up for that."""
    most = len(chances) * (_SAMPLED + 2)
    rows, columns = np.empty(most, np.intp), np.empty(most, np.intp)
    made_up, drawn, owed = np.empty(most, np.float32), 0, 0.5
    for row in range(chances.shape[0]):
        for column in range(chances.shape[1]):
            chance = min(chances[row, column], 1.0)
            owed += chance
            if owed >= 1 and drawn < most:
                rows[drawn], columns[drawn] = row, column
                made_up[drawn] = weights[row, column] / chance
                drawn, owed = drawn + 1, owed - 1
    return rows[:drawn], columns[:drawn], made_up[:drawn]


def _flat(base: Floats, weights: NDArray[np.floating]) -> Floats:
    return np.concatenate([base, weights]).T.ravel()


def _odds(base: Floats) -> Features:
    return np.exp(np.maximum(base - base.max(axis=1, keepdims=True), -30)).astype(np.float32)


def _pull(features: Features, weights: Floats) -> tuple[Features, Features]:
    """Each step's shift of each state's logit (states, steps), and its exponential."""
    shift = weights.T.astype(np.float32) @ features
    shift -= shift.max(axis=0)
    np.maximum(shift, -30, out=shift)
    return shift, np.exp(shift)

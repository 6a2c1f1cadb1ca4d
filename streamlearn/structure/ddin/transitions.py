"""A child with states: its parents shift the logits of its transitions.

    P(j | i, x) ∝ exp(base[i, j] + x · weights[:, j])

The fit is to expected transitions, never to decoded states. It needs only each step's probabilities
before and after, and the total count of each move.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from streamlearn.compiled import kernel
from streamlearn.hmm import inference
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.responses import Fit
from streamlearn.structure.signals import Features, StateSignal, whitened

_RIDGE, _BASE_RIDGE = 0.1, 0.01  # They keep a rule with no exceptions from infinite weights.
_CURVATURE_ROWS = 300  # for each state
_CONVERGED_NATS, _MOST_STEPS, _LONGEST_STEP = 0.1, 30, 5.0


class Transitions:
    def __init__(self, signal: StateSignal) -> None:
        found, follows = signal.posterior, ~signal.starts
        self.signal = signal
        self._after = (found.smoothed * follows).astype(np.float32)
        self._before = (np.roll(found.smoothed, 1, axis=1) * follows).astype(np.float32)
        self._moves = found.moves
        self.outputs, self.freedom = len(found.moves), len(found.moves) - 1
        self.samples = float(np.count_nonzero(signal.present))
        self._pairs = np.triu_indices(self.outputs, 1)

    def fit(self, features: Features, guess: Fit | None) -> Fit:
        """Newton's method, keeping the curvature for as long as it predicts well."""
        ridge = np.repeat([_BASE_RIDGE, _RIDGE], [self.outputs, len(features)])[:, None]
        at = np.vstack([guess.base, guess.weights]) if guess else self._first_guess(len(features))
        value, slope = self._objective(features, at, ridge)
        factor, first_value = None, value
        for _ in range(_MOST_STEPS):
            fresh = factor is None
            factor = factor or cho_factor(self._curvature(features, at, ridge), check_finite=False)
            step = cho_solve(factor, slope.T.ravel(), check_finite=False).reshape(at.T.shape).T
            promised = np.vdot(step, slope) / 2
            if promised < _CONVERGED_NATS + (value - first_value) / 500:
                value += promised
                break
            step *= min(1, _LONGEST_STEP / np.abs(step).max())
            for _ in range(8 if fresh else 1):
                new_value, new_slope = self._objective(features, at + step, ridge)
                if new_value > value:
                    break
                step /= 3
            gained = new_value - value
            if gained > 0:
                at, value, slope = at + step, new_value, new_slope
            elif fresh:
                break
            if not 0.7 < gained / promised < 1.3:
                factor = None
        return Fit(float(value), at[: self.outputs], at[self.outputs :])

    def residuals(self, features: Features, fit: Fit) -> Features:
        odds, pull = _odds(fit.base), _pull(features, fit.weights)[1]
        return whitened((self._after - pull * (odds.T @ (self._before / (odds @ pull))))[1:])

    def share_explained(self, fit: Fit, without: Fit) -> float:
        return 1 - fit.log_likelihood / min(without.log_likelihood, -1e-9)

    def refreshed(self, features: Features, fit: Fit) -> "Transitions":
        """With the child smoothed again, given its parents as well as its readings."""
        process = self.signal.fit
        stay, enter, _ = process.hmm.likelihoods(process.data.only(process.modelled))
        pull = np.ascontiguousarray(_pull(features, fit.weights)[1].T, np.float64)
        odds = _odds(fit.base).astype(np.float64)
        found = inference.smooth(process.hmm.shares, odds, stay, enter, self.signal.starts, pull)
        return Transitions(replace(self.signal, posterior=found))

    def _first_guess(self, width: int) -> Floats:
        base = np.log(self._moves + 0.1)
        return np.vstack([base - base.mean(axis=1, keepdims=True), np.zeros((width, self.outputs))])

    def _objective(self, features: Features, at: Floats, ridge: Floats) -> tuple[float, Floats]:
        """The expected log-likelihood under the ridge, and its gradient."""
        odds = _odds(at[: self.outputs])
        shift, pull = _pull(features, at[self.outputs :])
        total = odds @ pull
        share = self._before / total
        by_step = (self._after * shift - self._before * np.log(total)).sum(axis=0)
        value = np.vdot(self._moves, np.log(odds)) + by_step.sum(dtype=np.float64)
        residuals = self._after - pull * (odds.T @ share)
        slope = np.vstack([self._moves - odds * (share @ pull.T), features @ residuals.T])
        return float(value - np.sum(ridge * at**2) / 2), slope - ridge * at

    def _curvature_rows(self, features: Features, at: Floats) -> tuple[Features, Features]:
        """A weighted sample of (state before, step), drawn where a move is most in doubt."""
        odds, pull = _odds(at[: self.outputs]), _pull(features, at[self.outputs :])[1]
        leaving = 1 - odds.diagonal()[:, None] * pull / (odds @ pull)
        doubt = self._before * (leaving * (1.05 - leaving) + 1e-6)
        doubt *= _CURVATURE_ROWS / (doubt.sum(axis=1, keepdims=True) + 1e-9)
        states, steps, weights = _systematic_sample(doubt, self._before)
        dummies = np.eye(self.outputs, dtype=np.float32)[:, states]
        return np.vstack([dummies, features.take(steps, axis=1)]), weights

    def _curvature(self, features: Features, at: Floats, ridge: Floats) -> Floats:
        """The negative Hessian, ordered by state moved to, then by row of `at`."""
        inputs, weights = self._curvature_rows(features, at)
        chances = _pull(inputs, at)[1]
        chances /= chances.sum(axis=0)
        one, other = self._pairs
        rivalry = weights * chances[one] * chances[other]
        width, states = at.shape
        grams = (rivalry[:, None] * inputs).reshape(-1, inputs.shape[1]) @ inputs.T
        blocks = np.zeros((states, states, width, width))
        blocks[one, other] = blocks[other, one] = -grams.reshape(-1, width, width)
        diagonal = np.arange(states)
        own = -blocks.sum(axis=1)
        blocks[diagonal, diagonal] = own + (ridge + 1e-5 * own) * np.eye(width)
        return blocks.transpose(0, 2, 1, 3).reshape(at.size, at.size)


@kernel
def _systematic_sample(
    chances: Features, weights: Features
) -> tuple[NDArray[np.intp], NDArray[np.intp], Features]:
    """Rows and columns drawn with their `chances`, and their `weights` made up for that."""
    most = len(chances) * (_CURVATURE_ROWS + 2)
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


def _odds(base: Floats) -> Features:
    return np.exp(np.maximum(base - base.max(axis=1, keepdims=True), -30)).astype(np.float32)


def _pull(features: Features, weights: Floats) -> tuple[Features, Features]:
    """Each step's shift of each state's logit (states, steps), and its exponential."""
    shift = weights.T.astype(np.float32) @ features
    shift -= shift.max(axis=0)
    np.maximum(shift, -30, out=shift)
    return shift, np.exp(shift)

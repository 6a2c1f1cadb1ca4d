"""A child with states: its parents shift the logits of its transitions.

    P(j | i, x) ∝ exp(base[i, j] + x · weights[:, j])

The fit is to expected transitions, never to decoded states. It needs only each step's probabilities
before and after, and the total count of each move.
"""

from functools import cached_property

import numpy as np

from streamlearn.history import Window
from streamlearn.hmm import inference
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin import logits
from streamlearn.structure.ddin.newton import maximise
from streamlearn.structure.ddin.responses import Fit, Sample
from streamlearn.structure.series import Features, whitened
from streamlearn.structure.signals import StateSignal


class Transitions:
    def __init__(self, signal: StateSignal) -> None:
        self.signal = signal
        self.outputs, self.freedom = len(signal.moves), len(signal.moves) - 1
        self.samples = float(np.count_nonzero(signal.present))
        self._seen = signal.smoothed, signal.moves, signal.starts

    @cached_property
    def _drawn(self) -> logits.Drawn:
        return logits.draw(self.signal.smoothed, self.signal.starts)

    def fit(
        self, features: Features, guess: Fit | None, tolerance: float, bar: float = -np.inf
    ) -> Fit:
        table = _table(guess or self._first_guess(len(features)))
        value, table = maximise(table, features, self._seen, self._drawn, float(tolerance), bar)
        return Fit(value, table.T[: self.outputs], table.T[self.outputs :])

    def glance(self, features: Features, guess: Fit) -> float:
        return logits.likelihood(_table(guess), features, self._seen)[0]

    def residuals(self, features: Features, fit: Fit) -> Features:
        # What is left of a child that is always foreseen must not be blown up into a signal.
        return whitened(logits.likelihood(_table(fit), features, self._seen)[2][1:], 1.0)

    def sample(self, features: Features, fit: Fit) -> Sample:
        inputs, chances = logits.sampled(_table(fit), features, self._drawn)
        _, steps, weights = self._drawn
        return Sample(steps, inputs, weights * np.maximum(1 - (chances**2).sum(axis=0), 0))

    def share_explained(self, fit: Fit, without: Fit) -> float:
        return 1 - fit.log_likelihood / min(without.log_likelihood, -1e-9)

    def refreshed(self, features: Features, fit: Fit, window: Window) -> "Transitions":
        """With the child smoothed again, given its parents as well as its readings."""
        if not len(features):
            return self
        signal, table = self.signal, _table(fit)
        shown = signal.model.observed(np.flatnonzero(signal.model.modelled), window, signal.starts)
        stay, enter, _ = signal.model.hmm.likelihoods(shown)
        odds, pull = logits.odds_of(table).astype(np.float64), logits.pulls(table, features).T
        found = inference.smooth(signal.model.hmm.shares, odds, stay, enter, signal.starts, pull)
        return Transitions(signal.given(found))

    def _first_guess(self, width: int) -> Fit:
        base = np.log(self.signal.moves + 0.1)
        return Fit(0.0, base - base.mean(axis=1, keepdims=True), np.zeros((width, self.outputs)))


def _table(fit: Fit) -> Floats:
    return np.concatenate([fit.base, fit.weights]).T.copy()

"""A smooth child: an autoregression whose readings its parents shift."""

from copy import copy

import numpy as np
from scipy.ndimage import uniform_filter1d

from streamlearn.compiled import kernel
from streamlearn.history import Window
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.responses import Fit, Sample
from streamlearn.structure.series import Features, dot, standardised
from streamlearn.structure.signals import SmoothSignal

_ORDER = 3
_SAMPLED = 1_000
_BLOCK = 256  # steps that stay in the processor's cache
_NORMAL_ENOUGH = 3.5  # kurtosis; below it, weighing readings would only waste them
_TAIL = 8  # degrees of freedom of the Student's t that surprises are taken to follow
_SPELL = 15  # steps over which a calm or a stormy spell is judged


class Readings:
    outputs = freedom = 1

    def __init__(self, signal: SmoothSignal) -> None:
        self.signal = signal
        steps = np.flatnonzero(signal.present)
        seen, gaps = signal.values[steps], np.diff(steps, prepend=steps[0])
        run = np.cumsum(signal.starts)[steps]
        usable = (np.arange(len(steps)) >= _ORDER) & (run == np.roll(run, _ORDER))
        usable &= gaps <= 3 * np.median(gaps)
        moves = np.diff(seen, prepend=seen[0])
        # A level and moves span the same as plain lags, but are far less collinear.
        own = [np.ones(len(seen)), np.roll(seen, 1), *(np.roll(moves, n) for n in range(1, _ORDER))]
        self._rows = np.zeros((_ORDER + 2, len(signal.values)), np.float32)
        self._rows[:, steps] = [moves, *own]
        self._by_gap = np.zeros(len(signal.values), np.float32)
        self._by_gap[steps] = usable / np.sqrt(np.maximum(gaps, 1))
        self._root_weight, self._usable = self._by_gap, self._by_gap > 0
        self._readings = max(int(np.count_nonzero(usable)), 1)
        # A number that mostly stands still says no more than its moves do.
        self.samples = float(min(self._readings, 1 + 4 * int(np.count_nonzero(usable * moves))))

    def fit(
        self, features: Features, guess: Fit | None, tolerance: float, bar: float = -np.inf
    ) -> Fit:
        gram = _gram(self._rows, features, self._root_weight)
        inputs = gram[1:, 1:] + np.diag(1e-7 * gram.diagonal()[1:] + 1e-9)
        weights = np.linalg.solve(inputs, gram[1:, 0]).astype(np.float64)
        left = max(gram[0, 0] - weights @ gram[1:, 0], 0) + 1e-6 * gram[0, 0] + 1e-12
        log_likelihood = -self.samples / 2 * np.log(left / self.samples)
        return Fit(float(log_likelihood), weights[: _ORDER + 1], weights[_ORDER + 1 :, None])

    def glance(self, features: Features, guess: Fit) -> float:
        return self.fit(features, None, 0).log_likelihood

    def surprises(self, features: Features, fit: Fit) -> Floats:
        """Each step's residual in standard deviations."""
        left = self._rows[0] - fit.base @ self._rows[1:] - fit.weights[:, 0] @ features
        left *= self._usable
        surprises: Floats = left / (np.sqrt(left @ left / self._readings) + 1e-12)
        return surprises

    def residuals(self, features: Features, fit: Fit) -> Features:
        weighted = self.surprises(features, fit) * self._root_weight**2
        return standardised(weighted[None].astype(np.float32))

    def sample(self, features: Features, fit: Fit) -> Sample:
        usable = np.flatnonzero(self._usable)
        # The golden ratio spreads the steps evenly without falling in with any cycle.
        places = np.sort(np.arange(min(_SAMPLED, len(usable))) * 0.618034 % 1)
        steps = usable[(places * len(usable)).astype(int)]
        inputs = np.vstack([self._rows[1:].take(steps, axis=1), features.take(steps, axis=1)])
        return Sample(steps, inputs, (self._root_weight[steps] ** 2).astype(np.float32))

    def share_explained(self, fit: Fit, without: Fit) -> float:
        return float(-np.expm1(-2 * (fit.log_likelihood - without.log_likelihood) / self.samples))

    def refreshed(self, features: Features, fit: Fit, window: Window) -> "Readings":
        """With the wildest surprises counting for less."""
        present, weighed = self.signal.present, copy(self)
        surprises = self.surprises(features, fit)[present]
        weighed._root_weight = self._by_gap.copy()
        if np.mean(np.square(surprises) ** 2) > _NORMAL_ENOUGH:
            weighed._root_weight[present] *= np.sqrt(_trust(surprises))
        return weighed


@kernel
def _gram(own: Features, features: Features, root_weight: Features) -> Floats:
    """Of both sets of rows, weighted. Close neighbours need double precision."""
    size = len(own) + len(features)
    gram, block = np.zeros((size, size)), np.empty((size, _BLOCK))
    for first in range(0, len(root_weight), _BLOCK):
        weights = root_weight[first : first + _BLOCK]
        for i in range(size):
            values = own[i, first:] if i < len(own) else features[i - len(own), first:]
            row = block[i, : len(weights)]
            for t in range(len(row)):
                row[t] = np.float64(values[t]) * weights[t]
            for j in range(i + 1):
                gram[i, j] = gram[j, i] = gram[i, j] + dot(row, block[j])
    return gram


def _trust(surprises: Floats) -> Floats:
    """Each reading's weight: less in a stormy spell, and less if it is wild even for its spell."""
    squares = surprises**2
    around = (uniform_filter1d(squares, _SPELL) * _SPELL - squares) / (_SPELL - 1)
    variance = (1 + np.maximum(around, 0)) / 2
    weights: Floats = (_TAIL + 1) / (_TAIL * variance + squares)
    return weights

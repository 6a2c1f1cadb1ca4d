"""A score test of every parent at every delay, as one matrix product with a child's residuals.

It estimates what each term would gain, so that only the promising ones are fitted. Delays past the
first few are tested in pools of steps, which costs a sixteenth as much for each.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from streamlearn.structure.ddin.responses import Sample
from streamlearn.structure.ddin.score import ABOVE, Term
from streamlearn.structure.signals import THRESHOLDS, Features, Signal, SmoothSignal, whitened

_EXACT_DELAYS, _POOL = 12, 4
_LEAST_NOVELTY = 0.02


class Leftover(NamedTuple):
    """What a child's parents leave."""

    residuals: Features
    novelty: Features
    """The share of each feature's variance, at each delay, that the child's model lacks."""


class Screen:
    def __init__(self, signals: Sequence[Signal], max_delay: int) -> None:
        views = [pair for source, signal in enumerate(signals) for pair in _views(source, signal)]
        self.terms = [term for term, _ in views]
        """One for each view, with no delay."""
        self.sources = np.array([term.source for term in self.terms])
        self.widths = np.array([len(view) for _, view in views])
        self._firsts = np.cumsum(self.widths) - self.widths
        self._owners = np.repeat(self.sources, self.widths)
        self._exact = np.vstack([whitened(view) for _, view in views])
        self._near = min(max_delay, _EXACT_DELAYS) + 1
        self._far = range(_EXACT_DELAYS // _POOL + 1, -(-max_delay // _POOL) + 1)
        if max_delay <= _EXACT_DELAYS:
            self._far = range(0)
        else:
            self._pooled = np.vstack([whitened(_pool(view)) for _, view in views])
        far_delays = np.minimum(np.array(self._far, int) * _POOL, max_delay)
        self.delays = np.concatenate([np.arange(self._near), far_delays])
        self._by_step = np.ascontiguousarray(self._exact.T)
        self._probed = [delay for delay in (1, 4, 16) if delay <= 2 * max_delay]
        self._between_probes = np.array(
            [np.interp(self.delays, self._probed, probe) for probe in np.eye(len(self._probed))],
            np.float32,
        )

    def novelty(self, sample: Sample) -> Features:
        """In a control loop, a level says little that the switch's own past does not, yet that
        little is decisive. It changes slowly with the delay, so a few delays stand for all."""
        root = np.sqrt(sample.weights / (sample.weights.sum() + 1e-30))
        known = whitened(sample.inputs * root) / max(len(root), 1) ** 0.5
        left = []
        for delay in self._probed:
            seen = self._by_step.take(sample.steps - delay, axis=0, mode="clip") * root[:, None]
            left.append(np.einsum("ij,ij->j", seen, seen) - ((known @ seen) ** 2).sum(axis=0))
        novelty: Features = np.maximum(left, _LEAST_NOVELTY).T @ self._between_probes
        return novelty

    def gains(
        self, left: Leftover, first: int = 0, only: int | None = None
    ) -> NDArray[np.float32]:
        """The nats (views, delays) that each term would gain from step `first` on.

        With `only`, the other sources' views are skipped, and gain nothing.
        """
        residuals = left.residuals
        rows = slice(None) if only is None else slice(*np.searchsorted(self._owners, [only, only + 1]))
        scores = np.zeros((len(self._exact), len(self.delays)), np.float32)
        scores[rows, : self._near] = _scores(self._exact[rows], residuals, range(self._near), first)
        if self._far:
            far = _scores(self._pooled[rows], _pool(residuals), self._far, first // _POOL)
            scores[rows, self._near :] = far
        return np.add.reduceat(scores / left.novelty, self._firsts)

    def sharpened(self, residuals: Features, first: int, view: int, delay: int) -> int:
        """The best exact delay near one that was tested in a pool."""
        if delay < self._near:
            return int(delay)
        delays = range(delay - _POOL, min(delay + _POOL, self.delays[-1]) + 1)
        rows = self._exact[self._firsts[view] :][: self.widths[view]]
        return delays[int(_scores(rows, residuals, delays, first).sum(axis=0).argmax())]


def _views(source: int, signal: Signal) -> Iterator[tuple[Term, Features]]:
    yield from ((Term(source, 0, name), view) for name, view in signal.views.items())
    if isinstance(signal, SmoothSignal):
        # The tails are what a level and its bend show least of. The search moves them from there.
        for threshold in THRESHOLDS // 6, THRESHOLDS * 5 // 6:
            yield Term(source, 0, ABOVE, threshold=threshold), signal.above(threshold)


def _scores(
    features: Features, residuals: Features, delays: range, first: int
) -> NDArray[np.float32]:
    """Half the squared score (features, delays) of the residuals from step `first` on."""
    steps, reach = residuals.shape[1] - first, min(first, delays.stop)
    padded = np.zeros((len(residuals), reach + steps + delays.stop), np.float32)
    padded[:, reach : reach + steps] = residuals[:, first:]
    ahead = sliding_window_view(padded, reach + steps, axis=1)[:, delays.start : delays.stop]
    products = features[:, first - reach :] @ ahead.reshape(-1, reach + steps).T
    squares: NDArray[np.float32] = (products**2).reshape(len(features), len(residuals), -1).sum(1)
    return squares / (2 * steps)


def _pool(series: Features) -> Features:
    whole = series[:, : series.shape[1] // _POOL * _POOL]
    pooled: Features = sum(whole[:, first::_POOL] for first in range(_POOL)) / _POOL**0.5
    return pooled

"""A score test of every parent at every delay, as one matrix product with a child's residuals.

It estimates what each term would gain, so that only the promising ones are fitted. Delays past the
first few are tested in pools of steps, which costs a sixteenth as much for each.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamlearn.compiled import kernel
from streamlearn.structure.ddin.responses import Sample
from streamlearn.structure.ddin.score import Term
from streamlearn.structure.series import Features, Steps, pooled, whitened
from streamlearn.structure.signals import Signal

_EXACT_DELAYS, _POOL = 12, 4
_LEAST_NOVELTY, _LEAST_SEEN = 0.02, 0.5
_FEW_EVENTS = 50


class Leftover(NamedTuple):
    """What a child's parents leave."""

    residuals: Features
    sample: Sample
    novelty: Features
    """The share of each feature's variance, at each delay, that the child's model lacks."""


class Screen:
    """Of some signals, by their numbers as sources."""

    def __init__(self, signals: Mapping[int, Signal], max_delay: int, coarse: bool = False) -> None:
        """A `coarse` screen tests the near delays in pools too."""
        probes = [(s, *probe) for s, signal in signals.items() for probe in signal.probes.items()]
        self.terms = [term._replace(source=source) for source, term, _ in probes]
        """One for each view, with no delay."""
        self.sources = np.array([term.source for term in self.terms])
        self.widths = np.array([len(view) for *_, view in probes])
        self._firsts = np.cumsum(self.widths) - self.widths
        self._exact = np.vstack([view for *_, view in probes])
        self._near = range(1 if coarse else min(max_delay, _EXACT_DELAYS) + 1)
        self._far = range(0 if coarse else _EXACT_DELAYS // _POOL + 1, -(-max_delay // _POOL) + 1)
        far_delays = np.minimum(np.array(self._far, int) * _POOL, max_delay)
        self.delays = np.concatenate([self._near, far_delays])
        self._probed = [delay for delay in (1, 4, 16) if delay <= max(max_delay, 1)]
        self._between_probes = np.array(
            [np.interp(self.delays, self._probed, probe) for probe in np.eye(len(self._probed))],
            np.float32,
        )

    @cached_property
    def _pooled(self) -> Features:
        views = np.split(pooled(self._exact, _POOL), self._firsts[1:])
        return np.vstack([whitened(view) for view in views])

    def novelty(self, sample: Sample) -> Features:
        """In a control loop, a level says little that the switch's own past does not, yet that
        little is decisive. It changes slowly with the delay, so a few delays stand for all."""
        left = novelty(self._exact, sample, self._probed)
        shares: Features = np.maximum(left, _LEAST_NOVELTY).T @ self._between_probes
        return shares

    def gains(self, left: Leftover, first: int = 0) -> Features:
        """The nats (views, delays) that each term would gain from step `first` on."""
        [scores] = self._scores([left.residuals], first)
        return np.add.reduceat(scores / left.novelty, self._firsts)

    def rough_gains(self, residuals: Sequence[Features]) -> list[Features]:
        """For many children in one product, and as if each term were all news."""
        return [np.add.reduceat(scores, self._firsts) for scores in self._scores(residuals, 0)]

    def sharpened(self, residuals: Features, first: int, view: int, delay: int) -> int:
        """The best exact delay near one that was tested in a pool."""
        if delay in self._near:
            return int(delay)
        delays = range(delay - _POOL, min(delay + _POOL, self.delays[-1]) + 1)
        rows = self._exact[self._firsts[view] :][: self.widths[view]]
        return delays[int(_scores(rows, residuals, delays, first).sum(axis=(0, 1)).argmax())]

    def _scores(self, residuals: Sequence[Features], first: int) -> list[Features]:
        rows = np.vstack(residuals)
        scores = _scores(self._exact, rows, self._near, first)
        if self._far:
            far = _scores(self._pooled, pooled(rows, _POOL), self._far, first // _POOL)
            scores = np.concatenate([scores, far], axis=2)
        ends = np.cumsum([len(own) for own in residuals])
        return [own.sum(axis=1) for own in np.split(scores, ends[:-1], axis=1)]


def novelty(rows: Features, sample: Sample, delays: Sequence[int]) -> Features:
    """The variance (delays, rows) that is left of each row, given all that the child sees."""
    root = np.sqrt(sample.weights / (sample.weights.sum() + 1e-30))
    known = whitened(sample.inputs * root) / max(len(root), 1) ** 0.5
    left = []
    for delay in delays:
        seen, spread = _gather(rows, np.maximum(sample.steps - delay, 0), root)
        # The sample misses rare spikes, and must not make them seem known.
        missed = np.maximum(_LEAST_SEEN - spread, 0)
        left.append(spread + missed - ((seen @ known.T) ** 2).sum(axis=1))
    return np.array(left)


class BackgroundScreen:
    """Of one child's terms that are no edges."""

    def __init__(self, views: Mapping[Term, Features]) -> None:
        """`views` are whitened."""
        self.terms = list(views)
        self._rows = np.vstack(list(views.values()))
        self._firsts = np.cumsum([0, *map(len, views.values())])[:-1]

    def gains(self, residuals: Features, sample: Sample) -> Features:
        scores = ((self._rows @ residuals.T) ** 2).sum(axis=1) / (2 * residuals.shape[1])
        [left] = novelty(self._rows, sample, [0])
        return np.add.reduceat(scores / np.maximum(left, _LEAST_NOVELTY / 10), self._firsts)


def _scores(features: Features, residuals: Features, delays: range, first: int) -> Features:
    """Half the squared score (features, residuals, delays), from step `first` on."""
    steps, reach = residuals.shape[1] - first, min(first, delays.stop)
    padded = np.zeros((len(residuals), reach + steps + delays.stop), np.float32)
    padded[:, reach : reach + steps] = residuals[:, first:]
    ahead = sliding_window_view(padded, reach + steps, axis=1)[:, delays.start : delays.stop]
    ahead = np.ascontiguousarray(ahead).reshape(-1, reach + steps)
    seen = features[:, first - reach :]
    scores: Features = (seen @ ahead.T) ** 2 / (2 * steps)
    if np.any(_events(padded) < _FEW_EVENTS):
        # A score has no bound, but a term that meets n events gains at most n log(steps) nats.
        met = scores * (2 * steps) / (seen**2 @ (ahead**2).T + 1e-9)
        np.minimum(scores, met * np.log(steps), out=scores)
    return scores.reshape(len(features), len(residuals), -1)


def _events(residuals: Features) -> Features:
    """About how many steps hold all of each row's variance."""
    squares = residuals**2
    events: Features = squares.sum(axis=1) ** 2 / (np.einsum("ij,ij->i", squares, squares) + 1e-9)
    return events


@kernel
def _gather(rows: Features, steps: Steps, weights: Features) -> tuple[Features, Features]:
    """The rows at some steps, weighted, and the sum of each one's squares."""
    seen, spread = np.empty((len(rows), len(steps)), np.float32), np.zeros(len(rows), np.float32)
    for row in range(len(rows)):
        squares = np.float32(0)
        for i, step in enumerate(steps):
            seen[row, i] = value = rows[row, step] * weights[i]
            squares += value * value
        spread[row] = squares
    return seen, spread

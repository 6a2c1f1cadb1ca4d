"""A score test of every parent at every delay, as one matrix product with a child's residuals.

It estimates what each term would gain, so that only the promising ones are fitted. Delays past the
first few are tested in pools of steps, which costs a sixteenth as much for each.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from streamlearn.compiled import kernel
from streamlearn.structure.ddin.responses import Sample
from streamlearn.structure.ddin.score import Term
from streamlearn.structure.series import Features, Steps, dot, pooled, whiten
from streamlearn.structure.signals import Signal

POOL = 4
_EXACT_DELAYS = 12
_LEAST_NOVELTY, _LEAST_SEEN = 0.02, 0.5
_FEW_EVENTS = 50
_AT_ONCE = np.zeros(1, np.intp)


class Leftover(NamedTuple):
    """What a child's parents leave."""

    residuals: Features
    sample: Sample


class Delays(NamedTuple):
    near: range
    """Those that are tested exactly, in steps."""
    far: range
    """The later ones, in pools."""
    steps: Steps
    """Both, in steps."""
    probed: Steps
    """Those at which novelty is measured."""
    between: Features
    """(probed, delays): the weights that interpolate it."""


@cache
def delays_up_to(most: int) -> Delays:
    near = range(1, min(max(most, 1), _EXACT_DELAYS) + 1)
    far = range(_EXACT_DELAYS // POOL + 1, -(-most // POOL) + 1)
    steps = np.array([*near, *(min(pools * POOL, most) for pools in far)])
    probed = np.array([delay for delay in (1, 4, 16) if delay <= steps[-1]])
    between = [np.interp(steps, probed, probe) for probe in np.eye(len(probed))]
    return Delays(near, far, steps, probed, np.array(between, np.float32))


class Screen:
    """Of some signals, by their numbers as sources."""

    def __init__(self, signals: Mapping[int, Signal], max_delay: int) -> None:
        self.terms = [t._replace(source=s) for s, signal in signals.items() for t in signal.probes]
        """One for each view, with no delay."""
        views = [signals[t.source].view(t.view, t.threshold) for t in self.terms]
        self.sources = np.array([term.source for term in self.terms])
        self.widths = np.array([len(view) for view in views])
        self.firsts = np.cumsum(self.widths) - self.widths
        self.rows = self._whitened(np.concatenate(views))
        self._near, self._far, self.delays, self._probed, self._between = delays_up_to(max_delay)

    @cached_property
    def pooled_rows(self) -> Features:
        return self._whitened(pooled(self.rows, POOL))

    def _whitened(self, rows: Features) -> Features:
        for first, width in zip(self.firsts.tolist(), self.widths.tolist(), strict=True):
            whiten(rows[first : first + width], 0.0)
        return rows

    def novelty(self, sample: Sample) -> Features:
        """The share of each feature's variance, at each delay, that the child's model lacks.

        In a control loop, a level says little that the switch's own past does not, yet that
        little is decisive. It changes slowly with the delay, so a few delays stand for all.
        """
        shares: Features = (
            _novelty(self.rows, *sample, self._probed, _LEAST_NOVELTY) @ self._between
        )
        return shares

    def gains(self, residuals: Features, novelty: Features, first: int = 0) -> Features:
        """The nats (views, delays) that each term would gain from step `first` on."""
        scores = _scores(self.rows, residuals, self._near, first)
        if self._far:
            far = _scores(self.pooled_rows, pooled(residuals, POOL), self._far, first // POOL)
            scores = np.hstack([scores, far])
        return np.add.reduceat(scores / novelty, self.firsts)

    def sharpened(self, residuals: Features, first: int, view: int, delay: int) -> int:
        """The best exact delay near one that was tested in a pool."""
        if delay <= _EXACT_DELAYS:
            return int(delay)
        delays = range(delay - POOL, min(delay + POOL, self.delays[-1]) + 1)
        rows = self.rows[self.firsts[view] :][: self.widths[view]]
        return delays[int(_scores(rows, residuals, delays, first).sum(axis=0).argmax())]


class BackgroundScreen:
    """Of one child's terms that are no edges."""

    def __init__(self, terms: list[Term], widths: list[int], blocks: Sequence[Features]) -> None:
        """The `blocks` hold the terms' whitened features, in order."""
        self.terms, self._blocks = terms, blocks
        self._firsts = np.cumsum(widths) - widths

    def gains(self, left: Leftover) -> Features:
        residuals, sample = left
        scores = np.concatenate([np.vecdot(rows[:, None], residuals) for rows in self._blocks])
        novelty = [_novelty(rows, *sample, _AT_ONCE, _LEAST_NOVELTY / 10) for rows in self._blocks]
        gains = np.vecdot(scores, scores) / np.concatenate(novelty)[:, 0] / (2 * residuals.shape[1])
        return np.add.reduceat(gains, self._firsts)


def _scores(features: Features, residuals: Features, delays: range, first: int) -> Features:
    """Half the squared score (features, delays), from step `first` on."""
    steps, seen = residuals.shape[1] - first, features[:, max(first - delays.stop, 0) :]
    ahead, events = _ahead(residuals, delays.start, delays.stop, first, seen.shape[1])
    scores = (seen @ ahead.T) ** 2 / (2 * steps)
    if events < _FEW_EVENTS:
        # A score has no bound, but a term that meets n events gains at most n log(steps) nats.
        met = scores * (2 * steps) / (seen**2 @ (ahead**2).T + 1e-9)
        np.minimum(scores, met * np.log(steps), out=scores)
    summed: Features = scores.reshape(len(features), len(residuals), -1).sum(axis=1)
    return summed


@kernel
def _ahead(
    residuals: Features, soonest: int, stop: int, first: int, length: int
) -> tuple[Features, float]:
    """Each row from `first` on, brought forward by each delay, over the last `length` steps.

    It also tells about how few steps hold all of a row's variance.
    """
    ahead = np.empty((len(residuals) * (stop - soonest), length), np.float32)
    events, reach = np.inf, length - (residuals.shape[1] - first)
    for row in range(len(residuals)):
        values = residuals[row, first:]
        squares = fourths = np.float32(0)
        for t in range(len(values)):
            square = values[t] * values[t]
            squares, fourths = squares + square, fourths + square * square
        events = min(events, float(squares * squares / (fourths + 1e-9)))
        for delay in range(soonest, stop):
            moved, kept = (
                ahead[row * (stop - soonest) + delay - soonest],
                values[max(delay - reach, 0) :],
            )
            begin = max(reach - delay, 0)
            moved[:begin] = moved[begin + len(kept) :] = 0
            place = moved[begin:]
            for t in range(len(kept)):
                place[t] = kept[t]
    return ahead, events


@kernel
def _novelty(
    rows: Features, steps: Steps, inputs: Features, weights: Features, delays: Steps, least: float
) -> Features:
    """The variance (rows, delays) that is left of each row, given all that the child sees."""
    root, known = np.empty(len(steps), np.float32), np.empty(inputs.shape, np.float32)
    total = 1e-30
    for weight in weights:
        total += weight
    for n in range(len(steps)):
        root[n] = math.sqrt(weights[n] / total)
    for i in range(len(inputs)):
        for n in range(len(steps)):
            known[i, n] = inputs[i, n] * root[n]
    whiten(known, 0.0)
    left, seen = np.empty((len(rows), len(delays)), np.float32), np.empty(len(steps), np.float32)
    for row in range(len(rows)):
        values = rows[row]
        for d, delay in enumerate(delays):
            for n in range(len(steps)):
                seen[n] = values[np.uintp(max(steps[n] - delay, 0))] * root[n]
            # The sample misses rare spikes, and must not make them seem known.
            left[row, d] = max(dot(seen, seen), _LEAST_SEEN)
            for i in range(len(known)):
                left[row, d] -= dot(seen, known[i]) ** 2 / max(len(steps), 1)
            left[row, d] = max(left[row, d], least)
    return left

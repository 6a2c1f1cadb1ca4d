"""Terms that are near a given one: at another delay or threshold, or for part of the history."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.score import ABOVE, SEGMENTS, Term
from streamlearn.structure.series import Features, whitened
from streamlearn.structure.signals import THRESHOLDS, SmoothSignal


def shifted(term: Term) -> Iterator[Term]:
    for way in -1, 1:
        yield term._replace(delay=term.delay + way)
        if term.view == ABOVE:
            yield term._replace(threshold=term.threshold + way)


def best_threshold(
    family: AdditiveFamily, source: int, delay: int, residuals: Features
) -> tuple[float, Term] | None:
    """The threshold of a smooth source, at about this delay, that best splits the residuals."""
    signal, options = family.candidates.sources[source], []
    if not isinstance(signal, SmoothSignal):
        return None
    counts = np.cumsum(np.bincount(signal.bands, minlength=THRESHOLDS + 1))[:-1]
    spread = counts * (1 - counts / len(signal.bands)) + 1
    for near in range(max(delay - 2, 1), min(delay + 2, family.candidates.max_delay) + 1):
        sums = [np.bincount(signal.bands[:-near], row[near:], THRESHOLDS + 1) for row in residuals]
        gains = (np.cumsum(sums, axis=1)[:, :-1] ** 2).sum(axis=0) / spread / 2
        options.append((gains.max(), Term(source, near, ABOVE, threshold=int(gains.argmax()))))
    return max(options, default=None)


def respanned(family: AdditiveFamily, term: Term, residuals: Features) -> Iterator[Term]:
    """The term as one that began or ended part-way, if its effect is not the same throughout."""
    if term.part_time:
        yield term._replace(since=0, until=SEGMENTS)
        for way in -1, 1:
            if term.since and 0 < term.since + way < term.until:
                yield term._replace(since=term.since + way)
            if not term.current and term.since < term.until + way < SEGMENTS:
                yield term._replace(until=term.until + way)
        return
    view, steps = whitened(family.candidates.features([term])), residuals.shape[1]
    cuts = np.arange(SEGMENTS + 1) * steps // SEGMENTS
    parts = [view[:, a:b] @ residuals[:, a:b].T for a, b in pairwise(cuts)]
    before = np.cumsum(parts, axis=0)[:-1]
    gains = (before**2).sum(axis=(1, 2)) * steps / (2 * cuts[1:-1] * (steps - cuts[1:-1]) + 1)
    cut = 1 + int(gains.argmax())
    surcharge = family.price(term._replace(since=cut)) - family.price(term)
    if gains.max() > surcharge + before[0].size / 2:
        yield from (term._replace(since=cut), term._replace(until=cut))

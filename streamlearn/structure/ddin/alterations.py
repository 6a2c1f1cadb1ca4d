"""Terms that are near a given one: at another delay or threshold, or for part of the history."""

from collections.abc import Iterator

import numpy as np

from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.score import ABOVE, SEGMENTS, Term
from streamlearn.structure.series import Features, whitened
from streamlearn.structure.signals import THRESHOLDS, SmoothSignal

_LEAST_STRAY = 3.0  # nats


def shifted(term: Term) -> Iterator[Term]:
    for way in -1, 1:
        yield term._replace(delay=term.delay + way)
        if term.view == ABOVE:
            yield term._replace(threshold=term.threshold + way)
        for parts in way, 3 * way:
            if term.since and 0 < term.since + parts < term.until:
                yield term._replace(since=term.since + parts)
            if not term.current and term.since < term.until + parts < SEGMENTS:
                yield term._replace(until=term.until + parts)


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
    """The term as one that began later or ended sooner, if its effect is not the same throughout."""
    view = whitened(family.candidates.features([term]))
    ends = np.arange(term.since, term.until + 1) * residuals.shape[1] // SEGMENTS
    if len(ends) < 3:
        return
    scores = np.add.reduceat((view[:, None] * residuals)[..., : ends[-1]], ends[:-1], axis=2)
    shares = (
        np.cumsum(np.add.reduceat((view**2).sum(axis=0)[: ends[-1]], ends[:-1]))[:-1] / view.size
    )
    # A sum that strays far from zero before it comes back shows a change: a CUSUM test.
    strays = (np.cumsum(scores, axis=2)[..., :-1] ** 2).sum(axis=(0, 1))
    gains = strays / (2 * view.shape[1] * shares * (1 - shares) + 1)
    cut = term.since + 1 + int(gains.argmax())
    surcharge = family.price(term._replace(since=cut)) - family.price(term)
    if gains.max() > max(surcharge, _LEAST_STRAY) + scores[..., 0].size / 2:
        yield from (term._replace(since=cut), term._replace(until=cut))

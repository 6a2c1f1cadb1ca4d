"""The moves worth an exact fit, as judged by cheap score tests on the child's residuals."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from streamlearn.structure.ddin.penalty import VIEW_NATS
from streamlearn.structure.ddin.score import ABOVE, SEGMENTS, Parents, Term
from streamlearn.structure.ddin.screening import Leftover
from streamlearn.structure.signals import THRESHOLDS, Features, SmoothSignal, whitened

from streamlearn.structure.knobs import K
if TYPE_CHECKING:
    from streamlearn.structure.ddin.additive import AdditiveFamily

_PROPOSED = 3
# A score test misses what a term shares with those already there, so it needs only part of its price.
_PROMISING, _PROMISING_OWN_PAST = K('PR',0.7), 0.1
_OWN_LEAST_DELAY = 3  # Any sooner, and a smoothed state would know of the move to be predicted.
_RECENT = SEGMENTS * 3 // 4


def propose(family: "AdditiveFamily", parents: Parents) -> Iterator[Parents]:
    left = family.leftover(parents)
    residuals = left.residuals
    for term in _backgrounds(family, parents, residuals):
        yield parents | {term}
    if not family.scope.sources:
        yield from (parents | {term} for term in _repeats(family, left))
        return
    for term in screened(family, left, _PROPOSED):
        yield parents | {term}
    for term in screened(family, left, 1, since=_RECENT):
        yield parents | {term}
        for old in sorted(parents):
            if old.kind == term.kind and old.delay != term.delay and not old.part_time:
                yield parents - {old} | {old._replace(until=_RECENT), term}
    for term in sorted(filter(family.is_edge, parents)):
        for altered in (*_shifted(term), *_respanned(family, term, residuals)):
            if altered not in parents:
                yield parents - {term} | {altered}
    if family.scope.thorough:
        for term in sorted(filter(family.is_edge, parents)):
            others = parents - {term}
            for rival in _rivals(family, others, family.leftover(others)):
                yield others | {rival}
        yield from (parents | {term} for term in _rivals(family, parents, left))


def _rivals(family: "AdditiveFamily", parents: Parents, left: Leftover) -> Iterator[Term]:
    """The best terms to add to `parents`, with thresholds sought in full."""
    rivals = list(screened(family, left, _PROPOSED))
    yield from rivals
    near = {term.source: term.delay for term in [*rivals, *sorted(filter(family.is_edge, parents))]}
    for source, delay in near.items():
        yield from _thresholds(family, source, delay, left.residuals)


def screened(
    family: "AdditiveFamily",
    left: Leftover,
    most: int,
    since: int = 0,
    promising: float = _PROMISING,
) -> Iterator[Term]:
    """The most promising views of the sources in scope, each at its best delay."""
    screen, first = family.candidates.screen, left.residuals.shape[1] * since // SEGMENTS
    view_nats = np.array([[VIEW_NATS[term.view]] for term in screen.terms])
    prices = family.penalty.edge(screen.widths[:, None], screen.delays, view_nats, since > 0)
    promise = screen.gains(left, first) / prices
    promise[~np.isin(screen.sources, list(family.scope.sources))] = -1
    promise[:, : family.scope.least_delay] = -1
    for view in np.argsort(-promise.max(axis=1), kind="stable")[:most]:
        if promise[view].max() >= promising:
            delay = screen.sharpened(left.residuals, first, view, screen.delays[promise[view].argmax()])
            yield screen.terms[view]._replace(delay=delay, since=since)


def _repeats(family: "AdditiveFamily", left: Leftover) -> Iterator[Term]:
    """The child's own distant past: a cycle of its own, or a moving average, is no one's doing."""
    screen = family.candidates.screen
    promise = screen.gains(left, only=family.child) - screen.widths[:, None] * family.penalty.per_feature
    promise[:, :_OWN_LEAST_DELAY] = promise[[term.view == ABOVE for term in screen.terms]] = 0
    view, column = np.unravel_index(promise.argmax(), promise.shape)
    if promise[view, column] > K("SP",5):
        delay = screen.sharpened(left.residuals, 0, int(view), screen.delays[column])
        yield screen.terms[view]._replace(delay=delay)


def _backgrounds(family: "AdditiveFamily", parents: Parents, residuals: Features) -> list[Term]:
    """The child's own longer past, the clock and the drivers."""
    promise = {}
    for term, view in family.candidates.backgrounds(family.child):
        if term not in parents:
            gain = np.sum((view @ residuals.T) ** 2) / (2 * residuals.shape[1])
            needed = _PROMISING_OWN_PAST if term.source == family.child else _PROMISING
            if gain > needed * family.price(term):
                promise[term] = gain - needed * family.price(term)
    return sorted(promise, key=lambda term: -promise[term])[:_PROPOSED]


def _shifted(term: Term) -> Iterator[Term]:
    for way in -1, 1:
        yield term._replace(delay=term.delay + way)
        if term.view == ABOVE:
            yield term._replace(threshold=term.threshold + way)


def _thresholds(
    family: "AdditiveFamily", source: int, delay: int, residuals: Features
) -> Iterator[Term]:
    """The threshold of a smooth source, at about this delay, that best splits the residuals."""
    signal, best = family.candidates.sources[source], (0.0, 0, 0)
    if not isinstance(signal, SmoothSignal):
        return
    for near in range(max(delay - 2, family.scope.least_delay), delay + 3):
        bands, seen = signal.bands[: len(signal.bands) - near], residuals[:, near:]
        below = np.cumsum([np.bincount(bands, row, THRESHOLDS + 1) for row in seen], axis=1)[:, :-1]
        counts = np.cumsum(np.bincount(bands, minlength=THRESHOLDS + 1))[:-1]
        gains = (below**2).sum(axis=0) / (counts * (1 - counts / len(bands)) + 1) / 2
        best = max(best, (gains.max(), near, int(gains.argmax())))
    term = Term(source, best[1], ABOVE, threshold=best[2])
    if best[0] > _PROMISING * family.price(term):
        yield term


def _respanned(family: "AdditiveFamily", term: Term, residuals: Features) -> Iterator[Term]:
    """The term as one that began or ended part-way, if its effect is not the same throughout."""
    if term.part_time:
        yield term._replace(since=0, until=SEGMENTS)
        edge = "since" if term.since else "until"
        for moved in getattr(term, edge) - 1, getattr(term, edge) + 1:
            if 0 < moved < SEGMENTS:
                yield term._replace(**{edge: moved})
        return
    view, steps = whitened(family.candidates.features([term])), residuals.shape[1]
    cuts = np.arange(SEGMENTS + 1) * steps // SEGMENTS
    parts = [view[:, a:b] @ residuals[:, a:b].T for a, b in zip(cuts, cuts[1:], strict=False)]
    before = np.cumsum(parts, axis=0)[:-1]
    gains = (before**2).sum(axis=(1, 2)) * steps / (2 * cuts[1:-1] * (steps - cuts[1:-1]) + 1)
    cut = 1 + int(gains.argmax())
    if gains.max() > family.price(term._replace(since=cut)) - family.price(term) + before[0].size / 2:
        yield from (term._replace(since=cut), term._replace(until=cut))

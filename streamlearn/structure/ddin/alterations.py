"""Terms that are near a given one: at another delay or threshold, or for part of the history."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.score import ABOVE, SEGMENTS, Parents, Term
from streamlearn.structure.series import Features, whitened
from streamlearn.structure.signals import THRESHOLDS, SmoothSignal

_LATELY, _FURTHEST_MOVE = SEGMENTS * 13 // 16, 12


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


def ended(terms: Sequence[Term], cut: int) -> Parents:
    return frozenset(t._replace(until=cut) if t.since < cut < t.until else t for t in terms)


def begun(terms: Sequence[Term], cut: int) -> Parents:
    return frozenset(t._replace(since=cut) if t.since < cut < t.until else t for t in terms)


def respanned(
    family: AdditiveFamily, terms: Sequence[Term], residuals: Features
) -> Iterator[Parents]:
    """One source's terms, with a change in them put in, moved, shared or taken out."""
    for term in terms:
        if cut := _likeliest_cut(family, term, residuals):
            others = frozenset(terms) - {term}
            for cutting in begun, ended:
                yield from (cutting(terms, cut), others | cutting([term], cut))
    for cut in sorted({cut for term in terms for cut in term.cuts}):
        yield from (begun(terms, cut), ended(terms, cut))
        for moved in cut - 3, cut - 1, cut + 1, cut + 3:
            if 0 < moved < SEGMENTS:
                yield _with_cut_moved(terms, cut, moved, moved)
        yield _with_cut_moved(terms, cut, 0, SEGMENTS)


def redelayed(family: AdditiveFamily, term: Term, residuals: Features) -> Term | None:
    """The term at the delay that it has had of late, if that seems to be another one.

    A slow source looks much the same at either delay, so the test is of the difference alone.
    """
    steps, reach = residuals.shape[1], min(family.candidates.max_delay, term.delay + _FURTHEST_MOVE)
    first, delays = (
        steps * _LATELY // SEGMENTS,
        np.arange(max(term.delay - _FURTHEST_MOVE, 1), reach + 1),
    )
    if term.cuts or first < reach:
        return None
    view = whitened(family.candidates.view(term)[:, first - reach :])
    delayed = sliding_window_view(view, steps - first, axis=1)
    moves = delayed[:, reach - delays] - delayed[:, reach - term.delay, None]
    scores = (moves @ residuals[:, first:].T) ** 2
    gains = (scores.sum(axis=2) / (2 * np.einsum("ijk,ijk->ij", moves, moves) + 1)).sum(axis=0)
    if gains.max() < family.penalty.cut + len(view) * len(residuals) / 2:
        return None
    return term._replace(delay=int(delays[gains.argmax()]), since=_LATELY)


def _with_cut_moved(terms: Sequence[Term], cut: int, since: int, until: int) -> Parents:
    moved = (
        t._replace(
            since=since if t.since == cut else t.since, until=until if t.until == cut else t.until
        )
        for t in terms
    )
    return frozenset(term for term in moved if term.since < term.until)


def _likeliest_cut(family: AdditiveFamily, term: Term, residuals: Features) -> int | None:
    """Where the term's effect changes, if it does."""
    view = whitened(family.candidates.features([term]))
    ends = np.arange(term.since, term.until + 1) * residuals.shape[1] // SEGMENTS
    if len(ends) < 3:
        return None
    scores = np.add.reduceat((view[:, None] * residuals)[..., : ends[-1]], ends[:-1], axis=2)
    shares = (
        np.cumsum(np.add.reduceat((view**2).sum(axis=0)[: ends[-1]], ends[:-1]))[:-1] / view.size
    )
    # A sum that strays far from zero before it comes back shows a change: a CUSUM test.
    strays = (np.cumsum(scores, axis=2)[..., :-1] ** 2).sum(axis=(0, 1))
    gains = strays / (2 * view.shape[1] * shares * (1 - shares) + 1)
    cut = term.since + 1 + int(gains.argmax())
    return cut if gains.max() > family.penalty.cut + scores[..., 0].size / 2 else None

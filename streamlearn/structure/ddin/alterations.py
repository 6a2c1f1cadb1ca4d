"""Terms that are near a given one: at another delay or threshold, or for part of the history."""

from collections.abc import Iterator, Sequence

import numpy as np

from streamlearn.compiled import kernel
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.score import ABOVE, CROSSING, SEGMENTS, Parents, Term
from streamlearn.structure.series import Features, Steps, add_times, dot, whitened

_LATELY, _FURTHEST_MOVE = SEGMENTS * 13 // 16, 12


def shifted(term: Term) -> Iterator[Term]:
    for way in -1, 1:
        yield term._replace(delay=term.delay + way)
        if term.view in (ABOVE, CROSSING):
            yield from (term._replace(threshold=term.threshold + by * way) for by in (1, 2))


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
    gains = _gains_of_moving(view, residuals, first, reach - delays, reach - term.delay)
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
    if term.until - term.since < 2:
        return None
    view = whitened(family.candidates.features([term]))
    ends = np.arange(term.since, term.until + 1) * residuals.shape[1] // SEGMENTS
    gains = _gains_of_cutting(view, residuals, ends)
    cut = term.since + 1 + int(gains.argmax())
    return cut if gains.max() > family.penalty.cut + len(view) * len(residuals) / 2 else None


@kernel(brief=True)
def _gains_of_cutting(view: Features, residuals: Features, ends: Steps) -> Floats:
    """A sum that strays far from zero before it comes back shows a change: a CUSUM test."""
    gains, sums, share = np.zeros(len(ends) - 2), np.zeros((len(view), len(residuals))), 0.0
    for cut in range(len(gains)):
        for i in range(len(view)):
            seen = view[i, ends[cut] : ends[cut + 1]]
            share += dot(seen, seen) / view.size
            for j in range(len(residuals)):
                sums[i, j] += dot(seen, residuals[j, ends[cut] :])
                gains[cut] += sums[i, j] ** 2
        gains[cut] /= 2 * view.shape[1] * share * (1 - share) + 1
    return gains


@kernel
def _gains_of_moving(
    view: Features, residuals: Features, first: int, offsets: Steps, own: int
) -> Floats:
    """For the steps from `first` on, of reading the view from each offset in place of its `own`."""
    gains, move = np.zeros(len(offsets)), np.empty(residuals.shape[1] - first, np.float32)
    for place, offset in enumerate(offsets):
        for i in range(len(view)):
            move[:] = 0
            add_times(move, np.float32(1), view[i, offset:])
            add_times(move, np.float32(-1), view[i, own:])
            spread = 2 * dot(move, move) + 1
            for j in range(len(residuals)):
                gains[place] += dot(move, residuals[j, first:]) ** 2 / spread
    return gains

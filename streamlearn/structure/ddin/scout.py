"""What each term is expected to add to one child's parents, by score tests on what they leave."""

from functools import cached_property
from heapq import nlargest

import numpy as np

from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.penalty import VIEW_NATS, edge_prices
from streamlearn.structure.ddin.score import ABOVE, CHANGE, LEVEL, SEGMENTS, Parents, Term
from streamlearn.structure.ddin.screening import BackgroundScreen, Leftover, Screen
from streamlearn.structure.ddin.thresholds import best_thresholds
from streamlearn.structure.series import Features, Flags
from streamlearn.structure.signals import SmoothSignal

Promise = dict[Term, float]
"""What each term is expected to gain, as a share of its price."""

PROMISING = 0.7
"""A score test is only an estimate, so a term needs only part of its price to be fitted."""
_CLOSE_RIVAL = 0.6
_PROPOSED, _PROPOSED_CHEAPLY = 3, 8  # A switch or a number is quick to fit.
_OWN_LEAST_DELAY = 3  # Any sooner, and a smoothed state would know of the move to be predicted.


class Scout:
    def __init__(self, family: AdditiveFamily) -> None:
        self._family = family
        self._leftovers: dict[Parents, Leftover] = {}
        self._novelties: dict[Parents, Features] = {}
        self._gains: dict[tuple[Parents, int], Features] = {}

    def leftover(self, parents: Parents) -> Leftover:
        if parents not in self._leftovers:
            response = self._family.response
            known = self._family.features(parents), self._family.fit(parents)
            self._leftovers[parents] = Leftover(response.residuals(*known), response.sample(*known))
        return self._leftovers[parents]

    def gains(self, parents: Parents, since: int = 0) -> Features:
        """What each of the screen's terms (views, delays) would gain, from that segment on."""
        residuals, sample = self.leftover(parents)
        if parents not in self._novelties:
            self._novelties[parents] = self.screen.novelty(sample)
        if (parents, since) not in self._gains:
            first, novelty = residuals.shape[1] * since // SEGMENTS, self._novelties[parents]
            self._gains[parents, since] = self.screen.gains(residuals, novelty, first)
        return self._gains[parents, since]

    @cached_property
    def screen(self) -> Screen:
        return self._family.candidates.screen(self._family.scope.sources or [self._family.child])

    @cached_property
    def _in_scope(self) -> Flags:
        return np.array([term.source in self._family.scope.sources for term in self.screen.terms])

    @cached_property
    def _per_nat(self) -> list[Floats]:
        """One over each term's price, for all of the history and for a part; 0 if out of scope."""
        screen, penalty = self.screen, self._family.penalty
        terms = screen.widths, np.array([VIEW_NATS[t.view] for t in screen.terms]), screen.delays
        return [
            self._in_scope[:, None] / (edge_prices(penalty, *terms, part) + part * penalty.cut)
            for part in (False, True)
        ]

    def screened(self, parents: Parents, since: int = 0, without: int = -1) -> Promise:
        """The best few views of the sources in scope, each at its best delay."""
        screen, left = self.screen, self.leftover(parents)
        first = left.residuals.shape[1] * since // SEGMENTS
        promise = self.gains(parents, since) * self._per_nat[since > 0]
        bests = np.where(self._in_scope & (screen.sources != without), promise.max(axis=1), -np.inf)
        found: Promise = {}
        most = _PROPOSED_CHEAPLY if len(left.residuals) == 1 else _PROPOSED
        for view in np.argsort(-bests, kind="stable")[:most].tolist():
            if bests[view] > (PROMISING / 2 if found else -np.inf):
                delay = screen.delays[promise[view].argmax()]
                delay = screen.sharpened(left.residuals, first, view, delay)
                found[screen.terms[view]._replace(delay=delay, since=since)] = float(bests[view])
        return found

    @cached_property
    def _background_screen(self) -> BackgroundScreen:
        return self._family.candidates.background_screen(self._family.child)

    def backgrounds(self, parents: Parents) -> Promise:
        """The child's own longer past, the clock and the drivers."""
        screen = self._background_screen
        gains = zip(screen.terms, screen.gains(self.leftover(parents)).tolist(), strict=True)
        promise = {t: gain / self._family.price(t) for t, gain in gains if t not in parents}
        return {term: promise[term] for term in nlargest(_PROPOSED, promise, promise.__getitem__)}

    def repeats(self, parents: Parents) -> Promise:
        """The child's own distant past: a cycle of its own, or a moving average, is no edge."""
        screen, left, promise = self.screen, self.leftover(parents), {}
        gains = self.gains(parents) * (screen.delays >= _OWN_LEAST_DELAY)
        for view, term in enumerate(screen.terms):
            if term.view not in (LEVEL, CHANGE):
                continue
            delay = int(screen.delays[place := gains[view].argmax()])
            share = gains[view, place] / self._family.price(term._replace(delay=delay))
            if share > PROMISING:
                delay = screen.sharpened(left.residuals, 0, view, delay)
                promise[term._replace(delay=delay)] = float(share)
        return promise

    def thresholds(self, parents: Parents, near: list[Term]) -> Promise:
        """Of the sources of the terms `near`. A switch tries all, and their crossings too."""
        family, residuals = self._family, self.leftover(parents).residuals
        anyone = sorted(family.scope.sources) if family.response.outputs > 1 else []
        delays = dict.fromkeys(anyone, 1) | {term.source: term.delay for term in near}
        promise, most = Promise(), family.candidates.max_delay
        for source, delay in delays.items():
            if isinstance(signal := family.candidates.sources[source], SmoothSignal):
                found = best_thresholds(signal, source, residuals, delay, most)
                promise |= {
                    term: gain / family.price(term)
                    for term, gain in found.items()
                    if anyone or term.view == ABOVE
                }
        return {term: promise[term] for term in nlargest(_PROPOSED, promise, promise.__getitem__)}


def closest(promise: Promise) -> list[Term]:
    """The terms that promise enough, and nearly as much as the best."""
    bar = max(_CLOSE_RIVAL * max(promise.values(), default=0), PROMISING)
    return [term for term in promise if promise[term] >= bar]

"""The additive family as the search sees it: which moves are worth an exact fit.

Cheap score tests on the child's residuals rank the moves. They come in rounds, likeliest first,
and a round is proposed only if none before it held an improvement.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from heapq import nlargest
from itertools import groupby

import numpy as np
from msgspec import structs

from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.alterations import (
    ended,
    redelayed,
    respanned,
    shifted,
)
from streamlearn.structure.ddin.penalty import VIEW_NATS, edge_prices
from streamlearn.structure.ddin.score import CHANGE, LEVEL, SEGMENTS, CachedFamily, Parents, Term
from streamlearn.structure.ddin.screening import BackgroundScreen, Leftover, Screen
from streamlearn.structure.ddin.search import search
from streamlearn.structure.ddin.thresholds import best_thresholds
from streamlearn.structure.series import Features, Flags
from streamlearn.structure.signals import SmoothSignal

Promise = dict[Term, float]
"""What each term is expected to gain, as a share of its price."""

_PROPOSED, _PROPOSED_CHEAPLY = 3, 8  # A switch or a number is quick to fit.
# A score test is only an estimate, so a term needs only part of its price to be fitted.
_PROMISING, _CLOSE_RIVAL = 0.7, 0.6
_WEAK = 6  # times its price; a stronger source is more than a clock for the child's own past
_OWN_LEAST_DELAY = 3  # Any sooner, and a smoothed state would know of the move to be predicted.
_RECENT = SEGMENTS * 3 // 4, SEGMENTS * 29 // 32


class Proposer:
    def __init__(self, family: AdditiveFamily, thorough: bool = False) -> None:
        """A search that is not `thorough` only adds terms from the sources in scope."""
        self._family, self._thorough = family, thorough
        self.allows = family.allows
        self._bar = -np.inf
        self._leftovers: dict[Parents, Leftover] = {}
        self._novelties: dict[Parents, Features] = {}
        self._gains: dict[tuple[Parents, int], Features] = {}

    def climb(self, start: Parents, moves: int | None = None) -> Parents:
        """The parents that the search reaches from `start`, in at most `moves` moves."""
        child, settings = self._family.child, self._family.settings
        if moves:
            if settings.max_iterations is not None:
                moves = min(moves, settings.max_iterations)
            settings = structs.replace(settings, max_iterations=moves, restarts=0)
        return search({child: CachedFamily(self)}, {child: start}, settings)[child]

    def score(self, parents: Parents) -> float:
        return self._family.score(parents, self._bar)

    def orders(self, term: Term) -> bool:
        return False  # Every term is delayed.

    def proposals(self, parents: Parents) -> Iterator[Parents]:
        self._family.settle_on(parents)
        self._bar = self._family.score(parents)
        explores = self._family.settings.tabu_length or self._family.settings.restarts
        for moves in self._rounds(parents):
            allowed = [move for move in moves if move != parents and self.allows(move)]
            yield from allowed
            if not explores and any(self.score(move) > self._bar + 0.1 for move in allowed):
                return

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
            first = residuals.shape[1] * since // SEGMENTS
            self._gains[parents, since] = self.screen.gains(
                residuals, self._novelties[parents], first
            )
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
            if bests[view] > (_PROMISING / 2 if found else -np.inf):
                delay = screen.delays[promise[view].argmax()]
                delay = screen.sharpened(left.residuals, first, view, delay)
                found[screen.terms[view]._replace(delay=delay, since=since)] = float(bests[view])
        return found

    def _rounds(self, parents: Parents) -> Iterator[Iterable[Parents]]:
        family = self._family
        others = self.screened(parents) if family.scope.sources else self._repeats(parents)
        promise = others | self._backgrounds(parents) if self._thorough else others
        yield (parents | {term} for term in _close(promise))
        yield (parents | {term} for term in promise if promise[term] >= _PROMISING)
        if self._thorough:
            yield self._shifts(parents)
            yield (parents - {term} for term in sorted(parents))
        if self._thorough and family.scope.sources:
            yield self._mergers(parents)
            yield self._changes(parents)
            yield self._rivals(parents, others)
            yield self._replacements(parents)

    @cached_property
    def _background_screen(self) -> BackgroundScreen:
        return self._family.candidates.background_screen(self._family.child)

    def _backgrounds(self, parents: Parents) -> Promise:
        """The child's own longer past, the clock and the drivers."""
        screen = self._background_screen
        gains = zip(screen.terms, screen.gains(self.leftover(parents)).tolist(), strict=True)
        promise = {t: gain / self._family.price(t) for t, gain in gains if t not in parents}
        return {term: promise[term] for term in nlargest(_PROPOSED, promise, promise.__getitem__)}

    def _repeats(self, parents: Parents) -> Promise:
        """The child's own distant past: a cycle of its own, or a moving average, is no edge."""
        screen, left, promise = self.screen, self.leftover(parents), {}
        gains = self.gains(parents) * (screen.delays >= _OWN_LEAST_DELAY)
        for view, term in enumerate(screen.terms):
            if term.view not in (LEVEL, CHANGE):
                continue
            delay = int(screen.delays[place := gains[view].argmax()])
            share = gains[view, place] / self._family.price(term._replace(delay=delay))
            if share > _PROMISING:
                delay = screen.sharpened(left.residuals, 0, view, delay)
                promise[term._replace(delay=delay)] = float(share)
        return promise

    def _shifts(self, parents: Parents) -> Iterator[Parents]:
        family = self._family
        for term in family.edges(parents):
            for move in (
                parents - {term} | {moved} for moved in shifted(term) if moved not in parents
            ):
                if self.allows(move) and family.may_reach(move, family.fit(parents).log_likelihood):
                    yield move

    def _mergers(self, parents: Parents) -> Iterator[Parents]:
        """A level in place of all its source's terms, since its changes add up to it."""
        for source, terms in self._by_source(parents).items():
            if len(terms) > 1:
                merged = parents - {*terms} | {Term(source, terms[0].delay)}
                yield merged
                # The level may bring a trend with it, which its changes do not.
                if len(terms) > 2:
                    yield from (merged | {term} for term in self._backgrounds(merged))

    def _changes(self, parents: Parents) -> Iterator[Parents]:
        """Terms that began or ended part-way, and delays that are no longer what they were."""
        residuals = self.leftover(parents).residuals
        for terms in self._by_source(parents).values():
            for altered in respanned(self._family, terms, residuals):
                yield parents - {*terms} | altered
            for term in terms:
                if moved := redelayed(self._family, term, residuals):
                    yield parents - {*terms} | ended(terms, moved.since) | {moved}
        for since in _RECENT:
            for term, promise in self.screened(parents, since).items():
                if promise >= _PROMISING:
                    yield parents | {term}
                    old = self._by_source(parents).get(term.source, [])
                    yield parents - {*old} | ended(old, since) | {term}

    def _by_source(self, parents: Parents) -> dict[int, list[Term]]:
        groups = groupby(self._family.edges(parents), key=lambda term: term.source)
        return {source: list(terms) for source, terms in groups}

    def _rivals(self, parents: Parents, additions: Promise) -> Iterator[Parents]:
        """Other terms in each one's place, since a proxy that came first can keep a cause out."""
        edges = self._family.edges(parents)
        for term in edges:
            others = parents - {term}
            promise = self.screened(others)
            for rivals in promise, self._thresholds(others, [*promise, term]):
                yield from (others | {rival} for rival in _close(rivals))
        additions = self._thresholds(parents, [*additions, *edges])
        yield from (parents | {term} for term in _close(additions))

    def _replacements(self, parents: Parents) -> Iterator[Parents]:
        """Another source, or the child's own past, in place of all of one source's terms."""
        family = self._family
        for source, terms in self._by_source(parents).items():
            others = parents - {*terms}
            promise = self.screened(others, without=source)
            promise |= self._thresholds(others, [*promise, *terms])
            if family.gain(others, frozenset(terms)) < _WEAK * family.price(terms[0]):
                promise |= self._backgrounds(others)
            rivals = [term for term in _close(promise | self.screened(others)) if term in promise]
            yield from (others | {rival} for rival in rivals)
            for rival in sorted({rival.source for rival in rivals if family.is_edge(rival)}):
                own = (term for term in promise if term.source == rival)
                yield others | {*nlargest(2, own, promise.__getitem__)}

    def _thresholds(self, parents: Parents, near: list[Term]) -> Promise:
        """Of the sources of the terms `near`. A switch can be thrown by any, so it tries all."""
        family, residuals = self._family, self.leftover(parents).residuals
        delays = dict.fromkeys(
            sorted(family.scope.sources) if family.response.outputs > 1 else [], 1
        )
        promise: Promise = {}
        for source, delay in (delays | {term.source: term.delay for term in near}).items():
            if isinstance(signal := family.candidates.sources[source], SmoothSignal):
                found = best_thresholds(
                    signal, source, residuals, delay, family.candidates.max_delay
                )
                promise |= {term: gain / family.price(term) for term, gain in found.items()}
        return {term: promise[term] for term in nlargest(_PROPOSED, promise, promise.__getitem__)}


def _close(promise: Promise) -> list[Term]:
    """The terms that promise enough, and nearly as much as the best."""
    bar = max(_CLOSE_RIVAL * max(promise.values(), default=0), _PROMISING)
    return [term for term in promise if promise[term] >= bar]

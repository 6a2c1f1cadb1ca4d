"""The additive family as the search sees it: which moves are worth an exact fit.

The scout's score tests rank the moves. They come in rounds, likeliest first,
and a round is proposed only if none before it held an improvement.
"""

from collections.abc import Iterable, Iterator
from heapq import nlargest
from itertools import groupby

import numpy as np
from msgspec import structs

from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.alterations import (
    ended,
    redelayed,
    respanned,
    shifted,
)
from streamlearn.structure.ddin.score import SEGMENTS, CachedFamily, Parents, Term
from streamlearn.structure.ddin.scout import PROMISING, Promise, Scout, closest
from streamlearn.structure.ddin.search import search

_WEAK = 6  # times its price; a stronger source is more than a clock for the child's own past
_RECENT = SEGMENTS * 3 // 4, SEGMENTS * 29 // 32


class Proposer:
    def __init__(self, family: AdditiveFamily, thorough: bool = False) -> None:
        """A search that is not `thorough` only adds terms from the sources in scope."""
        self._family, self._thorough = family, thorough
        self.allows, self.scout = family.allows, Scout(family)
        self._bar = -np.inf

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

    def _rounds(self, parents: Parents) -> Iterator[Iterable[Parents]]:
        family = self._family
        others = (
            self.scout.screened(parents) if family.scope.sources else self.scout.repeats(parents)
        )
        promise = others | self.scout.backgrounds(parents) if self._thorough else others
        yield (parents | {term} for term in closest(promise))
        yield (parents | {term} for term in promise if promise[term] >= PROMISING)
        if self._thorough:
            yield self._shifts(parents)
            yield (parents - {term} for term in sorted(parents))
        if self._thorough and family.scope.sources:
            yield self._mergers(parents)
            yield self._changes(parents)
            yield self._rivals(parents, others)
            yield self._replacements(parents)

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
                    yield from (merged | {term} for term in self.scout.backgrounds(merged))

    def _changes(self, parents: Parents) -> Iterator[Parents]:
        """Terms that began or ended part-way, and delays that are no longer what they were."""
        residuals = self.scout.leftover(parents).residuals
        for terms in self._by_source(parents).values():
            for altered in respanned(self._family, terms, residuals):
                yield parents - {*terms} | altered
            for term in terms:
                if moved := redelayed(self._family, term, residuals):
                    yield parents - {*terms} | ended(terms, moved.since) | {moved}
        for since in _RECENT:
            for term, promise in self.scout.screened(parents, since).items():
                if promise >= PROMISING:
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
            promise = self.scout.screened(others)
            for rivals in promise, self.scout.thresholds(others, [*promise, term]):
                yield from (others | {rival} for rival in closest(rivals))
        additions = self.scout.thresholds(parents, [*additions, *edges])
        yield from (parents | {term} for term in closest(additions))

    def _replacements(self, parents: Parents) -> Iterator[Parents]:
        """Another source, or the child's own past, in place of all of one source's terms."""
        family = self._family
        for source, terms in self._by_source(parents).items():
            others = parents - {*terms}
            promise = self.scout.screened(others, without=source)
            promise |= self.scout.thresholds(others, [*promise, *terms])
            if family.gain(others, frozenset(terms)) < _WEAK * family.price(terms[0]):
                promise |= self.scout.backgrounds(others)
            rivals = [
                term for term in closest(promise | self.scout.screened(others)) if term in promise
            ]
            yield from (others | {rival} for rival in rivals)
            for rival in sorted({rival.source for rival in rivals if family.is_edge(rival)}):
                own = (term for term in promise if term.source == rival)
                yield others | {*nlargest(2, own, promise.__getitem__)}

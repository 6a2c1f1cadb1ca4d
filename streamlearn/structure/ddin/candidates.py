"""Everything that may enter a child's model, and each term's features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamlearn.structure.ddin.score import ABOVE, SEGMENTS, Term
from streamlearn.structure.ddin.screening import Screen
from streamlearn.structure.signals import THRESHOLDS, Background, Features, Signal, SmoothSignal, Source, whitened


@dataclass(frozen=True)
class Scope:
    """Which other signals one child's search may draw on."""

    sources: frozenset[int] = frozenset()
    required: frozenset[str] = frozenset()
    """Processes that must stay among its parents."""
    least_delay: int = 1
    thorough: bool = False
    """Whether to try rivals in each term's place: a proxy that came first can keep a cause out."""


class Candidates:
    """Sources are numbered: first the signals, then the backgrounds."""

    def __init__(
        self,
        signals: Sequence[Signal],
        backgrounds: Sequence[Background],
        max_delay: int,
        seasons: Sequence[int] = (),
    ) -> None:
        """`seasons` are the steps in a day and the like: a child may repeat itself after them."""
        self.signals, self.max_delay, self._seasons = signals, max_delay, seasons
        self.sources: list[Source] = [*signals, *backgrounds]
        self.screen = Screen(signals, max_delay)
        starts = signals[0].starts
        steps = np.arange(len(starts))
        self._into_run = steps - np.maximum.accumulate(np.where(starts, steps, 0))
        self._one_run = not starts[1:].any()
        self._shared = self._whitened(self._background_terms(None))
        self._own: dict[int, list[tuple[Term, Features]]] = {}

    def process(self, source: int) -> str | None:
        return self.sources[source].process

    def backgrounds(self, child: int) -> list[tuple[Term, Features]]:
        """The terms that are no edges and are open to `child`, with their whitened features."""
        if child not in self._own:
            own = [Term(child, 1, view) for view in self.signals[child].own_past]
            own += [Term(child, delay) for delay in self._seasons]
            self._own[child] = self._whitened(own + self._background_terms(child))
        return self._shared + self._own[child]

    def _background_terms(self, child: int | None) -> list[Term]:
        return [
            Term(index, 0, view)
            for index, source in enumerate(self.sources)
            if isinstance(source, Background) and source.only == child
            for view in source.views
        ]

    def _whitened(self, terms: list[Term]) -> list[tuple[Term, Features]]:
        return [(term, whitened(self.features([term]))) for term in terms]

    def view(self, term: Term) -> Features:
        source = self.sources[term.source]
        if isinstance(source, SmoothSignal) and term.view == ABOVE:
            return source.above(term.threshold)
        if isinstance(source, Background) or term.view in source.views:
            return source.views[term.view]
        return source.own_past[term.view]

    def width(self, term: Term) -> int:
        return 1 if term.view == ABOVE else len(self.view(term))

    def offers(self, term: Term) -> bool:
        source = self.sources[term.source]
        if term.view == ABOVE:
            return isinstance(source, SmoothSignal) and 0 <= term.threshold < THRESHOLDS
        return term.view in source.views

    def features(self, terms: Sequence[Term]) -> Features:
        """The terms' views, delayed. Where a term cannot see or does not hold, it is zero."""
        views, steps = [self.view(term) for term in terms], len(self._into_run)
        features = np.zeros((sum(map(len, views)), steps), np.float32)
        row = 0
        for term, view in zip(terms, views, strict=True):
            first, last = (steps * part // SEGMENTS for part in (term.since, term.until))
            first = max(first, term.delay)
            rows = features[row : row + len(view)]
            if first < last:
                rows[:, first:last] = view[:, first - term.delay : last - term.delay]
            if not self._one_run:
                rows *= self._into_run >= term.delay
            row += len(view)
        return features

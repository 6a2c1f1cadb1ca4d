"""Everything that may enter a child's model, and each term's features."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from streamlearn.structure.ddin.score import ABOVE, SEGMENTS, Parents, Term
from streamlearn.structure.ddin.screening import Screen
from streamlearn.structure.series import MEMORY_VIEWS, Features, whitened
from streamlearn.structure.signals import THRESHOLDS, Background, Signal, SmoothSignal, Source

_NESTED = "trend", "curve"  # views that another one holds whole

FEW_SIGNALS = 32
"""Up to this many are screened at every move. Of more, each child keeps a shortlist."""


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
        self._backgrounds = backgrounds
        starts = signals[0].starts
        steps = np.arange(len(starts))
        self._into_run = steps - np.maximum.accumulate(np.where(starts, steps, 0))
        self._one_run = not starts[1:].any()

    def renewed(self, signals: Sequence[Signal]) -> "Candidates":
        return Candidates(signals, self._backgrounds, self.max_delay, self._seasons)

    def process(self, source: int) -> str | None:
        return self.sources[source].process

    def screen(self, sources: Iterable[int]) -> Screen:
        """Of these signals, and perhaps of others."""
        signals = {source: self.signals[source] for source in sorted(sources)}
        if len(self.signals) <= FEW_SIGNALS and len(signals) > 1:
            return self._whole_screen
        return Screen(signals, self.max_delay)

    @cached_property
    def _whole_screen(self) -> Screen:
        return Screen(dict(enumerate(self.signals)), self.max_delay)

    def backgrounds(self, child: int) -> dict[Term, Features]:
        """The terms that are no edges and are open to `child`, with their whitened features."""
        own = [Term(child, 1, view) for view in self.signals[child].own_past]
        own += [Term(child, delay) for delay in self._seasons]
        return self._shared | self._whitened(own + self._background_terms(child))

    def clock(self, child: int) -> Parents:
        """The terms that tell a child the time."""
        terms = self._background_terms(None) + self._background_terms(child)
        return frozenset(term for term in terms if self.is_clock(term) and term.view not in _NESTED)

    def is_clock(self, term: Term) -> bool:
        source = self.sources[term.source]
        return isinstance(source, Background) and not source.is_driver

    @cached_property
    def _shared(self) -> dict[Term, Features]:
        return self._whitened(self._background_terms(None))

    def _background_terms(self, child: int | None) -> list[Term]:
        return [
            Term(index, 0, view)
            for index, source in enumerate(self._backgrounds, len(self.signals))
            if source.only == child
            for view in source.views
        ]

    def _whitened(self, terms: list[Term]) -> dict[Term, Features]:
        return {term: whitened(self.features([term])) for term in terms}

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
        return term.view in source.views or term.view in MEMORY_VIEWS

    def features(self, terms: Sequence[Term]) -> Features:
        """The terms' views, delayed. Where a term cannot see or does not hold, it is zero."""
        views, steps = [self.view(term) for term in terms], len(self._into_run)
        features = np.empty((sum(map(len, views)), steps), np.float32)
        row = 0
        for term, view in zip(terms, views, strict=True):
            first, last = (steps * part // SEGMENTS for part in (term.since, term.until))
            first = max(first, term.delay)
            rows = features[row : row + len(view)]
            rows[:, :first] = rows[:, last:] = 0
            if first < last:
                rows[:, first:last] = view[:, first - term.delay : last - term.delay]
            if not self._one_run:
                rows *= self._into_run >= term.delay
            row += len(view)
        return features

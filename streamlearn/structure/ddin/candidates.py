"""Everything that may enter a child's model, and each term's features."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.score import ABOVE, CROSSING, SEGMENTS, Parents, Term
from streamlearn.structure.ddin.screening import BackgroundScreen, Screen
from streamlearn.structure.series import MEMORY_VIEWS, Features, steps_since, whiten
from streamlearn.structure.signals import THRESHOLDS, Background, Signal, SmoothSignal, Source

Rows = TypeVar("Rows", Features, Floats)

_NESTED = "trend", "curve"  # views that another one holds whole
_CONTROLS = 12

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
        self._into_run = steps_since(signals[0].starts).astype(np.int32)
        self._background_terms: dict[int | None, list[Term]] = defaultdict(list)
        for index, source in enumerate(backgrounds, len(signals)):
            self._background_terms[source.only] += [Term(index, 0, view) for view in source.views]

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

    @cached_property
    def controls(self) -> Screen:
        """Of a few signals that stand for all."""
        sources = np.linspace(0, len(self.signals) - 1, _CONTROLS).astype(int).tolist()
        return Screen({source: self.signals[source] for source in sources}, self.max_delay)

    def backgrounds(self, child: int) -> list[Term]:
        """The terms that are no edges and are open to `child`."""
        own = [Term(child, 1, view) for view in MEMORY_VIEWS]
        own += [Term(child, delay) for delay in self._seasons]
        return self._background_terms[None] + own + self._background_terms[child]

    def background_screen(self, child: int) -> BackgroundScreen:
        terms = self.backgrounds(child)
        own = self._whitened(terms[len(self._background_terms[None]) :])
        return BackgroundScreen(terms, [*map(self.width, terms)], [self._shared, own])

    def clock(self, child: int) -> Parents:
        """The terms that tell a child the time."""
        terms = self._background_terms[None] + self._background_terms[child]
        return frozenset(term for term in terms if self.is_clock(term) and term.view not in _NESTED)

    def is_clock(self, term: Term) -> bool:
        source = self.sources[term.source]
        return isinstance(source, Background) and not source.is_driver

    @cached_property
    def _shared(self) -> Features:
        return self._whitened(self._background_terms[None])

    def _whitened(self, terms: Sequence[Term]) -> Features:
        rows = self.features(terms)
        for own in self.by_term(terms, rows).values():
            whiten(own, 0.0)
        return rows

    def view(self, term: Term) -> Features:
        return self.sources[term.source].view(term.view, term.threshold)

    def width(self, term: Term) -> int:
        return self.sources[term.source].width(term.view)

    def by_term(self, terms: Sequence[Term], rows: Rows) -> dict[Term, Rows]:
        """Each term's own rows, of an array that has one for each of their features."""
        parts, first = {}, 0
        for term in terms:
            parts[term] = rows[first : (first := first + self.width(term))]
        return parts

    def offers(self, term: Term) -> bool:
        source = self.sources[term.source]
        if isinstance(source, Background):
            return term.view in source.views
        if term.view in (ABOVE, CROSSING):
            return isinstance(source, SmoothSignal) and 0 <= term.threshold < THRESHOLDS
        return term.view in MEMORY_VIEWS or Term(0, 0, term.view) in source.probes

    def features(self, terms: Sequence[Term], known: Mapping[Term, Features] = {}) -> Features:
        """The terms' views, delayed. Where a term cannot see or does not hold, it is zero."""
        features = np.empty((sum(map(self.width, terms)), len(self._into_run)), np.float32)
        for term, rows in self.by_term(terms, features).items():
            if term in known:
                rows[:] = known[term]
            else:
                _delay(self.view(term), term.delay, term.since, term.until, self._into_run, rows)
        return features


@kernel(brief=True)
def _delay(
    view: Features, delay: int, since: int, until: int, into_run: NDArray[np.int32], rows: Features
) -> None:
    steps = len(into_run)
    first, last = max(steps * since // SEGMENTS, delay), steps * until // SEGMENTS
    for row in range(len(view)):
        rows[row, :first] = rows[row, last:] = 0
        delayed, values, ages = rows[row, first:last], view[row, first - delay :], into_run[first:]
        for t in range(len(delayed)):
            delayed[t] = values[t] * np.float32(ages[t] >= delay)

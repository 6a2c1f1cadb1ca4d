"""The additive network, completed so that it is a distribution by itself.

The graph's same-step links come from CBL, which gives them no parameters. So one search over all
children puts in terms at delay 0, along the graph's edges and within each process. Drivers are left
out: they are read off other processes' surprises, future ones included, so cannot be sampled.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from streamlearn.config.learning import Ddin
from streamlearn.graph import Edge
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.candidates import Candidates
from streamlearn.structure.ddin.readings import Readings
from streamlearn.structure.ddin.responses import Fit
from streamlearn.structure.ddin.score import CHANGE, LEVEL, CachedFamily, Parents, Term
from streamlearn.structure.ddin.search import search
from streamlearn.structure.ddin.tables.data import wanders
from streamlearn.structure.ddin.transitions import Transitions
from streamlearn.structure.series import Features, whitened
from streamlearn.structure.signals import Background, StateSignal

_TOLERANCE_NATS, _CHOICE_NATS = 0.05, 5.0
_MOST_SAME_STEP, _PROPOSED, _PROMISING = 4, 2, 0.3


@dataclass(frozen=True)
class Completed:
    """One child's model."""

    base: Floats
    weights: dict[Term, Floats]
    """Of the terms that still held at the end of the history."""
    shift: Floats
    """(outputs, steps): the sum of all its terms, over the history."""


def completed(
    candidates: Candidates, parents: Sequence[Parents], edges: Iterable[Edge]
) -> list[Completed]:
    """For each signal. One process acts on another only along an edge of the graph."""
    links = {(signal.process, signal.process) for signal in candidates.signals}
    for edge in edges:
        links |= {(edge.source, edge.target)}
        links |= set() if edge.directed else {(edge.target, edge.source)}
    families = [_SameStep(candidates, child, terms, links) for child, terms in enumerate(parents)]
    cached = {child: CachedFamily(family) for child, family in enumerate(families)}
    found = search(cached, dict.fromkeys(cached, frozenset()), Ddin())
    return [family.completed(found[child]) for child, family in enumerate(families)]


class _SameStep:
    """A family whose parents are same-step terms, beside the delayed ones that it keeps."""

    def __init__(
        self, candidates: Candidates, child: int, learned: Parents, links: set[tuple[str, str]]
    ) -> None:
        signals, signal = candidates.signals, candidates.signals[child]
        self._features_of = candidates.features
        self._response = (
            Transitions(signal) if isinstance(signal, StateSignal) else Readings(signal)
        )
        linked = [
            s for s, source in enumerate(signals) if (source.process, signal.process) in links
        ]
        clocks = [
            s
            for s, source in enumerate(candidates.sources)
            if isinstance(source, Background) and source.only is None
        ]
        self._kept = frozenset(
            t for t in learned if t.source in clocks or (t.source in linked and t.delay)
        )
        # A wandering is known only once its state is, so all wanderings come last in a step.
        sources = [s for s in linked if s != child and (wanders(signal) or not wanders(signals[s]))]
        self._open = {Term(source, 0, view) for source in sources for view in (LEVEL, CHANGE)}
        self._fit = cache(self._fitted)

    def score(self, parents: Parents) -> float:
        return self._fit(parents).log_likelihood - sum(map(self._price, parents))

    def proposals(self, parents: Parents) -> Iterator[Parents]:
        """Of the terms to add, only those that go best with what is left unexplained."""
        left, promise = self._response.residuals(self._features(parents), self._fit(parents)), {}
        for term in sorted(self._open - parents):
            gain = np.sum((whitened(self._features_of([term])) @ left.T) ** 2) / (2 * left.shape[1])
            if gain > _PROMISING * self._price(term):
                promise[term] = gain
        best = sorted(promise, key=lambda term: -promise[term])[:_PROPOSED]
        return (parents ^ {term} for term in [*best, *sorted(parents)])

    def allows(self, parents: Parents) -> bool:
        return parents <= self._open and len(parents) <= _MOST_SAME_STEP

    def orders(self, term: Term) -> bool:
        return True

    def completed(self, parents: Parents) -> Completed:
        fit, terms = self._fit(parents), sorted(self._kept | parents)
        blocks = np.split(fit.weights, np.cumsum([*map(self._width, terms)], dtype=int))
        weights = {term: own for term, own in zip(terms, blocks, strict=False) if term.current}
        return Completed(fit.base, weights, fit.weights.T @ self._features(parents))

    def _features(self, parents: Parents) -> Features:
        return self._features_of(sorted(self._kept | parents))

    def _fitted(self, parents: Parents) -> Fit:
        return self._response.fit(self._features(parents), None, _TOLERANCE_NATS)

    def _width(self, term: Term) -> int:
        return len(self._features_of([term]))

    def _price(self, term: Term) -> float:
        parameters = self._width(term) * self._response.freedom
        return parameters * math.log(self._response.samples + 1) / 2 + _CHOICE_NATS

"""The additive network, completed so that it is a distribution by itself.

The graph's same-step links come from CBL, which gives them no parameters. And what the learner knew
in hindsight, such as a driver or a trend, cannot be sampled, so is left out. One search over all
children fills both gaps: with terms at delay 0, along the graph's edges and within each process,
and with the clock and the child's own past.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from streamlearn.config.learning import Ddin
from streamlearn.graph import Edge
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.candidates import Candidates
from streamlearn.structure.ddin.network import response_of
from streamlearn.structure.ddin.responses import Fit
from streamlearn.structure.ddin.score import CHANGE, LEVEL, CachedFamily, Parents, Term
from streamlearn.structure.ddin.search import search
from streamlearn.structure.ddin.tables.data import wanders
from streamlearn.structure.series import Features, whitened
from streamlearn.structure.signals import Background

_TOLERANCE_NATS, _CHOICE_NATS = 0.05, 5.0
_MOST_SAME_STEP, _PROPOSED, _PROMISING = 4, 2, 0.15


@dataclass(frozen=True)
class Completed:
    """One child's model."""

    base: Floats
    weights: dict[Term, Floats]
    """Of the terms that still held at the end of the history."""
    shift: Floats
    """(outputs, steps): the sum of all its terms, over the history."""
    base_alone: Floats
    """The base that fits best with no term at all."""


def completed(
    candidates: Candidates, parents: Sequence[Parents], edges: Iterable[Edge], timed: bool
) -> list[Completed]:
    """For each signal. One process acts on another only along an edge of the graph."""
    links = {(signal.process, signal.process) for signal in candidates.signals}
    for edge in edges:
        links |= {(edge.source, edge.target)}
        links |= set() if edge.directed else {(edge.target, edge.source)}
    families = [
        _Completion(candidates, child, terms, links, timed) for child, terms in enumerate(parents)
    ]
    cached = {child: CachedFamily(family) for child, family in enumerate(families)}
    found = search(cached, dict.fromkeys(cached, frozenset()), Ddin())
    return [family.completed(found[child]) for child, family in enumerate(families)]


class _Completion:
    """A family whose parents are the terms that are added to those it keeps."""

    def __init__(
        self,
        candidates: Candidates,
        child: int,
        learned: Parents,
        links: set[tuple[str, str]],
        timed: bool,
    ) -> None:
        signals, signal = candidates.signals, candidates.signals[child]
        self._candidates = candidates
        self._response = response_of(signal)
        linked = [
            s for s, source in enumerate(signals) if (source.process, signal.process) in links
        ]

        def foreseeable(term: Term) -> bool:
            source = candidates.sources[term.source]
            if isinstance(source, Background):
                return timed and source.only is None
            return term.source in linked and term.delay > 0

        self._kept = frozenset(filter(foreseeable, learned))
        # A wandering is known only once its state is, so all wanderings come last in a step.
        sources = [s for s in linked if s != child and (wanders(signal) or not wanders(signals[s]))]
        self._open = {Term(source, 0, view) for source in sources for view in (LEVEL, CHANGE)}
        if self._kept != learned:
            self._open |= set(filter(foreseeable, candidates.backgrounds(child))) - self._kept
        self._fits: dict[Parents, Fit] = {}

    def score(self, parents: Parents) -> float:
        return self._fit(parents).log_likelihood - sum(map(self._price, parents))

    def proposals(self, parents: Parents) -> Iterator[Parents]:
        """Of the terms to add, only those that go best with what is left unexplained."""
        left, promise = self._response.residuals(self._features(parents), self._fit(parents)), {}
        for term in sorted(self._open - parents):
            gain = np.sum((whitened(self._candidates.features([term])) @ left.T) ** 2) / (
                2 * left.shape[1]
            )
            if gain > _PROMISING * self._price(term):
                promise[term] = gain
        best = sorted(promise, key=lambda term: -promise[term])[:_PROPOSED]
        return (parents ^ {term} for term in [*best, *sorted(parents)])

    def allows(self, parents: Parents) -> bool:
        return parents <= self._open and sum(map(self.orders, parents)) <= _MOST_SAME_STEP

    def orders(self, term: Term) -> bool:
        return term.delay == 0 and term.source < len(self._candidates.signals)

    def completed(self, parents: Parents) -> Completed:
        fit, terms = self._fit(parents), sorted(self._kept | parents)
        weights = {
            t: own for t, own in self._candidates.by_term(terms, fit.weights).items() if t.current
        }
        features = self._features(parents)
        alone = self._response.fit(features[:0], None, _TOLERANCE_NATS)
        return Completed(fit.base, weights, fit.weights.T @ features, alone.base)

    def _features(self, parents: Parents) -> Features:
        return self._candidates.features(sorted(self._kept | parents))

    def _fit(self, parents: Parents) -> Fit:
        if parents not in self._fits:
            self._fits[parents] = self._response.fit(self._features(parents), None, _TOLERANCE_NATS)
        return self._fits[parents]

    def _price(self, term: Term) -> float:
        parameters = self._candidates.width(term) * self._response.freedom
        return parameters * math.log(self._response.samples + 1) / 2 + _CHOICE_NATS

"""The default family model: each parent enters at a delay of its own, and their effects add."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from streamlearn.config.learning import Ddin
from streamlearn.structure.ddin import proposals
from streamlearn.structure.ddin.candidates import Candidates, Scope
from streamlearn.structure.ddin.penalty import VIEW_NATS, Penalty
from streamlearn.structure.ddin.responses import Fit, Response
from streamlearn.structure.ddin.score import Parents, Term
from streamlearn.structure.ddin.screening import Leftover
from streamlearn.structure.signals import Features

_MOST_EDGE_TERMS = 16


@dataclass
class AdditiveFamily:
    """One child. Its fits are kept, so its `scope` and `penalty` can be changed at no cost."""

    child: int
    response: Response
    candidates: Candidates
    scope: Scope
    penalty: Penalty
    settings: Ddin

    def __post_init__(self) -> None:
        self._fits: dict[Parents, Fit] = {}
        self._known: tuple[Parents, Fit] | None = None

    def start_from(self, parents: Parents, fit: Fit) -> None:
        """Later fits begin at these weights."""
        self._known = parents, fit

    def fit(self, parents: Parents) -> Fit:
        if parents not in self._fits:
            guess, tolerance = self._guess(parents), self.penalty.tolerance
            self._fits[parents] = self.response.fit(self.features(parents), guess, tolerance)
        return self._fits[parents]

    def features(self, parents: Parents) -> Features:
        return self.candidates.features(sorted(parents))

    def residuals(self, parents: Parents) -> Features:
        return self.response.residuals(self.features(parents), self.fit(parents))

    def leftover(self, parents: Parents) -> Leftover:
        features, fit = self.features(parents), self.fit(parents)
        novelty = self.candidates.screen.novelty(self.response.sample(features, fit))
        return Leftover(self.response.residuals(features, fit), novelty)

    def gain(self, parents: Parents, terms: Parents) -> float:
        """The nats that `terms` add to the other parents."""
        return self.fit(parents | terms).log_likelihood - self.fit(parents - terms).log_likelihood

    def price(self, term: Term) -> float:
        width = self.candidates.width(term)
        if not self.is_edge(term):
            return self.penalty.background(width, term.delay)
        return float(self.penalty.edge(width, term.delay, VIEW_NATS[term.view], term.part_time))

    def is_edge(self, term: Term) -> bool:
        """Whether it is another process, and not the clock, a driver or the child's own process."""
        return self.candidates.process(term.source) not in (None, self.candidates.process(self.child))

    def score(self, parents: Parents) -> float:
        return self.fit(parents).log_likelihood - sum(map(self.price, sorted(parents)))

    def orders(self, term: Term) -> bool:
        return term.delay == 0 and self.is_edge(term)

    def allows(self, parents: Parents) -> bool:
        edges = [term for term in parents if self.is_edge(term)]
        if len(edges) > _MOST_EDGE_TERMS or not all(map(self._in_scope, edges)):
            return False
        processes = {self.candidates.process(term.source) for term in edges if term.current}
        width = self.response.outputs + sum(self.candidates.width(term) for term in parents)
        limits = self.settings
        return (
            self.scope.required <= processes
            and (limits.max_parents is None or len(processes - self.scope.required) == 0 or len(processes) <= limits.max_parents)
            and (limits.max_parameters is None or not processes - self.scope.required or width * self.response.freedom <= limits.max_parameters)
        )

    def proposals(self, parents: Parents) -> Iterator[Parents]:
        self.start_from(parents, self.fit(parents))
        return proposals.propose(self, parents)

    def _in_scope(self, term: Term) -> bool:
        return (
            term.source in self.scope.sources
            and self.scope.least_delay <= term.delay <= self.candidates.max_delay
            and self.candidates.offers(term)
        )

    def _guess(self, parents: Parents) -> Fit | None:
        """The known weights. A term whose delay or span has changed inherits its old ones."""
        if not self._known:
            return None
        (known, fit), blocks, row = self._known, {}, 0
        for term in sorted(known):
            width = self.candidates.width(term)
            blocks[term if term in parents else term.kind] = fit.weights[row : row + width]
            row += width
        weights = [fit.weights[:0]]
        for term in sorted(parents):
            nothing = np.zeros((self.candidates.width(term), self.response.outputs))
            weights.append(blocks.get(term, blocks.get(term.kind, nothing)))
        return Fit(fit.log_likelihood, fit.base, np.vstack(weights))

"""The default family model: each parent enters at a delay of its own, and their effects add."""

from dataclasses import dataclass, field

import numpy as np

from streamlearn.config.learning import Ddin
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.candidates import Candidates
from streamlearn.structure.ddin.penalty import VIEW_NATS, Penalty, edge_price
from streamlearn.structure.ddin.responses import Fit, Response
from streamlearn.structure.ddin.score import CROSSING, Parents, Term
from streamlearn.structure.series import Features
from streamlearn.structure.signals import Background

_MOST_EDGE_TERMS = 16
_REFIT_NATS = 3.0  # about the most that fitting again adds to a glance, where the two are close


@dataclass(frozen=True)
class Scope:
    """Which other signals one child's search may draw on."""

    sources: frozenset[int] = frozenset()
    required: frozenset[str] = frozenset()
    """Processes that must stay among its parents."""


@dataclass
class Fits:
    """A child's fits so far, and the weights that the next one starts from."""

    by_parents: dict[Parents, Fit] = field(default_factory=dict)
    glances: dict[Parents, float] = field(default_factory=dict)
    """Log-likelihoods under the settled weights."""
    base: Floats | None = None
    weights: dict[Term, Floats] = field(default_factory=dict)
    inherited: dict[Parents, Fit] = field(default_factory=dict)
    """From an earlier job. They stand as they are."""

    def settled(self) -> "Fits":
        """Only the weights, for a child whose data is no longer the same."""
        return Fits(base=self.base, weights=self.weights, inherited=self.inherited)


@dataclass
class AdditiveFamily:
    """One child. Its fits are kept, so its `scope` and `penalty` can be changed at no cost."""

    child: int
    response: Response
    candidates: Candidates
    penalty: Penalty
    settings: Ddin
    scope: Scope = Scope()
    fits: Fits = field(default_factory=Fits)
    at_hand: dict[Term, Features] = field(default_factory=dict, init=False)
    """The last features that were made. The next are mostly the same."""

    def fit(self, parents: Parents, bar: float = -np.inf) -> Fit:
        """A fit that falls far short of the log-likelihood `bar` is left rough."""
        known = self.fits.inherited if parents in self.fits.inherited else self.fits.by_parents
        if parents not in known:
            guess, tolerance = self._guess(parents), self.penalty.tolerance
            known[parents] = self.response.fit(self.features(parents), guess, tolerance, bar)
        return known[parents]

    def settle_on(self, parents: Parents) -> None:
        """Later fits start from the weights of these parents."""
        fit = self.fit(parents)
        if fit.base is not self.fits.base:
            self.fits.base, self.fits.glances = fit.base, {}
            self.fits.weights = self.candidates.by_term(sorted(parents), fit.weights)

    def may_reach(self, parents: Parents, log_likelihood: float, slack: float = 0) -> bool:
        """Whether parents much like the settled ones are worth a fit, to come within `slack`."""
        if parents in self.fits.by_parents or not (guess := self._guess(parents)):
            return True
        if parents not in self.fits.glances:
            self.fits.glances[parents] = self.response.glance(self.features(parents), guess)
        return self.fits.glances[parents] > log_likelihood - 2 * slack - _REFIT_NATS

    def features(self, parents: Parents) -> Features:
        terms = sorted(parents)
        features = self.candidates.features(terms, self.at_hand)
        self.at_hand = self.candidates.by_term(terms, features)
        return features

    def residuals(self, parents: Parents) -> Features:
        return self.response.residuals(self.features(parents), self.fit(parents))

    def gain(self, parents: Parents, terms: Parents) -> float:
        """The nats that `terms` add to the other parents."""
        return self.fit(parents | terms).log_likelihood - self.fit(parents - terms).log_likelihood

    def price(self, term: Term) -> float:
        width = self.candidates.width(term)
        if not self.is_edge(term):
            source = self.candidates.sources[term.source]
            fitted = source.parameters.get(term.view, 0) if isinstance(source, Background) else 0
            return self.penalty.background(width + fitted, term.delay)
        occasional = bool(term.cuts) or term.view == CROSSING
        return edge_price(self.penalty, width, VIEW_NATS[term.view], term.delay, occasional)

    def score(self, parents: Parents, bar: float = -np.inf) -> float:
        """It is only rough if it is far below `bar`."""
        price = sum(map(self.price, sorted(parents)))
        price += self.penalty.cut * len({(t.source, cut) for t in parents for cut in t.cuts})
        edges = self.edges(parents)
        price -= self.penalty.rebate * (len(edges) - len({term.source for term in edges}))
        return self.fit(parents, bar + price).log_likelihood - price

    def is_edge(self, term: Term) -> bool:
        """Whether it is another process, and not the clock, a driver or the child's own process."""
        return self.candidates.process(term.source) not in (None, self.response.signal.process)

    def edges(self, parents: Parents) -> list[Term]:
        return sorted(filter(self.is_edge, parents))

    def allows(self, parents: Parents) -> bool:
        edges, limits = self.edges(parents), self.settings
        processes = {self.candidates.process(term.source) for term in edges if term.current}
        if not all(map(self._in_scope, edges)) or not self.scope.required <= processes:
            return False
        width = self.response.outputs + sum(map(self.candidates.width, parents))
        sizes = [
            (len(edges), _MOST_EDGE_TERMS + len(self.scope.required)),
            (len(processes), limits.max_parents),
            (width * self.response.freedom, limits.max_parameters),
        ]
        within_limits = all(most is None or size <= most for size, most in sizes)
        return within_limits or len(edges) == len(self.scope.required)

    def _in_scope(self, term: Term) -> bool:
        return (
            term.source in self.scope.sources
            and 1 <= term.delay <= self.candidates.max_delay
            and self.candidates.offers(term)
        )

    def _guess(self, parents: Parents) -> Fit | None:
        """The settled weights. A term whose delay or span has changed inherits its old ones."""
        known = self.fits
        if known.base is None:
            return None
        freed = {term.kind: own for term, own in known.weights.items() if term not in parents}
        weights = np.zeros((sum(map(self.candidates.width, parents)), self.response.outputs))
        for term, own in self.candidates.by_term(sorted(parents), weights).items():
            own[:] = known.weights.get(term, freed.pop(term.kind, 0))
        return Fit(0.0, known.base, weights)

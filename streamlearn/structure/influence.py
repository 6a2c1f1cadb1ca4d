"""An influence: the evidence for one edge, in signals and steps, before it is put into words."""

import math
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

import numpy as np

from streamlearn.graph import Method
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.alterations import begun, ended
from streamlearn.structure.ddin.score import SEGMENTS, Parents, Term

_PLAUSIBLE_NATS = 4.0  # A delay that fits this much worse than the best is ruled out.
_BEYOND_DOUBT = 6  # times its price
_WIDEST_GAP = 5  # steps between the terms of one spread-out delay
_WIDEST_RANGE = 12  # steps each way


@dataclass(frozen=True)
class Influence:
    source: str
    target: str
    child: int
    term: Term
    """The source's most telling term."""
    delays: tuple[int, int]
    gain: float
    """In nats over the whole history."""
    strength: float
    log_odds: float
    methods: tuple[Method, ...]
    directed: bool = True
    required: bool = False
    push: Floats | None = field(default=None, compare=False, repr=False)
    """How far the source moves a smooth child in each step, where a model says so."""
    summary: str = ""

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-max(self.log_odds, -50)))


def log_odds(gain: float, price: float, crowding: float) -> float:
    """The odds that an edge is real. A fault in the model earns in proportion to the data, as an
    edge does, so the odds grow with the ratio of gain to price and not with the difference."""
    return (5 - 4 * crowding) * math.log(max(gain, 1e-9) / price) + (1 - crowding) / 2


def influences_on(
    family: AdditiveFamily, parents: Parents, timed: Container[int]
) -> Iterator[Influence]:
    """One for each other process that acts on the child at the end of the history.

    The `timed` sources follow the clock, so they may only stand in for it.
    """
    process = family.candidates.process
    edges = [term for term in family.edges(parents) if term.current]
    for source in sorted({str(process(term.source)) for term in edges}):
        family.settle_on(parents)
        terms = [term for term in edges if process(term.source) == source]
        pushes = {t: family.fits.weights[t].T @ family.candidates.features([t]) for t in terms}
        others = parents - {*terms}
        main = _main_term(family, others, terms)
        gain = family.gain(parents, frozenset(terms))
        required, price = source in family.scope.required, family.price(main)
        if main.source in timed and gain < _BEYOND_DOUBT * price:
            gain = min(
                gain, family.gain(parents | family.candidates.clock(family.child), frozenset(terms))
            )
        if not required and (gain < price or _is_superseded(family, parents, terms, price)):
            continue
        share = family.response.share_explained(family.fit(parents), family.fit(others))
        delays = [_furthest(family, others | {main}, main, way) for way in (-1, 1)]
        for term in sorted(terms, key=lambda term: abs(term.delay - main.delay)):
            adjoins = min(delays) - _WIDEST_GAP <= term.delay <= max(delays) + _WIDEST_GAP
            if adjoins and _carries_part(term, main, pushes):
                delays.append(term.delay)
        yield Influence(
            source,
            str(process(family.child)),
            family.child,
            main,
            (min(delays), max(delays)),
            gain,
            min(max(share, 0) * SEGMENTS / (SEGMENTS - min(term.since for term in terms)), 1),
            log_odds(gain, price, family.penalty.crowding),
            ("ddin",),
            required=required,
            push=np.sum([*pushes.values()], axis=0)[0] if family.response.outputs == 1 else None,
        )


def _is_superseded(
    family: AdditiveFamily, parents: Parents, terms: list[Term], price: float
) -> bool:
    """Whether the terms have been idle since another source began. That can drown them out, and
    then the search gains nothing by ending them."""
    since = max(term.since for term in parents)
    if since <= max(term.since for term in terms):
        return False
    expected = family.gain(parents, frozenset(terms)) * (SEGMENTS - since) / SEGMENTS
    earlier = parents - {*terms} | ended(terms, since)
    return expected > price and family.gain(earlier, begun(terms, since)) < expected / 10


def _main_term(family: AdditiveFamily, others: Parents, terms: list[Term]) -> Term:
    """The one that gains most by itself, since the last of them began."""
    since = max(term.since for term in terms)
    return max(terms, key=lambda term: family.gain(others, frozenset({term._replace(since=since)})))


def _carries_part(term: Term, main: Term, pushes: dict[Term, Floats]) -> bool:
    """Whether it does much the same as the main term, only at another delay."""
    if term.kind != main.kind or term.since != main.since:
        return False
    aligned = np.roll(pushes[term], main.delay - term.delay, axis=1)
    return bool(np.vdot(aligned, pushes[main]) > np.vdot(pushes[main], pushes[main]) / 3)


def _furthest(family: AdditiveFamily, parents: Parents, term: Term, way: int) -> int:
    """The last delay in one direction that fits about as well as the term's own."""
    best, slack = family.fit(parents).log_likelihood, _PLAUSIBLE_NATS * family.penalty.inflation
    family.settle_on(parents)
    delay = term.delay
    while abs(delay - term.delay) < _WIDEST_RANGE:
        moved = parents - {term} | {term._replace(delay=delay + way)}
        if not (family.allows(moved) and family.may_reach(moved, best, slack)):
            break
        if family.fit(moved).log_likelihood < best - slack:
            break
        delay += way
    return delay

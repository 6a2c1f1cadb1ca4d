"""CBL's second opinion on the delayed edges, with time as the node ordering.

It counts in full tables, so it assumes nothing of how parents combine. That makes it the weaker
test, and the one that notices when an edge only patches the additive model.
"""

from dataclasses import replace

import numpy as np

from streamlearn.config.learning import Cbl
from streamlearn.structure.bins import surprise_codes, view_codes
from streamlearn.structure.cbl import IndependenceTest
from streamlearn.structure.counting import Samples
from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.score import SEGMENTS, Term
from streamlearn.structure.influence import Influence
from streamlearn.structure.series import Features
from streamlearn.structure.signals import StateSignal

_MOST_GIVEN = 2
_SURE = 0.9


def retested(
    family: AdditiveFamily, surprises: Features, influences: list[Influence], settings: Cbl
) -> list[Influence]:
    """One child's influences. One that CBL separates loses confidence, or goes if it is weak."""
    if not influences:
        return []
    signals, child = family.candidates.signals, family.response.signal
    influences = sorted(influences, key=lambda influence: -influence.gain)
    terms = [influence.term for influence in influences]
    if isinstance(child, StateSignal):
        terms.append(Term(family.child, 1))
    codes = np.full((len(terms) + 1, surprises.shape[1]), -1)
    codes[-1] = surprise_codes(child, surprises)
    for row, term in zip(codes, terms, strict=False):
        seen = view_codes(signals[term.source], term)
        first = max(term.delay, len(row) * term.since // SEGMENTS)
        row[first:] = seen[first - term.delay : len(row) - term.delay]
    test = IndependenceTest(Samples(codes), settings, comparisons=1)
    kept, own_past = [], [*range(len(influences), len(terms))]
    for index, influence in enumerate(influences):
        others = [other for other in range(len(influences)) if other != index][:_MOST_GIVEN]
        alone, given = (test.judge(index, len(terms), own_past + g) for g in ([], others))
        if not given.separated:
            kept.append(replace(influence, methods=("ddin", "cbl")))
        elif alone.separated or not given.reliable:  # The tables are too thin to have an opinion.
            kept.append(influence)
        elif influence.required or influence.confidence > _SURE or given.nats > alone.nats / 4:
            kept.append(replace(influence, log_odds=influence.log_odds - 0.5))
    return kept

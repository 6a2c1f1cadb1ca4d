"""What a term must gain to earn its place.

BIC charges for parameters, and we also charge for the choice among sources, views and delays. That
is enough where the model is right. In a real plant it never quite is, and then almost any series
helps to predict almost any other. So we measure what the sources that are not parents would gain,
relative to chance, and raise the price by as much. Geneticists call this genomic control.
"""

import math
from typing import NamedTuple

import numpy as np

from streamlearn.compiled import kernel
from streamlearn.config.learning import Ddin
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.score import ABOVE, BEND, CHANGE, CROSSING, JOLT, LATELY, LEVEL
from streamlearn.structure.series import Steps

_BIC_CONSTANT = 4.0  # Not 2: most steps hold no change of state, and say little.
_FEW_SAMPLES = 30
_NEAR = 10  # steps; each delay past this is less likely than the one before
_CHOICE_NATS, _CUT_NATS, _OWN_DELAY_NATS, _BACKGROUND_NATS = 2.7, 6.5, 5.0, 2.0

VIEW_NATS = {LEVEL: 0.0, CHANGE: 1.5, JOLT: 3.0, LATELY: 1.5, BEND: 1.5, ABOVE: 4.0, CROSSING: 5.5}


def between(figures: tuple[float, float], crowding: float) -> float:
    """From a figure for a plant that is not crowded, and one for a plant that fully is."""
    return figures[0] + (figures[1] - figures[0]) * crowding


class Penalty(NamedTuple):
    """Of one child's terms, in nats."""

    per_feature: float
    choice: float
    """The part of an edge's price that is for choosing its source."""
    samples: float
    inflation: float = 1.0
    """How many times more than by chance this child's non-parents would gain."""
    crowding: float = 0.0
    """From 0, where only parents predict a child, to 1, where everything predicts everything."""
    least_gain: float = 0.0

    @classmethod
    def of(cls, settings: Ddin, samples: float, freedom: int, sources: int) -> "Penalty":
        bic = math.log(samples + 1) / (settings.bic_constant or _BIC_CONSTANT)
        per_feature = freedom * (1.0 if settings.score == "aic" else bic)
        return cls(per_feature, math.log(sources) + _CHOICE_NATS, samples)

    @property
    def tolerance(self) -> float:
        """A difference too small to sway the search."""
        return max(self.per_feature * self.inflation / 20, self.least_gain / 100)

    @property
    def cut(self) -> float:
        """For a time at which some of a source's terms begin or end."""
        return _CUT_NATS * self.inflation

    @property
    def rebate(self) -> float:
        """For each term of a source but the first, since the source is chosen only once."""
        return self.choice * (1 - self.crowding)

    def background(self, width: int, delay: int) -> float:
        return self.per_feature * width + (
            math.log(delay) + _OWN_DELAY_NATS if delay > 1 else _BACKGROUND_NATS
        )


@kernel(brief=True)
def edge_price(
    penalty: Penalty, width: int, view_nats: float, delay: int, occasional: bool
) -> float:
    """An `occasional` term counts at few steps, and a crowded plant has many coincidences."""
    delays = _NEAR * max(delay / _NEAR, 1) ** 2
    nats = penalty.per_feature * width + math.log(delays) + penalty.choice + view_nats
    # With few samples, chance gains have a longer tail than chi-squared says.
    nats *= 1 + _FEW_SAMPLES / (penalty.samples + 1)
    nats = max(nats * penalty.inflation, penalty.least_gain) * (1 + occasional * penalty.crowding)
    # In a plant that runs in cycles, anything is a clock for what comes much later.
    return nats * (1 + penalty.crowding * math.log(max(delay, 1)) / 2)


@kernel(brief=True)
def edge_prices(
    penalty: Penalty, widths: Steps, view_nats: Floats, delays: Steps, occasional: bool
) -> Floats:
    """(views, delays)"""
    prices = np.empty((len(widths), len(delays)))
    for view, width in enumerate(widths):
        for place, delay in enumerate(delays):
            prices[view, place] = edge_price(penalty, width, view_nats[view], delay, occasional)
    return prices

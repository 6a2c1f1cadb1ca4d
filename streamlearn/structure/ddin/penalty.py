"""What a term must gain to earn its place.

BIC charges for parameters, and we also charge for the choice among sources, views and delays. That
is enough where the model is right. In a real plant it never quite is, and then almost any series
helps to predict almost any other. So we measure what the sources that are not parents would gain,
relative to chance, and raise the price by as much. Geneticists call this genomic control.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from streamlearn.config.learning import Ddin
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.score import ABOVE, BEND, CHANGE, JOLT, LATELY, LEVEL

_BIC_CONSTANT = 4.0  # Not 2: most steps hold no change of state, and say little.
_FEW_SAMPLES = 30
_NEAR = 10  # steps; each delay past this is less likely than the one before
_CHOICE_NATS, _CUT_NATS, _OWN_DELAY_NATS, _BACKGROUND_NATS = 2.7, 6.5, 5.0, 2.0

VIEW_NATS = {LEVEL: 0.0, CHANGE: 1.5, JOLT: 3.0, LATELY: 1.5, BEND: 1.5, ABOVE: 4.0}


def between(figures: tuple[float, float], crowding: float) -> float:
    """From a figure for a plant that is not crowded, and one for a plant that fully is."""
    return figures[0] + (figures[1] - figures[0]) * crowding


@dataclass(frozen=True)
class Penalty:
    """Of one child's terms, in nats."""

    per_feature: float
    sources: int
    samples: float
    inflation: float = 1.0
    """How many times more than by chance this child's non-parents would gain."""
    crowding: float = 0.0
    """From 0, where only parents predict a child, to 1, where everything predicts everything."""
    least_gain: float = 0.0

    @classmethod
    def of(cls, settings: Ddin, samples: float, freedom: int, sources: int) -> Self:
        bic = math.log(samples + 1) / (settings.bic_constant or _BIC_CONSTANT)
        return cls(freedom * (1.0 if settings.score == "aic" else bic), sources, samples)

    @property
    def tolerance(self) -> float:
        """A difference too small to sway the search."""
        return max(self.per_feature * self.inflation / 20, self.least_gain / 100)

    @property
    def cut(self) -> float:
        """For a time at which some of a source's terms begin or end."""
        return _CUT_NATS * self.inflation

    @property
    def choice(self) -> float:
        """The part of an edge's price that is for choosing its source."""
        return math.log(self.sources) + _CHOICE_NATS

    def background(self, width: int, delay: int) -> float:
        return self.per_feature * width + (
            math.log(delay) + _OWN_DELAY_NATS if delay > 1 else _BACKGROUND_NATS
        )

    def edge(
        self, width: ArrayLike, delay: ArrayLike, view_nats: ArrayLike, part_time: bool = False
    ) -> Floats:
        delays = _NEAR * np.maximum(np.divide(delay, _NEAR), 1) ** 2
        nats = np.multiply(self.per_feature, width) + np.log(delays) + self.choice
        # With few samples, chance gains have a longer tail than chi-squared says.
        nats = (nats + view_nats) * (1 + _FEW_SAMPLES / (self.samples + 1))
        nats = np.maximum(nats * self.inflation, self.least_gain)
        nats = nats * (1 + part_time * self.crowding)
        # In a plant that runs in cycles, anything is a clock for what comes much later.
        charged: Floats = nats * (1 + self.crowding * np.log(np.maximum(delay, 1)) / 2)
        return charged

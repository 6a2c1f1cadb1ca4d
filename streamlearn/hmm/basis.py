"""Whether a window is still like the one that a model's states were chosen on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from streamlearn.hmm.encoding import Observations
from streamlearn.hmm.model import Fitted
from streamlearn.hmm.rarities import LEAST_STEPS, oddities
from streamlearn.hmm.sensors import Floats, Sensor

_MOST_GROWTH = 1.25
_MOST_CHANGE = 0.05  # in nats a reading


@dataclass(frozen=True)
class Basis:
    """What a window was like under its model."""

    readings: int
    log_likelihood: float
    """For each reading."""
    oddities: int
    """Readings that do not suit their state, or are out of the sensor's range."""

    @classmethod
    def of(cls, fitted: Fitted, sensors: list[Sensor], raw: Floats, shown: Observations) -> Self:
        readings = max(1, shown.values.size - int(np.count_nonzero(np.isnan(shown.values))))
        odd = np.count_nonzero(oddities(fitted, shown)) + sum(
            np.count_nonzero((values < sensor.fence[0]) | (values > sensor.fence[1]))
            for sensor, values in zip(sensors, raw, strict=True)
            if not sensor.counter
        )
        return cls(readings, fitted[1].log_likelihood / readings, int(odd))

    def resembles(self, earlier: Self) -> bool:
        return (
            1 / _MOST_GROWTH < self.readings / earlier.readings < _MOST_GROWTH
            and abs(self.log_likelihood - earlier.log_likelihood) < _MOST_CHANGE
            and self.oddities < _MOST_GROWTH * earlier.oddities + LEAST_STEPS
        )

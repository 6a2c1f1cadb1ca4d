"""The common time grid. A step is named by the time at its middle."""

from typing import NamedTuple

import numpy as np

from streamlearn.compiled import kernel
from streamlearn.window.entries import Floats, Ints

TICK_BITS = 14
TICKS = 1 << TICK_BITS
"""In one step. A reading's place within its step is kept to this precision."""

_PRECISION_S = 1e-5


class Grid(NamedTuple):
    step_s: float
    origin: float
    """The time of step 0."""

    def ticks(self, times: Floats) -> Ints:
        """Counted from the start of step 0, so that `ticks >> TICK_BITS` is the step."""
        return _ticks(times, self.origin, _PRECISION_S * TICKS / self.step_s)

    def step_at(self, time: float) -> int:
        return int(self.ticks(np.array([time]))[0] >> TICK_BITS)

    def times(self, steps: Ints) -> Floats:
        return self.origin + steps * self.step_s


@kernel
def _ticks(times: Floats, origin: float, ticks_per_unit: float) -> Ints:
    ticks = np.empty(len(times), np.int64)
    for i in range(len(times)):
        # Rounded, so that a float's last digit never decides between two steps.
        units = np.rint((times[i] - origin) / _PRECISION_S)
        ticks[i] = np.floor(units * ticks_per_unit + (TICKS + 1) / 2)
    return ticks

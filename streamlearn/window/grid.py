"""The common time grid. A step is named by the time at its middle."""

from typing import NamedTuple

import numpy as np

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
        # Rounded, so that a float's last digit never decides between two steps.
        ticks = times - self.origin
        ticks /= _PRECISION_S
        np.rint(ticks, out=ticks)
        ticks *= _PRECISION_S * TICKS / self.step_s
        ticks += (TICKS + 1) / 2
        return np.floor(ticks, out=ticks).astype(np.int64)

    def step_at(self, time: float) -> int:
        return int(self.ticks(np.array([time]))[0] >> TICK_BITS)

    def times(self, steps: Ints) -> Floats:
        return self.origin + steps * self.step_s

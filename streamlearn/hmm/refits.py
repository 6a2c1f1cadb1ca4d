"""When an online model is fitted afresh. Online EM refines states, but cannot add or drop one."""

import math
from typing import Any

from streamlearn.hmm.recent import BLOCK, CAPACITY

_TOLERANCE, _THRESHOLD, _FADING = 0.25, 2.0, 0.9999


class Drift:
    """The Page-Hinkley test for a rise (Page, 1954). river's would import 25 MB of scipy."""

    def __init__(self) -> None:
        self._count, self._mean, self._rise, self._lowest = 0, 0.0, 0.0, math.inf

    def shows_in(self, value: float) -> bool:
        self._count += 1
        self._mean += (value - self._mean) / self._count
        self._rise = _FADING * self._rise + value - self._mean - _TOLERANCE
        self._lowest = min(self._lowest, self._rise)
        return self._rise - self._lowest > _THRESHOLD


class Refits:
    def __init__(self) -> None:
        self.misfit = 0.0
        """In nats, summed over the current block."""
        self.listens_from = 0
        """The step from which a new sensor or category value is cause for a refit at once."""
        self._last, self._patience, self._drifted = 0, BLOCK, False
        self._watch([])

    def due(self, step: int) -> bool:
        """Call at the end of each block."""
        self._misfits.append(self.misfit / BLOCK)
        self.misfit = 0.0
        self._drifted |= self._drift.shows_in(self._misfits[-1])
        if len(self._misfits) == 2 * CAPACITY // BLOCK:
            self._watch(self._misfits[CAPACITY // BLOCK :])
        overdue = self._drifted and step >= self._last + self._patience
        return overdue or _doubled(step) or not self._last

    def done(self, step: int, fruitful: bool) -> None:
        """Refits that find the same states come ever more rarely."""
        if fruitful and step - self._last > 2 * self._patience:
            self._patience = BLOCK
        elif not _doubled(step):
            self._patience = min(2 * self._patience, CAPACITY // 2)
        self._last, self.listens_from = step, step + self._patience // BLOCK
        self._drifted, self.misfit = False, 0.0
        self._watch([])

    def snapshot(self) -> list[Any]:
        timing = self.listens_from, self._last, self._patience, self._drifted
        return [list(self._misfits), self.misfit, *timing]

    def restore(self, saved: list[Any]) -> None:
        misfits, self.misfit, self.listens_from, self._last, self._patience, self._drifted = saved
        self._watch(list(misfits))

    def _watch(self, misfits: list[float]) -> None:
        self._misfits, self._drift = misfits, Drift()
        for misfit in [0.0] * 16 + misfits:  # A model that fits has none: the level to drift from.
            self._drift.shows_in(misfit)


def _doubled(step: int) -> bool:
    return step <= CAPACITY and step.bit_count() == 1

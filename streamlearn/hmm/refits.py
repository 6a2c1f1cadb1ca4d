"""When an online model is fitted afresh. Online EM refines states, but cannot add or drop one."""

from typing import Any

from river import drift

from streamlearn.hmm.recent import BLOCK, CAPACITY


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
        self._detector.update(self._misfits[-1])
        self.misfit = 0.0
        self._drifted |= self._detector.drift_detected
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
        """Start a detector on `misfits`. They are kept, as river cannot save one but by pickle."""
        self._misfits = misfits
        self._detector = drift.PageHinkley(min_instances=1, delta=0.25, threshold=2.0, mode="up")
        for misfit in [0.0] * 16 + misfits:  # A model that fits has none: the level to drift from.
            self._detector.update(misfit)


def _doubled(step: int) -> bool:
    return step <= CAPACITY and step.bit_count() == 1

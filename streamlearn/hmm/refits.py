"""When an online model is fitted afresh. Online EM refines states, but cannot add or drop one."""

from river import drift

from streamlearn.hmm.recent import BLOCK, CAPACITY


class Refits:
    def __init__(self) -> None:
        self.misfit = 0.0
        """In nats, summed over the current block."""
        self.listens_from = 0
        """The step from which a new sensor or category value is cause for a refit at once."""
        self._last, self._patience = 0, BLOCK
        self._detector, self._drifted = _detector(), False

    def due(self, step: int) -> bool:
        """Call at the end of each block."""
        self._detector.update(self.misfit / BLOCK)
        self.misfit = 0.0
        self._drifted |= self._detector.drift_detected
        doubled = step <= CAPACITY and step.bit_count() == 1
        return doubled or not self._last or (self._drifted and step >= self._last + self._patience)

    def done(self, step: int, fruitful: bool) -> None:
        """Refits that find the same states come ever more rarely."""
        rested = step - self._last > 2 * self._patience
        self._patience = BLOCK if fruitful and rested else min(2 * self._patience, CAPACITY // 2)
        self._last, self.listens_from = step, step + self._patience // BLOCK
        self._detector, self._drifted, self.misfit = _detector(), False, 0.0


def _detector() -> drift.PageHinkley:
    detector = drift.PageHinkley(min_instances=1, delta=0.25, threshold=2.0, mode="up")
    for _ in range(16):  # A model that fits has no misfit: that is the level to drift from.
        detector.update(0.0)
    return detector

"""A score test of every threshold of a smooth source, which its linear views may hardly show."""

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.structure.ddin.score import ABOVE, CROSSING, Term
from streamlearn.structure.series import Features
from streamlearn.structure.signals import THRESHOLDS, SmoothSignal

_DELAYS = 16


def best_thresholds(
    signal: SmoothSignal, source: int, residuals: Features, near: int, max_delay: int
) -> dict[Term, float]:
    """The best term of each kind at a delay `near` this one, and the nats that it would gain."""
    soonest = max(near - _DELAYS // 2, 1)
    sums, counts = _sums(signal.bands, residuals, soonest)
    sums, counts = sums[..., : max_delay + 1 - soonest].cumsum(axis=2), counts.cumsum(axis=1)
    spread = counts * (1 - counts / len(signal.bands)) + 1
    # Bennett's bound tempers the score where few steps count and residuals are rare spikes.
    squares = residuals**2
    spike = np.sqrt(np.vecdot(squares, squares) / (squares.sum(axis=1) + 1e-9) + 1)[
        :, None, None, None
    ]
    events = spread[:, :, None] / spike**2
    met = events + np.abs(sums) / spike
    above, rising, falling = (met * np.log(met / events) - met + events).sum(axis=0)[:, :THRESHOLDS]
    best = {}
    for view, gains in (ABOVE, above), (CROSSING, rising + falling):
        threshold, later = divmod(int(gains.argmax()), gains.shape[1])
        best[Term(source, soonest + later, view, threshold=threshold)] = float(gains.max())
    return best


@kernel
def _sums(bands: NDArray[np.int8], residuals: Features, soonest: int) -> tuple[Features, Features]:
    """Residuals (rows, kinds, bands, delays) and steps (kinds, bands), to be added up over bands.

    That gives them for the steps that are not above each threshold, rise past it, or fall past it.
    """
    sums = np.zeros((len(residuals), 3, THRESHOLDS + 1, _DELAYS), np.float32)
    counts, ahead = (
        np.zeros((3, THRESHOLDS + 1), np.float32),
        np.zeros(len(bands) + _DELAYS, np.float32),
    )
    for row in range(len(residuals)):
        for t in range(len(bands) - soonest):
            ahead[t] = residuals[row, t + soonest]
        for t in range(1, len(bands)):
            before, now = np.uintp(bands[t - 1]), np.uintp(bands[t])
            kind, low, high = np.uintp(1 + (now < before)), min(before, now), max(before, now)
            for delay in range(_DELAYS):
                residual = ahead[np.uintp(t + delay)]
                sums[row, 0, now, delay] += residual
                sums[row, kind, low, delay] += residual
                sums[row, kind, high, delay] -= residual
            if not row:
                counts[0, now] += 1
                counts[kind, low] += 1
                counts[kind, high] -= 1
    return sums, counts

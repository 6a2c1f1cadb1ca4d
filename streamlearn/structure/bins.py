"""Signals as small whole numbers, for CBL's counting. -1 is missing."""

import numpy as np
from numpy.typing import NDArray

from streamlearn.structure.ddin.score import LEVEL
from streamlearn.structure.signals import Features, Signal, StateSignal

Codes = NDArray[np.intp]


def surprise_codes(signal: Signal, residuals: Features) -> Codes:
    """The state that was entered, if any; or the quantile bin of a smooth signal's residual."""
    if isinstance(signal, StateSignal):
        codes = np.where(signal.path != np.roll(signal.path, 1), signal.path + 1, 0)
    else:
        # The tails have bins of their own, since that is where a rare event shows.
        cuts = (0.03, 0.2, 0.5, 0.8, 0.97) if signal.present.sum() > 3_000 else (0.1, 0.5, 0.9)
        codes = _binned(residuals[0], signal, cuts)
    return np.where(signal.present & ~signal.starts, codes, -1)


def view_codes(signal: Signal, view: str) -> Codes:
    """The state, or the move between states, or a third of a smooth view's range."""
    if not isinstance(signal, StateSignal):
        return _binned(signal.views[view][0], signal, (1 / 3, 2 / 3))
    return signal.path if view == LEVEL else surprise_codes(signal, signal.views[view])


def _binned(values: Features, signal: Signal, shares: tuple[float, ...]) -> Codes:
    return np.searchsorted(np.quantile(values[signal.present], shares), values)

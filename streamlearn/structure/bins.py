"""Signals as small whole numbers, for CBL's counting. -1 is missing."""

import numpy as np
from numpy.typing import NDArray

from streamlearn.structure.ddin.score import ABOVE, CHANGE, CROSSING, JOLT, LEVEL, Term
from streamlearn.structure.series import Features
from streamlearn.structure.signals import Signal, StateSignal

Codes = NDArray[np.intp]


def surprise_codes(signal: Signal, residuals: Features) -> Codes:
    """The state that was entered, if any; or the quantile bin of a smooth signal's residual."""
    if isinstance(signal, StateSignal):
        codes = _entered(signal)
    else:
        # The tails have bins of their own, since that is where a rare event shows.
        cuts = (0.03, 0.2, 0.5, 0.8, 0.97) if signal.present.sum() > 3_000 else (0.1, 0.5, 0.9)
        codes = _binned(residuals[0], signal, cuts)
    return np.where(signal.present & ~signal.starts, codes, -1)


def view_codes(signal: Signal, term: Term) -> Codes:
    """What a term sees of its source: a state, a move, a side of a threshold, or a third."""
    if isinstance(signal, StateSignal):
        return _entered(signal) if term.view in (CHANGE, JOLT) else signal.path.astype(np.intp)
    if term.view in (ABOVE, CROSSING):
        above = (signal.bands > term.threshold).astype(np.intp)
        return above if term.view == ABOVE else 1 + above - np.roll(above, 1)
    return _binned(signal.view(CHANGE if term.view == CHANGE else LEVEL)[0], signal, (1 / 3, 2 / 3))


def _entered(signal: StateSignal) -> Codes:
    return np.where(signal.path != np.roll(signal.path, 1), signal.path + 1, 0).astype(np.intp)


def _binned(values: Features, signal: Signal, shares: tuple[float, ...]) -> Codes:
    return np.searchsorted(np.quantile(values[signal.present], shares), values)

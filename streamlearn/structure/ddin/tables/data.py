"""The complete data that the paper's search works on: one state for each signal at each step."""

from collections.abc import Iterable, Sequence

import numpy as np

from streamlearn.structure.bins import Codes
from streamlearn.structure.ddin.tables.rows import Keys, Lagged, key_part
from streamlearn.structure.series import steps_since
from streamlearn.structure.signals import Signal, SmoothSignal, StateSignal

_BINS = 3


class CompleteData:
    """A hidden state is its likeliest value, and a smooth signal is its quantile bin.

    A signal keeps its number in `signals`. The paper's HMMs have no place for a sensor's wandering
    within a state, so those signals are left out of `states`.
    """

    def __init__(self, signals: Sequence[Signal], alpha: int) -> None:
        self.signals = signals
        self.states: dict[int, Codes] = {}
        self.sizes: dict[int, int] = {}
        for index, signal in enumerate(signals):
            if isinstance(signal, StateSignal):
                self.states[index] = signal.path.astype(np.intp)
                self.sizes[index] = signal.model.hmm.states
            elif not wanders(signal):
                self.states[index] = _bins(signal)
                self.sizes[index] = int(self.states[index].max()) + 1
        self.into_run = steps_since(signals[0].starts)
        self.alpha = min(alpha, int(self.into_run.max()))
        self.as_parent = {
            source: self.keys(Lagged(source, delay) for delay in range(self.alpha + 1))
            for source in self.states
        }

    def keys(self, columns: Iterable[Lagged]) -> Keys:
        """Each step's row in a table with these columns."""
        keys = np.zeros(len(self.into_run), np.uint64)
        for column in columns:
            earlier = np.roll(self.states[column.source], column.delay)
            keys += key_part(column, np.where(self.into_run >= column.delay, earlier, -1))
        return keys


def wanders(signal: Signal) -> bool:
    """Whether it is a reading less the level of its process's state."""
    return isinstance(signal, SmoothSignal) and signal.unit != 1


def _bins(signal: SmoothSignal) -> Codes:
    """Numbered from 0. Ties can leave a bin empty, and then it has no number."""
    cuts = np.quantile(signal.values[signal.present], np.arange(1, _BINS) / _BINS)
    halves = (np.searchsorted(cuts, signal.filled, side) for side in ("left", "right"))
    bins = max(halves, key=lambda found: len(np.unique(found)))
    return np.unique(bins, return_inverse=True)[1]

"""Which signals' residuals coincide within a step. Only those pairs can be same-step links."""

import math
from collections.abc import Sequence

import numpy as np

from streamlearn.config.learning import Cbl
from streamlearn.structure.bins import surprise_codes
from streamlearn.structure.cbl import IndependenceTest
from streamlearn.structure.counting import Samples
from streamlearn.structure.series import Features, Flags, products, stretches
from streamlearn.structure.signals import Signal, StateSignal

# Squared correlations. Rare events can matter much to each other and still correlate little.
_LEAST, _LEAST_OF_EVENTS, _STRIKING = 0.002, 0.0003, 0.02
_STEADY = 6  # squared standard errors, besides an allowance for the number of pairs


def coinciding(signals: Sequence[Signal], residuals: Sequence[Features], settings: Cbl) -> Flags:
    """A symmetric matrix, true only for pairs from different processes."""
    correlated, steady = _measures(residuals)
    steps = residuals[0].shape[1]
    names = np.array([signal.process for signal in signals])
    events = np.array([isinstance(signal, StateSignal) for signal in signals])
    likely = (
        (names[:, None] != names)
        & (steady > _STEADY + math.log(math.comb(len(signals), 2)))
        & (correlated > np.where(events[:, None] & events, _LEAST_OF_EVENTS, _LEAST))
    )
    # Counting has the last word, except that its bins blur a few large coincidences.
    joined = np.triu(likely & (correlated > max(_STRIKING, 50 / steps)))
    if doubtful := np.argwhere(np.triu(likely) & ~joined).tolist():
        involved, pairs = np.unique(doubtful, return_inverse=True)
        codes = np.array([surprise_codes(signals[s], residuals[s]) for s in involved])
        test = IndependenceTest(Samples(codes), settings, comparisons=math.comb(len(signals), 2))
        for (x, y), pair in zip(doubtful, pairs.tolist(), strict=True):
            joined[x, y] = not test.separated(*pair)
    return np.asarray(joined | joined.T)


def _measures(residuals: Sequence[Features]) -> tuple[Features, Features]:
    """For each two signals, their squared correlation and its size in squared standard errors.

    Measured against their own spread, a few coincidences or a shared storm count for little.
    """
    firsts, steps = np.cumsum([0, *map(len, residuals[:-1])]), residuals[0].shape[1]
    together = products(stretches(residuals))
    together **= 2
    correlated = np.add.reduceat(np.add.reduceat(together, firsts), firsts, axis=1) / steps**2
    together /= products(np.square(rows, out=rows) for rows in stretches(residuals)) + 1e-9
    return correlated, np.maximum.reduceat(np.maximum.reduceat(together, firsts), firsts, axis=1)

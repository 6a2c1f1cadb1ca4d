"""Which signals' residuals coincide within a step. Only those pairs can be same-step links."""

import math
from collections.abc import Sequence

import numpy as np

from streamlearn.config.learning import Cbl
from streamlearn.structure.bins import surprise_codes
from streamlearn.structure.cbl import IndependenceTest
from streamlearn.structure.counting import Samples
from streamlearn.structure.series import Features, Flags
from streamlearn.structure.signals import Signal, StateSignal

# Squared correlations. Rare events can matter much to each other and still correlate little.
_LEAST, _LEAST_OF_EVENTS, _STRIKING = 0.002, 0.0003, 0.02
_STEADY = 6  # squared standard errors, besides an allowance for the number of pairs


def coinciding(signals: Sequence[Signal], residuals: Sequence[Features], settings: Cbl) -> Flags:
    """A symmetric matrix, true only for pairs from different processes."""
    rows, firsts = np.vstack(residuals), np.cumsum([0, *map(len, residuals[:-1])])
    steps, products = rows.shape[1], (rows @ rows.T) ** 2
    correlated = np.add.reduceat(np.add.reduceat(products, firsts), firsts, axis=1) / steps**2
    # Measured against their own spread, a few coincidences or a shared storm count for little.
    squares = np.square(rows, out=rows)
    steady = products / (squares @ squares.T + 1e-9)
    steady = np.maximum.reduceat(np.maximum.reduceat(steady, firsts), firsts, axis=1)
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
        codes = np.array([surprise_codes(*pair) for pair in zip(signals, residuals, strict=True)])
        test = IndependenceTest(Samples(codes), settings)
        for x, y in doubtful:
            joined[x, y] = not test.separated(x, y)
    return np.asarray(joined | joined.T)

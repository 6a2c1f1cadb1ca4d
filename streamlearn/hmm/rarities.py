"""States too rare for a sample to show, such as a standby pump's few hours in a year."""

import math

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.hmm import reality
from streamlearn.hmm.emissions import MEAN, VARIANCE
from streamlearn.hmm.encoding import SIZE, Observations
from streamlearn.hmm.model import Fitted, bic, improve, start
from streamlearn.hmm.sensors import Floats

LEAST_STEPS = 4
_FAR, _DISTINCT = 5.0, 8.0  # in standard deviations: of an odd reading, and of a rare state
_UNUSUAL = 0.02  # a level's share of a state's readings


def oddities(fitted: Fitted, data: Observations) -> NDArray[np.int8]:
    """For each reading (sensors, steps), 0 if it suits its step's state. If not, what is odd."""
    path = reality.likeliest(fitted[1].smoothed)
    return _oddities(data.table, data.values, fitted[0].emission, path)


@kernel
def _oddities(
    table: Floats, values: Floats, emission: Floats, path: NDArray[np.intp]
) -> NDArray[np.int8]:
    """A number is 1 if far above its level and -1 if far below. A category is its level + 1."""
    odd = np.zeros(values.shape, np.int8)
    for s in range(len(table)):
        for t in range(len(path)):
            value, state = values[s, t], np.uintp(path[t])
            if not table[s, SIZE]:
                noise = value - emission[state, s, MEAN]
                if noise * noise > _FAR**2 * emission[state, s, VARIANCE]:
                    odd[s, t] = 1 if noise > 0 else -1
            elif not math.isnan(value) and emission[state, s, int(value)] < _UNUSUAL:
                odd[s, t] = int(value) + 1
    return odd


def with_rare_state(fitted: Fitted, data: Observations) -> Fitted | None:
    """The model with one more state, if steps that are odd in the same way make a real one."""
    members = _odd_alike(oddities(fitted, data))
    if len(members) < LEAST_STEPS:
        return None
    at = np.vstack([fitted[1].smoothed, np.zeros(len(data.starts))])
    at[:, members] = 0.0
    at[-1, members] = 1.0
    grown = model, found = improve(start(data, at), data, passes=2)
    path, new = reality.likeliest(found.smoothed), model.states - 1
    distinct = reality.separations(model, data)[-1, :-1].min() > _DISTINCT
    # The tail of a flood or of a surge is far out too, but is reached by degrees.
    sudden = all(reality.jumps(model, path, data, old, new) for old in range(new))
    return grown if distinct and sudden and bic(grown, data) > bic(fitted, data) else None


def _odd_alike(odd: NDArray[np.int8]) -> NDArray[np.intp]:
    """The steps with the commonest oddity, leaving out one sensor's lone spikes."""
    steps = np.flatnonzero(odd.any(axis=0))
    if len(steps) < LEAST_STEPS:
        return steps
    _, ways = np.unique(odd[:, steps], axis=1, return_inverse=True)
    goes_on = (np.diff(steps) == 1) & (np.diff(ways) == 0)
    borne_out = np.count_nonzero(odd[:, steps], axis=0) > 1
    borne_out |= np.r_[goes_on, False] | np.r_[False, goes_on]
    commonest = np.bincount(ways, borne_out).argmax()
    alike = ways == commonest
    return steps[alike] if np.mean(borne_out[alike]) > 0.5 else steps[:0]

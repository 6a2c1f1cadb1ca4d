"""Whether a model's states are real.

A good fit is not enough, since bands of a smooth signal, or calm and stormy spells, also fit well.
States that read alike must outlast their noise, and a change between them must show as a jump.
"""

import math
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.hmm.emissions import MEAN, MEMORY, VARIANCE
from streamlearn.hmm.encoding import Observations
from streamlearn.hmm.model import Fitted, Hmm
from streamlearn.hmm.sensors import Floats

_LEAST_SEPARATION, _FAINT_SEPARATION, _CLEAR_SEPARATION = 0.9, 2.5, 4.0  # in standard deviations
_SLIGHT = 0.07  # of a sensor's standard deviation; a finer difference is no state, however clean
_LEAST_PERSISTENCE, _MOST_MEMORY = 0.35, 0.85
_LEAST_JUMP, _LEAST_SLOW_JUMP = 0.9, 0.6  # as shares of the distance between two states' levels
_LASTING = 0.9


def real(fitted: Fitted, data: Observations) -> bool:
    model, found = fitted
    steps = len(data.starts)
    if model.shares.min() * steps < min(10, 2 + steps / 100):
        return False
    apart = separations(model, data)
    close = [p for p in combinations(range(model.states), 2) if apart[p] < _CLEAR_SEPARATION]
    if not close:
        return True
    memories = model.shares @ model.emission[:, data.numeric, MEMORY]
    memory = float(memories.min()) if len(memories) else 0.0
    for pair in close:
        # Faint states that change as often as their noise does cannot be told from it.
        outlasting = 0.25 + 0.75 * memory if apart[pair] < _FAINT_SEPARATION else 0.0
        fleeting = _persistence(model, *pair) < max(_LEAST_PERSISTENCE, outlasting)
        if apart[pair] < _LEAST_SEPARATION or fleeting or memory > _MOST_MEMORY:
            return False
    path = likeliest(found.smoothed)
    return all(jumps(model, path, data, *pair) for pair in close)


def separations(model: Hmm, data: Observations) -> Floats:
    """The distance between each two states' levels; for categories, its Bhattacharyya equal."""
    numbers, shares = model.emission[:, data.numeric], model.emission[:, ~data.numeric]
    means, variances = numbers[:, :, MEAN], numbers[:, :, VARIANCE]
    squares = (means - means[:, None]) ** 2 / ((variances + variances[:, None]) / 2 + _SLIGHT**2)
    overlaps = np.sqrt(shares * shares[:, None]).sum(axis=3)
    return np.asarray(
        np.sqrt(np.maximum(squares.sum(axis=2) - 8 * np.log(overlaps).sum(axis=2), 0))
    )


def _persistence(model: Hmm, one: int, other: int) -> float:
    """1 if two states never swap, and 0 if they are only parts of one skewed distribution."""
    a, b = model.transition[one], model.transition[other]
    return float(a[one] / (a[one] + a[other]) + b[other] / (b[one] + b[other]) - 1)


def jumps(model: Hmm, path: NDArray[np.intp], data: Observations, one: int, other: int) -> bool:
    """Whether, at a change between two states, numbers go all the way in the one step."""
    inside = (path == one) | (path == other)
    steps = np.flatnonzero((path[1:] != path[:-1]) & inside[1:] & inside[:-1]) + 1
    numbers = model.emission[:, data.numeric]
    moved = (data.values[:, steps] - data.previous[:, steps])[data.numeric].T
    way = numbers[path[steps], :, MEAN] - numbers[path[steps - 1], :, MEAN]
    weights = ~np.isnan(moved) * way / numbers[[one, other], :, VARIANCE].mean(axis=0)
    gone, whole = np.nansum(moved * weights), np.sum(way * weights)
    # States that last may take a moment to reach, as a spindle's speed does.
    least = _LEAST_SLOW_JUMP if _persistence(model, one, other) > _LASTING else _LEAST_JUMP
    # A difference of two readings has twice their variance. Two standard errors are allowed.
    return bool(gone + 2 * math.sqrt(2 * whole) >= least * whole)


@kernel(brief=True)
def likeliest(at: Floats) -> NDArray[np.intp]:
    """`at.argmax(axis=0)`, which numpy is slow at along this axis."""
    path, top = np.zeros(at.shape[1], np.intp), np.zeros(at.shape[1])
    for k in range(len(at)):
        for t in range(len(path)):
            path[t], top[t] = (k, at[k, t]) if at[k, t] > top[t] else (path[t], top[t])
    return path

"""Maximising the likelihood in `logits`, whose curvature costs more to find than its slope.

SciPy's quasi-Newton methods cannot start from a known curvature, which is what makes a few steps
enough here. This is L-BFGS with the exact curvature as its first guess, renewed now and then.
"""

import math

import numpy as np

from streamlearn.compiled import kernel
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.logits import Drawn, Seen, curvature, likelihood
from streamlearn.structure.series import Features, add_times, dot

_MOST_CURVATURES, _STEPS_A_CURVATURE = 6, 5
_LONGEST_STEP = 5.0
_OUT_OF_REACH = 6  # times what the next step promises


@kernel
def maximise(
    table: Floats, features: Features, seen: Seen, drawn: Drawn, tolerance: float, bar: float
) -> tuple[float, Floats]:
    """The maximum, to within about `tolerance`, and where it is. It gives up far below `bar`."""
    value, slope, _ = likelihood(table, features, seen)
    steps = np.empty((_STEPS_A_CURVATURE, table.size))
    falls = np.empty((_STEPS_A_CURVATURE, table.size))
    for _ in range(_MOST_CURVATURES):
        root = _root(curvature(table, features, drawn))
        for made in range(_STEPS_A_CURVATURE):
            step, fall = steps[made], falls[made]
            for i in range(table.size):
                step[i] = fall[i] = slope.flat[i]
            _aim(step, root, steps[:made], falls[:made])
            promised = dot(step, fall) / 2
            if not promised > max(tolerance, (bar - value) / _OUT_OF_REACH):
                return value + (promised if promised > 0 else 0), table
            shrink, tried = 1.0, np.empty(table.shape)
            for part in step:
                shrink = min(shrink, _LONGEST_STEP / abs(part))
            for _ in range(8):
                for i in range(table.size):
                    step[i] *= shrink
                    tried.flat[i] = table.flat[i] + step[i]
                new_value, slope, _ = likelihood(tried, features, seen)
                if new_value > value:
                    break
                shrink = 1 / 3
            else:
                return value, table
            for i in range(table.size):
                fall[i] -= slope.flat[i]
            table, value = tried, new_value
    return value, table


@kernel
def _aim(direction: Floats, root: Floats, steps: Floats, falls: Floats) -> None:
    """Turn a slope into a step, given each earlier step and the fall in slope that it brought."""
    bends, along = np.empty(len(steps)), np.empty(len(steps))
    for n in range(len(steps) - 1, -1, -1):
        bends[n] = max(dot(steps[n], falls[n]), 1e-12)
        along[n] = dot(steps[n], direction) / bends[n]
        add_times(direction, -along[n], falls[n])
    for i in range(len(root)):
        direction[i] = (direction[i] - dot(root[i, :i], direction)) / root[i, i]
    for i in range(len(root) - 1, -1, -1):
        direction[i] /= root[i, i]
        add_times(direction[:i], -direction[i], root[i])
    for n in range(len(steps)):
        add_times(direction, along[n] - dot(falls[n], direction) / bends[n], steps[n])


@kernel
def _root(matrix: Floats) -> Floats:
    """Cholesky's, in place. LAPACK's would raise where rounding has eaten up a pivot."""
    for i in range(len(matrix)):
        row = matrix[i]
        for j in range(i):
            row[j] = (row[j] - dot(row[:j], matrix[j])) / matrix[j, j]
        row[i] = math.sqrt(max(row[i] - dot(row[:i], row), 1e-6 * row[i]))
    return matrix

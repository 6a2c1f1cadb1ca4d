"""Maximising a concave function whose curvature costs far more to find than its slope.

SciPy's quasi-Newton methods cannot start from a known curvature, which is what makes a few steps
enough here. This is L-BFGS with the exact curvature as its first guess, renewed now and then.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from streamlearn.hmm.sensors import Floats

_MOST_CURVATURES, _STEPS_A_CURVATURE = 6, 5
_LONGEST_STEP = 5.0
_OUT_OF_REACH = 6  # times what the next step promises


def maximise(
    objective: Callable[[Floats], tuple[float, Floats]],
    curvature: Callable[[Floats], Floats],
    at: Floats,
    tolerance: float,
    bar: float,
) -> tuple[float, Floats]:
    """The maximum, to within about `tolerance`, and where it is. It gives up far below `bar`."""
    value, slope = objective(at)
    for _ in range(_MOST_CURVATURES):
        root, _ = dpotrf(curvature(at))
        moves: list[tuple[Floats, Floats]] = []
        while len(moves) < _STEPS_A_CURVATURE:
            step = _direction(root, moves, slope)
            promised = float(step @ slope) / 2
            if not promised > max(tolerance, (bar - value) / _OUT_OF_REACH):
                return value + (promised if promised > 0 else 0), at
            step *= min(1, _LONGEST_STEP / np.abs(step).max())
            for _ in range(8):
                new_value, new_slope = objective(at + step)
                if new_value > value:
                    break
                step /= 3
            else:
                return value, at
            moves.append((step, slope - new_slope))
            at, value, slope = at + step, new_value, new_slope
    return value, at


def _direction(root: Floats, moves: list[tuple[Floats, Floats]], slope: Floats) -> Floats:
    """The two-loop recursion, over each step so far and the fall in slope that it brought."""
    if not moves:
        direction: Floats = dpotrs(root, slope)[0]
        return direction
    *earlier, (step, fall) = moves
    bend = max(float(step @ fall), 1e-12)
    along = step @ slope / bend
    direction = _direction(root, earlier, slope - along * fall)
    direction += step * (along - fall @ direction / bend)
    return direction

"""The kernels of `transitions`: its likelihood with the slope, and the curvature from a sample.

`table` is (state moved to, input). The inputs are the state left, and then the features.
"""

import math

import numpy as np

from streamlearn.compiled import kernel
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.series import Features, Flags, Steps, add_times, dot

Seen = tuple[Features, Floats, Flags]
"""The chances of each state at each step, the expected count of each move, and the starts."""
Drawn = tuple[Steps, Steps, Features]
"""For each drawn step: the state left, the step, and its weight."""

_RIDGE, _BASE_RIDGE = 0.1, 0.01  # They keep a rule with no exceptions from infinite weights.
_LEAST_LOGIT = np.float32(-30)
_SAMPLED = 250  # steps for each state
_BLOCK = 1024  # steps that stay in the processor's cache

_LOG_2, _ONE, _ROOT_HALF_BITS = np.float32(math.log(2)), np.float32(1), 0x3F3504F3
_EXP_SERIES = tuple(np.float32(1 / math.factorial(n)) for n in range(6, -1, -1))
_LOG_SERIES = tuple(np.float32(2 / n) for n in (7, 5, 3, 1))


@kernel
def likelihood(table: Floats, features: Features, seen: Seen) -> tuple[float, Floats, Features]:
    """The expected log-likelihood under the ridge, its slope, and each step's residuals."""
    states, moves, starts = seen
    (size, steps), odds = states.shape, odds_of(table)
    value, slope, residuals = 0.0, np.empty(table.shape), np.zeros(states.shape, np.float32)
    for j in range(size):
        for i in range(table.shape[1]):
            slope[j, i] = -_ridge(i, size) * table[j, i]
            value += slope[j, i] * table[j, i] / 2
        for i in range(size):
            value += moves[i, j] * math.log(odds[i, j])
            slope[j, i] += moves[i, j]
    pull, shares = np.empty((size, _BLOCK), np.float32), np.empty((size, _BLOCK), np.float32)
    counted = np.empty(_BLOCK, np.float32)
    for first in range(1, steps, _BLOCK):
        last = min(first + _BLOCK, steps)
        length, cuts = last - first, starts[first:last]
        for t in range(length):
            counted[t] = not cuts[t]
        _shift(table, features, (first, last), pull)
        for j in range(size):
            after, left, row = states[j, first:last], residuals[j, first:last], pull[j]
            for t in range(length):
                left[t] = after[t] * counted[t]
            value += dot(left, row)
            _exponentiate(row[:length])
        for i in range(size):
            share, before, logs = shares[i, :length], states[i, first - 1 :], np.float32(0)
            share[:] = 0
            for j in range(size):
                add_times(share, odds[i, j], pull[j])
            for t in range(length):
                logs += before[t] * counted[t] * _log(share[t])
                share[t] = before[t] * counted[t] / share[t]
            value -= float(logs)
        for j in range(size):
            left, row = residuals[j, first:last], pull[j]
            for i in range(size):
                share, chance, predicted = shares[i], odds[i, j], np.float32(0)
                for t in range(length):
                    flow = share[t] * chance * row[t]
                    left[t] -= flow
                    predicted += flow
                slope[j, i] -= predicted
            for f in range(len(features) if j else 0):  # A step's residuals add up to nothing.
                gain = dot(left, features[f, first:last])
                slope[j, size + f] += gain
                slope[0, size + f] -= gain
    return value, slope, residuals


@kernel(brief=True)
def sampled(table: Floats, features: Features, drawn: Drawn) -> tuple[Features, Features]:
    """The inputs at the drawn steps, and the chances of each move there."""
    (left, steps, _), size, odds = drawn, len(table), odds_of(table)
    inputs = np.empty((table.shape[1], len(steps)), np.float32)
    for i in range(len(inputs)):
        for n in range(len(steps)):
            inputs[i, n] = left[n] == i if i < size else features[i - size, np.uintp(steps[n])]
    chances, totals = pulls(table, inputs[size:]), np.zeros(len(steps), np.float32)
    for j in range(size):
        for n in range(len(steps)):
            chances[j, n] *= odds[left[n], j]
            totals[n] += chances[j, n]
    for j in range(size):
        for n in range(len(steps)):
            chances[j, n] /= totals[n]
    return inputs, chances


@kernel
def curvature(table: Floats, features: Features, drawn: Drawn) -> Floats:
    """The negative Hessian, summed by pairs of rival states so that nothing cancels."""
    (inputs, chances), (size, width) = sampled(table, features, drawn), table.shape
    matrix, rivalry = np.zeros((table.size, table.size)), np.empty(len(drawn[2]), np.float32)
    for i in range(size):
        for j in range(i):
            for n in range(len(rivalry)):
                rivalry[n] = drawn[2][n] * chances[i, n] * chances[j, n]
            rows = _telling(inputs, rivalry)
            products, one, other = rows @ rows.T, i * width, j * width
            for a in range(width):
                for b in range(width):
                    matrix[one + a, other + b] = matrix[other + a, one + b] = -products[a, b]
                    matrix[one + a, one + b] += products[a, b]
                    matrix[other + a, other + b] += products[a, b]
    for a in range(table.size):
        matrix[a, a] = matrix[a, a] * (1 + 1e-4) + _ridge(a % width, size)
    return matrix


@kernel(brief=True)
def odds_of(table: Floats) -> Features:
    """Of each move (from, to), where the features are zero."""
    odds = np.empty((len(table), len(table)), np.float32)
    for i in range(len(table)):
        top = -np.inf
        for j in range(len(table)):
            top = max(top, table[j, i])
        for j in range(len(table)):
            odds[i, j] = math.exp(max(table[j, i] - top, _LEAST_LOGIT))
    return odds


@kernel
def pulls(table: Floats, features: Features) -> Features:
    """What the features multiply the odds of moving to each state by, (states, steps)."""
    rows = np.empty((len(table), features.shape[1]), np.float32)
    _shift(table, features, (0, features.shape[1]), rows)
    for j in range(len(rows)):
        _exponentiate(rows[j])
    return rows


@kernel
def draw(states: Features, starts: Flags) -> Drawn:
    """A few steps for each state left, and weights that make them stand for all.

    Half are spread evenly. Half lie at or just before a move, where a good model is most in doubt.
    """
    size, steps = states.shape
    most = size * (_SAMPLED + 2)
    left, at, weights = np.empty(most, np.intp), np.empty(most, np.intp), np.empty(most, np.float32)
    drawn, owed, near = 0, 0.5, np.zeros(steps)
    for state in range(size):
        there, all_there, all_near, nearness = states[state], 1e-9, 1e-9, 0.0
        for t in range(steps - 2, -1, -1):
            near[t] = nearness = max(there[t] - there[t + 1], 1e-30) + nearness / 2
            all_there, all_near = all_there + there[t], all_near + there[t] * nearness
        evenly, at_moves = _SAMPLED / 2 / all_there, _SAMPLED / 2 / all_near
        for t in range(steps - 1):
            chance = min(there[t] * (evenly + near[t] * at_moves), 1.0)
            owed += 0 if starts[t + 1] else chance
            if owed >= 1 and drawn < most:
                left[drawn], at[drawn], weights[drawn] = state, t + 1, there[t] / chance
                drawn, owed = drawn + 1, owed - 1
    return left[:drawn], at[:drawn], weights[:drawn]


@kernel
def _shift(table: Floats, features: Features, span: tuple[int, int], rows: Features) -> None:
    """Begin `rows` with each state's shift of its logit, less the step's greatest shift."""
    first, last = span
    size, top = len(table), np.zeros(last - first, np.float32)
    for j in range(size):
        row = rows[j, : last - first]
        row[:] = 0
        for f in range(len(features) if j else 0):
            weight = table[j, size + f] - table[0, size + f]
            add_times(row, np.float32(weight), features[f, first:last])
        for t in range(len(top)):
            top[t] = row[t] if row[t] > top[t] else top[t]
    for j in range(size):
        for t in range(len(top)):
            lowered = rows[j, t] - top[t]
            rows[j, t] = lowered if lowered > _LEAST_LOGIT else _LEAST_LOGIT


@kernel
def _telling(inputs: Features, weights: Features) -> Features:
    """The inputs times the roots of their weights, without the steps that hardly count."""
    least = 1e-12
    for weight in weights:
        least += 1e-4 * weight / len(weights)
    kept, roots, count = np.empty(len(weights), np.intp), np.empty(len(weights), np.float32), 0
    for n in range(len(weights)):
        kept[count], roots[count] = n, math.sqrt(weights[n])
        count += weights[n] > least
    rows = np.empty((len(inputs), count), np.float32)
    for i in range(len(inputs)):
        for n in range(count):
            rows[i, n] = inputs[i, np.uintp(kept[n])] * roots[n]
    return rows


@kernel
def _ridge(column: int, states: int) -> float:
    return _BASE_RIDGE if column < states else _RIDGE


@kernel
def _exponentiate(row: Features) -> None:
    """`math.exp` and `math.log` do not vectorise. These build on a float's own power of two."""
    for t in range(len(row)):
        twos = np.rint(row[t] / _LOG_2)
        rest, series = row[t] - twos * _LOG_2, np.float32(0)
        for coefficient in _EXP_SERIES:
            series = series * rest + coefficient
        row[t] = series * np.int32((np.int32(twos) + 127) << 23).view(np.float32)


@kernel
def _log(number: np.float32) -> np.float32:
    bits = np.float32(number).view(np.int32)
    twos = np.int32(np.int32(bits - _ROOT_HALF_BITS) >> 23)
    rest = np.int32(bits - (twos << 23)).view(np.float32)
    ratio, series = (rest - _ONE) / (rest + _ONE), np.float32(0)
    for coefficient in _LOG_SERIES:
        series = series * (ratio * ratio) + coefficient
    return np.float32(series * ratio + np.float32(twos) * _LOG_2)

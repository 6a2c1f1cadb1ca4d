"""Filtering and smoothing, as pure functions of each step's likelihoods.

`stay` and `enter` are (steps, states): a step's likelihood if the process was already in that
state, and if it has just come from another. Each of `starts` begins a new run, from `initial`.

The kernels work on (states, steps). They hold one step's numbers in tuples, and so are compiled
for each number of states, with the loops over states unrolled and those numbers in registers.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe import tuple as tuples
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.hmm.sensors import Floats

_replaced: Callable[..., tuple[float, ...]] = tuples.tuple_setitem


class Posterior(NamedTuple):
    """Probabilities of each state, as (states, steps)."""

    filtered: Floats
    """Given the readings so far."""
    smoothed: Floats
    """Given all of the readings."""
    stayed: Floats
    """Of being in the state both at this step and at the one before."""
    moves: Floats
    """Expected transition counts, (from, to)."""
    log_likelihood: float


def smooth(
    initial: Floats,
    transition: Floats,
    stay: Floats,
    enter: Floats,
    starts: NDArray[np.bool_],
    pull: NDArray[np.floating] | None = None,
) -> Posterior:
    """The forward-backward algorithm.

    `pull` (steps, states) multiplies the odds of moving to each state at each step. It is how
    other processes act on this one.
    """
    if pull is None:
        return smooth_in_place(initial, transition, stay.T.copy(), enter.T.copy(), starts)
    # A move's pull is a likelihood of the state that it reaches, and the total that turns odds
    # into probabilities is one of the state that it leaves. The filter must not see the latter.
    pull = np.ascontiguousarray(pull.T, np.float64)
    totals = np.ones(pull.shape)
    totals[:, :-1] = np.where(starts[1:], 1.0, transition @ pull[:, 1:])
    factors = np.where(starts, 1.0, pull) / totals
    stay, enter = (np.multiply(each.T, factors, order="C") for each in (stay, enter))
    found = smooth_in_place(initial, transition, stay, enter, starts)
    filtered = found.filtered * totals
    return found._replace(filtered=filtered / filtered.sum(axis=0))


def smooth_in_place(
    initial: Floats, transition: Floats, stay: Floats, enter: Floats, starts: NDArray[np.bool_]
) -> Posterior:
    """As `smooth`, but `stay` and `enter` are (states, steps), and the result takes their place."""
    shares = tuple(initial.tolist())
    filtered, scales = np.empty(stay.shape), np.empty(len(starts))
    log_likelihood = _forward(shares, transition, stay, enter, starts, filtered, scales)
    moves = _backward(shares, transition, stay, enter, starts, filtered, scales)
    return Posterior(filtered, enter, stay, moves, log_likelihood)


@kernel
def _forward(
    initial: tuple[float, ...],
    transition: Floats,
    stay: Floats,
    enter: Floats,
    starts: NDArray[np.bool_],
    filtered: Floats,
    scales: Floats,
) -> float:
    """Fill `filtered`, and `scales` with 1 / each step's likelihood. Returns the log of all."""
    states = len(initial)
    # These are rescaled only when they must be, so that no step waits for a division.
    now, total = initial, 1.0
    log_likelihood = 0.0
    for t in range(len(starts)):
        before, earlier, total = now, total, 0.0
        for j in range(states):
            if starts[t] or t == 0:
                arriving = earlier * initial[j] * enter[j, t]
            else:
                arriving = 0.0
                for i in range(states):
                    if i != j:
                        arriving += before[i] * transition[i, j]
                arriving = arriving * enter[j, t] + before[j] * (transition[j, j] * stay[j, t])
            now = _replaced(now, j, arriving)
            total += arriving
        scales[t] = earlier / total
        for j in range(states):
            filtered[j, t] = now[j] / total
        if not 1e-100 < total < 1e100:
            log_likelihood, total = log_likelihood + math.log(total), 1.0
            for j in range(states):
                now = _replaced(now, j, filtered[j, t])
    return log_likelihood + math.log(total)


@kernel
def _backward(
    initial: tuple[float, ...],
    transition: Floats,
    stay: Floats,
    enter: Floats,
    starts: NDArray[np.bool_],
    filtered: Floats,
    scales: Floats,
) -> Floats:
    """Turn `enter` into `smoothed`, and `stay` into `stayed`. Returns the expected moves."""
    smoothed, stayed = enter, stay
    states = len(initial)
    hindsight, entered, moves = initial, initial, np.zeros(states * states)
    ends = True
    for back in range(len(starts)):
        t = np.uintp(len(starts) - 1 - back)  # Unsigned, or each index is checked for a sign.
        scale = scales[t]
        for j in range(states):
            if ends:
                hindsight = _replaced(hindsight, j, 1.0)
            entered = _replaced(entered, j, hindsight[j] * (enter[j, t] * scale))
            smoothed[j, t] = filtered[j, t] * hindsight[j]
        ends = starts[t] or t == 0
        for i in range(states):
            before = 0.0 if ends else filtered[i, t - np.uintp(1)]
            onward = hindsight[i] * (stay[i, t] * scale)
            moves[i * states + i] += before * onward
            onward *= transition[i, i]
            stayed[i, t] = before * onward
            for j in range(states):
                if i != j:
                    onward += transition[i, j] * entered[j]
                    moves[i * states + j] += before * entered[j]
            hindsight = _replaced(hindsight, i, onward)
    for i in range(states):
        for j in range(states):
            moves[i * states + j] *= transition[i, j]
    return moves.reshape(states, states)

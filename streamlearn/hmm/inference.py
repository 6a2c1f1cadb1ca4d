"""Filtering and smoothing, as pure functions of each step's likelihoods.

`stay` and `enter` are (steps, states): a step's likelihood if the process was already in that
state, and if it has just come from another. `pull`, of the same shape, multiplies the odds of
moving to each state at each step; it is how other processes act on this one, and may be empty.
Each of `starts` begins a new run, from `initial`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.hmm.sensors import Floats

NO_PULL = np.empty((0, 0))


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
    pull: Floats = NO_PULL,
) -> Posterior:
    filtered, log_likelihood = forward(initial, transition, stay, enter, starts, pull)
    smoothed, stayed, moves = _backward(filtered, transition, stay, enter, starts, pull)
    return Posterior(filtered.T, smoothed, stayed, moves, log_likelihood)


@kernel
def forward(
    initial: Floats,
    transition: Floats,
    stay: Floats,
    enter: Floats,
    starts: NDArray[np.bool_],
    pull: Floats,
) -> tuple[Floats, float]:
    """The filtered probabilities (steps, states) and the log-likelihood."""
    steps, states = stay.shape
    filtered, joint = np.empty((steps, states)), np.empty((states, states))
    log_likelihood, unlogged = 0.0, 1.0
    for t in range(steps):
        total = 0.0
        if starts[t] or t == 0:
            for j in range(states):
                filtered[t, j] = initial[j] * enter[t, j]
                total += filtered[t, j]
        else:
            fill_joint(filtered, t - 1, transition, stay, enter, pull, t, joint)
            for j in range(states):
                arriving = 0.0
                for i in range(states):
                    arriving += joint[i, j]
                filtered[t, j] = arriving
                total += arriving
        for j in range(states):
            filtered[t, j] /= total
        unlogged *= total
        if unlogged < 1e-200:
            log_likelihood, unlogged = log_likelihood + math.log(unlogged), 1.0
    return filtered, log_likelihood + math.log(unlogged)


@kernel(inline=True)
def fill_joint(
    filtered: Floats,
    before: int,
    transition: Floats,
    stay: Floats,
    enter: Floats,
    pull: Floats,
    t: int,
    joint: Floats,
) -> None:
    """The unnormalised probability of each move (from, to) at step `t`, given readings to `t`."""
    states = len(transition)
    for i in range(states):
        for j in range(states):
            joint[i, j] = filtered[before, i] * transition[i, j] * enter[t, j]
        joint[i, i] = filtered[before, i] * transition[i, i] * stay[t, i]
        if len(pull):
            odds = 0.0
            for j in range(states):
                odds += transition[i, j] * pull[t, j]
            for j in range(states):
                joint[i, j] *= pull[t, j] / odds


@kernel
def _backward(
    filtered: Floats,
    transition: Floats,
    stay: Floats,
    enter: Floats,
    starts: NDArray[np.bool_],
    pull: Floats,
) -> tuple[Floats, Floats, Floats]:
    steps, states = filtered.shape
    smoothed, stayed = np.zeros((states, steps)), np.zeros((states, steps))
    moves, joint = np.zeros((states, states)), np.empty((states, states))
    for t in range(steps - 1, -1, -1):
        if t == steps - 1 or starts[t + 1]:
            for j in range(states):
                smoothed[j, t] = filtered[t, j]
        if t == 0 or starts[t]:
            continue
        fill_joint(filtered, t - 1, transition, stay, enter, pull, t, joint)
        for j in range(states):
            arriving = 0.0
            for i in range(states):
                arriving += joint[i, j]
            hindsight = smoothed[j, t] / arriving
            for i in range(states):
                smoothed[i, t - 1] += joint[i, j] * hindsight
                moves[i, j] += joint[i, j] * hindsight
            stayed[j, t] = joint[j, j] * hindsight
    return smoothed, stayed, moves

"""A hidden Markov model's parameters, and batch EM (Baum-Welch) for them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.hmm import emissions, inference
from streamlearn.hmm.encoding import SIZE, Observations
from streamlearn.hmm.inference import Posterior
from streamlearn.hmm.sensors import Floats

_MOVE_PRIOR = 0.01
_REACH = 3
"""EM's gains shrink so fast that all later ones come to less than this many times the latest."""


@dataclass(frozen=True)
class Hmm:
    shares: Floats
    """The fraction of steps spent in each state, which is also where a run starts."""
    transition: Floats
    emission: Floats

    @property
    def states(self) -> int:
        return len(self.shares)

    @classmethod
    def from_labels(cls, data: Observations, at: Floats, white: bool = True) -> Self:
        """The model under which the states are as `at` (states, steps) says."""
        moves = _count_moves(at, data.starts)
        return cls._maximise(data, emissions.blank(len(at), data.table), at, at, moves, white)

    def likelihoods(self, data: Observations) -> tuple[Floats, Floats, float]:
        return emissions.likelihoods(data.table, data.values, data.previous, self.emission)

    def smooth(self, data: Observations) -> Posterior:
        stay, enter, log_scale = self.likelihoods(data)
        found = inference.smooth_in_place(
            self.shares, self.transition, stay.T, enter.T, data.starts
        )
        return found._replace(log_likelihood=found.log_likelihood + log_scale)

    def updated(self, data: Observations, found: Posterior, white: bool = False) -> Self:
        """EM's M step. With `white`, noise is given no memory."""
        return self._maximise(data, self.emission, found.smoothed, found.stayed, found.moves, white)

    @classmethod
    def _maximise(
        cls,
        data: Observations,
        emission: Floats,
        at: Floats,
        stayed: Floats,
        moves: Floats,
        white: bool,
    ) -> Self:
        totals = emissions.accumulate(data.table, data.values, data.previous, emission, at, stayed)
        emission, transition = emission.copy(), np.full(moves.shape, 1 / len(moves))
        emissions.maximise(data.table, totals, 0.0 if white else most_memory(len(at)), emission)
        maximise_transition(moves, transition)
        visits = at.sum(axis=1) + _MOVE_PRIOR
        return cls(visits / visits.sum(), transition, emission)


def most_memory(states: int) -> float:
    """A lone regime may wander. Several states may not, or their levels would mean nothing."""
    return 0.9999 if states == 1 else 0.95


def _count_moves(at: Floats, starts: NDArray[np.bool_]) -> Floats:
    cuts = np.flatnonzero(starts[1:])
    moves: Floats = np.vecdot(at[:, None, :-1], at[:, 1:])
    return moves - at[:, cuts] @ at[:, cuts + 1].T


@kernel(brief=True)
def maximise_transition(moves: Floats, transition: Floats) -> None:
    """Update `transition` from expected counts. A state not visited of late keeps its row."""
    states = len(moves)
    for i in range(states):
        visits = 0.0
        for j in range(states):
            visits += moves[i, j]
        if visits > 0.5:
            for j in range(states):
                transition[i, j] = (moves[i, j] + _MOVE_PRIOR) / (visits + states * _MOVE_PRIOR)


Fitted = tuple[Hmm, Posterior]


def start(data: Observations, at: Floats) -> Fitted:
    """A first model, from a guess at the states (states, steps)."""
    model = Hmm.from_labels(data, at)
    return model, model.smooth(data)


def improve(
    fitted: Fitted,
    data: Observations,
    passes: int,
    tolerance: float = 5e-4,
    white: bool = False,
    goal: float = -np.inf,
) -> Fitted:
    """Run EM until a pass gains under `tolerance` nats a step, or `goal` is out of its reach."""
    model, found = fitted
    for _ in range(passes):
        before = found.log_likelihood
        model = model.updated(data, found, white)
        found = model.smooth(data)
        gain = abs(found.log_likelihood - before)
        if gain < tolerance * len(data.starts) or found.log_likelihood + _REACH * gain < goal:
            break
    return model, found


def penalty(states: int, data: Observations) -> float:
    """What BIC takes from the log-likelihood of a model with this many states."""
    sizes = data.table[:, SIZE]
    parameters = states * (states - 1 + np.where(sizes, sizes - 1, 3).sum())
    return float(np.log(len(data.starts)) / 2 * parameters)


def bic(fitted: Fitted, data: Observations) -> float:
    return fitted[1].log_likelihood - penalty(fitted[0].states, data)

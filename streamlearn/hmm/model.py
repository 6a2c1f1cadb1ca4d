"""A hidden Markov model's parameters, and batch EM (Baum-Welch) for them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from streamlearn.compiled import kernel
from streamlearn.hmm import emissions, inference
from streamlearn.hmm.encoding import SIZE, Observations
from streamlearn.hmm.inference import Posterior
from streamlearn.hmm.sensors import Floats

_MOVE_PRIOR = 0.01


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
    def from_labels(cls, data: Observations, at: Floats) -> Self:
        """The model under which the states are as `at` (states, steps) says, with white noise."""
        moves = at[:, :-1] @ (at[:, 1:] * ~data.starts[1:]).T
        return cls._maximise(data, emissions.blank(len(at), data.table), at, 0 * at, moves, 0.0)

    def likelihoods(self, data: Observations) -> tuple[Floats, Floats, float]:
        return emissions.likelihoods(data.table, data.values, data.previous, self.emission)

    def smooth(self, data: Observations) -> Posterior:
        stay, enter, log_scale = self.likelihoods(data)
        found = inference.smooth(self.shares, self.transition, stay, enter, data.starts)
        return found._replace(log_likelihood=found.log_likelihood + log_scale)

    def updated(self, data: Observations, found: Posterior, white: bool = False) -> Self:
        """EM's M step. With `white`, noise is given no memory."""
        most = 0.0 if white else most_memory(self.states)
        return self._maximise(data, self.emission, found.smoothed, found.stayed, found.moves, most)

    def parameters(self, data: Observations) -> int:
        sizes = data.table[:, SIZE]
        return self.states * int(self.states - 1 + np.where(sizes, sizes - 1, 3).sum())

    @classmethod
    def _maximise(
        cls,
        data: Observations,
        emission: Floats,
        at: Floats,
        stayed: Floats,
        moves: Floats,
        memory: float,
    ) -> Self:
        totals = emissions.accumulate(data.table, data.values, data.previous, emission, at, stayed)
        emission, transition = emission.copy(), np.full(moves.shape, 1 / len(moves))
        emissions.maximise(data.table, totals, memory, emission)
        maximise_transition(moves, transition)
        visits = at.sum(axis=1) + _MOVE_PRIOR
        return cls(visits / visits.sum(), transition, emission)


def most_memory(states: int) -> float:
    """A lone regime may wander. Several states may not, or their levels would mean nothing."""
    return 0.9999 if states == 1 else 0.95


@kernel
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


def improve(
    model: Hmm, data: Observations, passes: int, tolerance: float = 5e-4, white: bool = False
) -> tuple[Hmm, Posterior]:
    """Run EM until a pass gains less than `tolerance` nats a step."""
    found = model.smooth(data)
    for _ in range(passes):
        before = found.log_likelihood
        model = model.updated(data, found, white)
        found = model.smooth(data)
        if abs(found.log_likelihood - before) < tolerance * len(data.starts):
            break
    return model, found

"""A particle filter's bookkeeping, for many runs of equal length at once.

Each run has its own particles, which lie side by side in every array. Values of earlier steps never
move: resampling only rewrites whose they are.
"""

from collections import deque
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamlearn.hmm.sensors import Floats

Values = NDArray[Any]


class Particles:
    def __init__(
        self, firsts: NDArray[np.intp], each: int, depth: int, generator: np.random.Generator
    ) -> None:
        """`firsts` are the runs' first steps in the history; `depth` is the longest delay."""
        self.generator, self._each, self.count = generator, each, len(firsts) * each
        self.step = 0
        """Counted from the start of the runs."""
        self.rows = np.repeat(firsts, each)
        """Each particle's step in the history."""
        self.log_likelihood = 0.0
        self.now: dict[Hashable, Values] = {}
        self._past: deque[dict[Hashable, Values]] = deque(maxlen=depth)
        self._ancestors = np.arange(self.count)
        """In the step before."""
        self._lineage = np.empty((0, self.count), np.int32)
        """Of each particle of the step before, its ancestor at each delay."""

    def at(self, series: Hashable, delay: int) -> Values:
        if not delay:
            return self.now[series]
        return self._past[delay - 1][series].take(self._lineage[delay - 1][self._ancestors], axis=0)

    def weigh(self, log_weights: Floats) -> NDArray[np.intp]:
        """Take in evidence, by systematic resampling. Returns each new particle's old place."""
        by_run = log_weights.reshape(-1, self._each)
        top = by_run.max(axis=1, keepdims=True)
        running = np.exp(by_run - top).cumsum(axis=1)
        self.log_likelihood += float(top.sum() + np.log(running[:, -1] / self._each).sum())
        reached = running / running[:, -1:] * self._each + self.generator.random(top.shape)
        offspring = np.minimum(reached.astype(np.intp), self._each)
        offspring[:, -1] = self._each
        offspring[:, 1:] -= offspring[:, :-1].copy()
        kept = np.repeat(np.arange(self.count), offspring.ravel())
        self.now = {series: values.take(kept, axis=0) for series, values in self.now.items()}
        self._ancestors = self._ancestors[kept]
        return kept

    def advance(self) -> None:
        self._past.appendleft(self.now)
        older = self._lineage[: len(self._past) - 1].take(self._ancestors, axis=1)
        self._ancestors = np.arange(self.count)
        self._lineage = np.vstack([self._ancestors, older], dtype=np.int32)
        self.now, self.step, self.rows = {}, self.step + 1, self.rows + 1


def draw(weights: Floats, generator: np.random.Generator) -> NDArray[np.intp]:
    """An index along the last axis, in proportion to the weights."""
    running = weights.cumsum(axis=-1)
    chosen = generator.random(running.shape[:-1]) * running[..., -1]
    return np.asarray((running[..., :-1] < chosen[..., None]).sum(axis=-1))

"""A particle filter's bookkeeping, for many runs of equal length at once.

Each run has its own particles, which lie side by side in every array.
"""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.hmm.sensors import Floats

Values = NDArray[Any]

_LEAST_EFFECTIVE = 0.6  # of the particles; with fewer, they are resampled


class Particles:
    def __init__(
        self,
        firsts: NDArray[np.intp],
        each: int,
        depths: Mapping[Hashable, int],
        generator: np.random.Generator,
    ) -> None:
        """`firsts` are the runs' first steps in the history; `depths`, each series' top delay."""
        self.generator, self.count = generator, len(firsts) * each
        self.step = 0
        """Counted from the start of the runs."""
        self.rows = np.repeat(firsts, each)
        """Each particle's step in the history."""
        self._depths = depths
        self._weights = np.full((len(firsts), each), 1 / each)
        self._rings: dict[Hashable, Values] = {}

    def at(self, series: Hashable, delay: int) -> Values:
        ring = self._rings[series]
        values: Values = ring[(self.step - delay) % len(ring)]
        return values

    def put(self, series: Hashable, values: Values) -> None:
        if series not in self._rings:
            slots = self._depths.get(series, 0) + 1
            self._rings[series] = np.zeros((slots, *values.shape), values.dtype)
        self.at(series, 0)[:] = values

    def advance(self) -> None:
        self.step, self.rows = self.step + 1, self.rows + 1

    def weigh(self, likelihoods: Floats) -> float:
        """Take in a reading, and return its log-likelihood given those before, over all runs."""
        nats, effective = _reweigh(self._weights, likelihoods.reshape(self._weights.shape))
        if effective < _LEAST_EFFECTIVE:
            self.resample()
        return nats

    def resample(self) -> None:
        """Afterwards all particles weigh the same."""
        kept = _systematic(self._weights, self.generator.random(len(self._weights)))
        self._rings = {series: ring.take(kept, axis=1) for series, ring in self._rings.items()}
        self._weights.fill(1 / self._weights.shape[1])

    def branch(self, count: int) -> None:
        """Go on from one run with this many particles, all of the same weight."""
        kept = self.generator.choice(self.count, count, p=self._weights[0])
        self._rings = {series: ring.take(kept, axis=1) for series, ring in self._rings.items()}
        self.count, self.rows = count, self.rows[kept]
        self._weights = np.full((1, count), 1 / count)


@kernel
def _reweigh(weights: Floats, likelihoods: Floats) -> tuple[float, float]:
    """Returns the sum of the runs' log mean likelihoods, and the effective share of particles."""
    runs, each = weights.shape
    nats = concentration = 0.0
    for run in range(runs):
        total = 0.0
        for particle in range(each):
            weights[run, particle] *= likelihoods[run, particle] + 1e-200
            total += weights[run, particle]
        nats += np.log(total)
        for particle in range(each):
            weights[run, particle] /= total
            concentration += weights[run, particle] ** 2
    return nats, runs / (each * concentration)


@kernel
def _systematic(weights: Floats, offsets: Floats) -> NDArray[np.intp]:
    runs, each = weights.shape
    kept = np.empty(runs * each, np.intp)
    for run in range(runs):
        old, reached = 0, weights[run, 0]
        for new in range(each):
            while reached * each < new + offsets[run] and old < each - 1:
                old += 1
                reached += weights[run, old]
            kept[run * each + new] = run * each + old
    return kept

"""Missing values drawn from a network, so that every family is scored on the same rows."""

from collections.abc import Sequence

import numpy as np

from streamlearn.structure.cbl.pattern import Nodes
from streamlearn.structure.counting import Codes, Floats, Integers, Samples

_SWEEPS = 6
_IMAGINED_ROWS = 1.0


class Imputer:
    """A Gibbs sampler. Each call of `draw` carries on from the values of the last."""

    def __init__(self, samples: Samples) -> None:
        self._random = np.random.default_rng(0)
        self._missing = samples.codes < 0
        self._codes: Codes = samples.codes.copy()
        # A sum of codes times these, wrapping around, names a combination of any length.
        self._multipliers = self._random.integers(2**63, size=samples.variables)
        self._shares: list[Floats] = []
        for column, missing, levels in zip(self._codes, self._missing, samples.levels, strict=True):
            counts = np.bincount(column[~missing], minlength=levels) + 0.5
            self._shares.append(counts / counts.sum())
            column[missing] = self._random.choice(levels, missing.sum(), p=self._shares[-1])

    def draw(self, parents: Sequence[Nodes]) -> Samples:
        """The samples, completed from the network with these parents."""
        for _ in range(_SWEEPS):
            for node in np.flatnonzero(self._missing.any(axis=1)).tolist():
                members = [c for c, family in enumerate(parents) if c == node or node in family]
                log_chances = sum(self._log_chances(node, c, parents[c]) for c in members)
                noise = self._random.gumbel(size=np.shape(log_chances))
                self._codes[node, self._missing[node]] = (log_chances + noise).argmax(axis=0)
        return Samples(self._codes.copy())

    def _log_chances(self, node: int, child: int, parents: Nodes) -> Floats:
        """log P(child | parents) for each value of `node`, as (levels, rows that lack it)."""
        values = np.arange(len(self._shares[node]))[:, None]
        child_values = values if child == node else self._codes[child, self._missing[node]]
        imagined = _IMAGINED_ROWS * self._shares[child][child_values]
        cells = self._matches(node, parents | {child}) + imagined
        log_chances: Floats = np.log(cells / (self._matches(node, parents) + _IMAGINED_ROWS))
        return log_chances

    def _matches(self, node: int, variables: Nodes) -> Integers:
        """How many rows that have `node` agree on `variables` with each that lacks it.

        Counting those rows alone keeps the drawn values from confirming themselves.
        """
        members, missing = sorted(variables), self._missing[node]
        keys = self._multipliers[members] @ self._codes[members]
        changes = np.arange(len(self._shares[node]))[:, None] - self._codes[node, missing]
        wanted = keys[missing] + changes * self._multipliers[node] * (node in variables)
        seen, counts = np.unique(keys[~missing], return_counts=True)
        places = np.searchsorted(seen, wanted).clip(max=len(seen) - 1)
        return np.where(seen[places] == wanted, counts[places], 0)

"""Conditional probability tables that hold only the rows that were seen.

A row is named by a 64-bit key: the sum, over its columns, of the column's state times a random
multiplier of the column's own. So a parent's columns are summed once and reused in every family,
and no table is too wide to name. Two rows share a key about once in 2^60 pairs.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from streamlearn.hmm.sensors import Floats
from streamlearn.structure.bins import Codes

Keys = NDArray[np.uint64]


class Lagged(NamedTuple):
    """One column of a table: a signal's state, some steps earlier."""

    source: int
    delay: int


def assemble(child: int, parents: Iterable[int], alpha: int) -> list[Lagged]:
    """The delayed structural assemble: the child's last state, and each parent from 0 to alpha."""
    return [Lagged(child, 1), *(Lagged(p, delay) for p in parents for delay in range(alpha + 1))]


def key_part(column: Lagged, states: Codes) -> Keys:
    """A state of -1, which is before the start of its run, adds nothing."""
    return (states + 1).astype(np.uint64) * _multiplier(column)


@cache
def _multiplier(column: Lagged) -> np.uint64:
    return np.random.SeedSequence(column).generate_state(1, np.uint64)[0] | np.uint64(1)  # type: ignore[no-any-return]


def log_likelihood(rows: Keys, outcomes: Keys) -> float:
    """At the maximum-likelihood table. `outcomes` are the key parts of the child's own states."""
    cells, totals = (np.unique(keys, return_counts=True)[1] for keys in (rows + outcomes, rows))
    return float(cells @ np.log(cells) - totals @ np.log(totals))


@dataclass(frozen=True)
class Table:
    columns: list[Lagged]
    keys: Keys
    """Of the rows that were seen, sorted."""
    probabilities: Floats
    """(rows + 1, states). The last row, the prior's, stands for all that were not seen."""

    @classmethod
    def estimate(
        cls, columns: list[Lagged], rows: Keys, outcomes: Codes, states: int, prior: float
    ) -> Self:
        """Bayesian estimation, with every hyperparameter of the Dirichlet equal to `prior`."""
        keys, row = np.unique(rows, return_inverse=True)
        counts = np.bincount(row * states + outcomes, minlength=(len(keys) + 1) * states)
        weights = counts.reshape(-1, states) + prior
        return cls(columns, keys, weights / weights.sum(axis=1, keepdims=True))

    def lookup(self, rows: Keys) -> Floats:
        at = np.searchsorted(self.keys, rows)
        seen = self.keys.take(at, mode="clip") == rows
        return self.probabilities.take(np.where(seen, at, -1), axis=0)

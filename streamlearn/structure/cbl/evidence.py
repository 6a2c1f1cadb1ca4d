"""The score of a family (a variable and its parents): the log of its Bayesian evidence and prior.

Each row of the family's table is drawn from a Dirichlet prior. No single prior suits every
network, so the evidence is averaged over several: sharp or flat, and centred on equal chances or
on the child's own frequencies. A flat one around those frequencies charges little for a weak
parent, and a sharp one little for a table that is nearly deterministic. A first guess at the
network sets how much each prior counts, and how likely an arc is.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np
from scipy.special import expit, softmax

from streamlearn.compiled import kernel
from streamlearn.structure.cbl.independence import p_value
from streamlearn.structure.cbl.pattern import Nodes
from streamlearn.structure.counting import Floats, Integers, Samples

# Each prior's imagined count for an average cell.
_CELL_COUNTS = (0.05, 0.2, 0.8, 3.0, 12.0, 50.0, 200.0)
# In nats, on top of the prior odds: a false arc also spoils the directions around it.
_ARC_MARGIN = 1.0
_INDEPENDENT_TRIED = 250
_TABULATED_COUNTS = 128


class FamilyScore:
    """Scores are comparable only if `samples` has no missing values."""

    def __init__(self, samples: Samples, guess: Sequence[Collection[int]]) -> None:
        """`guess` has each variable's parents."""
        self._samples = samples
        self._priors = [_priors(samples, child) for child in range(samples.variables)]
        self._tabulated = [_tabulate(priors) for priors in self._priors]
        self._weights = self._fit_weights(guess)
        places = samples.variables * (samples.variables - 1)
        self.arc_odds = math.log((places + 1) / (sum(map(len, guess)) + 1))
        """The log of the prior odds against an arc."""
        self._arc_cost = self.arc_odds + _ARC_MARGIN
        self._known: list[dict[Nodes, float]] = [{} for _ in guess]

    def __call__(self, child: int, parents: Nodes) -> float:
        known = self._known[child]
        if parents not in known:
            evidence = self._evidence(child, *self._samples.tally((*parents, child)))
            known[parents] = evidence - self._arc_cost * len(parents)
        return known[parents]

    def shortlists(self) -> list[set[int]]:
        """For each variable, the others that are worth trying as parents.

        That is all of them in a small network. In a large one, it is those that depend on the
        variable and a fixed number that come closest to it, which keeps the cost near linear.
        """
        nats, degrees, rows, _ = self._samples.pairwise()
        chosen = p_value(nats, degrees, rows) <= _INDEPENDENT_TRIED / self._samples.variables
        return [set(np.flatnonzero(row).tolist()) for row in chosen]

    def chance_of_arc(self, source: int, target: int, others: Collection[int]) -> float:
        """The posterior probability that `source` is a parent beside `others`.

        Both sides are weighed on the same rows, so values may be missing.
        """
        keys, counts = self._samples.tally((*others, source, target))
        levels = self._samples.levels
        keys_without = keys // (levels[source] * levels[target]) * levels[target]
        keys_without, cells = np.unique(keys_without + keys % levels[target], return_inverse=True)
        without = self._evidence(target, keys_without, np.bincount(cells, counts).astype(np.int64))
        return float(expit(self._evidence(target, keys, counts) - without - self._arc_cost))

    def _evidence(self, child: int, keys: Integers, counts: Integers) -> float:
        return _mixed(keys, counts, self._priors[child], self._tabulated[child], self._weights)

    def _fit_weights(self, guess: Sequence[Collection[int]]) -> Floats:
        """How often each prior is behind a family, by expectation-maximisation."""
        weights = np.ones(2 * len(_CELL_COUNTS))
        tallies = {
            c: self._samples.tally((*parents, c)) for c, parents in enumerate(guess) if parents
        }
        evidences = np.reshape(
            [_evidences(*tallies[c], self._priors[c], self._tabulated[c]) for c in tallies],
            (len(tallies), len(weights)),
        )
        for _ in range(10):
            weights = softmax(evidences + np.log(weights), axis=1).sum(axis=0) + 0.5
        return weights


def _priors(samples: Samples, child: int) -> Floats:
    """Imagined counts, as (levels + 1, priors). The last row is the total."""
    counts = np.bincount(samples.codes[child] + 1, minlength=samples.levels[child] + 1)[1:] + 0.5
    centres = np.ones(len(counts)), counts / counts.mean()
    priors = np.hstack([np.outer(centre, _CELL_COUNTS) for centre in centres])
    return np.vstack([priors, priors.sum(axis=0)])


@kernel
def _tabulate(priors: Floats) -> Floats:
    """log Gamma(prior + count) for small counts, as (levels + 1, counts, priors)."""
    table = np.empty((len(priors), _TABULATED_COUNTS, priors.shape[1]))
    for level, prior in np.ndindex(priors.shape):
        value = math.lgamma(priors[level, prior])
        for count in range(_TABULATED_COUNTS):
            table[level, count, prior] = value
            value += math.log(priors[level, prior] + count)
    return table


@kernel
def _evidences(keys: Integers, counts: Integers, priors: Floats, tabulated: Floats) -> Floats:
    """The Dirichlet-multinomial log evidence of a tally under each prior."""
    levels, width = len(priors) - 1, priors.shape[1]
    evidences, effective_rows = np.zeros(width), np.zeros(width)

    def add(level: int, count: int, sign: float) -> None:
        for prior in range(width):
            if count < _TABULATED_COUNTS:
                log_gamma = tabulated[level, count, prior]
            else:
                log_gamma = math.lgamma(priors[level, prior] + count)
            evidences[prior] += sign * (log_gamma - tabulated[level, 0, prior])

    size = 0
    for cell in range(len(keys)):
        level = keys[cell] % levels
        add(level, counts[cell], 1.0)
        size += counts[cell]
        if cell + 1 == len(keys) or keys[cell + 1] >= keys[cell] - level + levels:
            add(levels, size, -1.0)
            for prior in range(width):
                total = priors[levels, prior]
                effective_rows[prior] += size * (total + 1) / (size + total)
            size = 0
    # The child's frequencies were fitted to these rows, which costs what BIC would charge.
    for prior in range(len(_CELL_COUNTS), width):
        evidences[prior] -= (levels - 1) / 2 * math.log1p(effective_rows[prior] / levels)
    return evidences


@kernel
def _mixed(
    keys: Integers, counts: Integers, priors: Floats, tabulated: Floats, weights: Floats
) -> float:
    evidences = _evidences(keys, counts, priors, tabulated)
    most = evidences.max()
    return float(most + math.log((weights * np.exp(evidences - most)).sum()))

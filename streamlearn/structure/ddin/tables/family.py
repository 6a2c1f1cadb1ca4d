"""One child under the paper's score: its table's likelihood, less a price for each parameter."""

import math
from collections.abc import Iterator

import numpy as np

from streamlearn.config.settings import Settings
from streamlearn.structure.ddin.score import Parents, Term
from streamlearn.structure.ddin.tables import rows
from streamlearn.structure.ddin.tables.data import CompleteData
from streamlearn.structure.ddin.tables.rows import Keys, Lagged, Table

_BIC_CONSTANT = 2.0
_MOST_PARAMETERS = 10**11  # No data could pay for more, and larger prices would round gains away.


def parent(source: int) -> Term:
    """The one term that a parent has here. It stands for every delay from 0 to alpha."""
    return Term(source, 0)


class TableFamily:
    def __init__(self, child: int, data: CompleteData, settings: Settings) -> None:
        self.child, self.data, self._limits = child, data, settings.ddin
        signal, knowledge = data.signals[child], settings.knowledge
        self.process, self._counted = signal.process, signal.present
        self.sources = [
            source
            for source in data.states
            if source != child
            and (
                self.process_of(source) == self.process
                or knowledge.allows(self.process_of(source), self.process)
            )
        ]
        self.required: Parents = frozenset()
        """These stay, whatever the limits."""
        self._own = data.keys([Lagged(child, 1)])
        self._outcomes = data.keys([Lagged(child, 0)])[self._counted]
        self._samples_by_step = np.bincount(data.into_run[self._counted]).tolist()
        bic = math.log(len(self._outcomes)) / (self._limits.bic_constant or _BIC_CONSTANT)
        self.price = 1.0 if self._limits.score == "aic" else bic
        """Of a parameter, in nats."""

    def process_of(self, source: int) -> str:
        return self.data.signals[source].process

    def log_likelihood(self, parents: Parents, extra: Lagged | None = None) -> float:
        """Up to a constant, it is the paper's M times the mutual information."""
        keys = self._rows(parents)
        if extra:
            keys += self.data.keys([extra])[self._counted]
        return rows.log_likelihood(keys, self._outcomes)

    def parameters(self, parents: Parents) -> int:
        """Of the table that holds once a run is long enough for every delay."""
        return self._parameters_at(parents, self.data.alpha + 1)

    def dimension(self, parents: Parents) -> int:
        """With the smaller tables of a run's first steps, which are the paper's initial network.

        One long stream hardly uses those, so they count for no more rows than they have samples.
        """
        early = self._samples_by_step[: max(self.data.alpha, 1) if parents else 1]
        freedom = self.data.sizes[self.child] - 1
        return self.parameters(parents) + sum(
            min(self._parameters_at(parents, step), samples * freedom)
            for step, samples in enumerate(early)
        )

    def score(self, parents: Parents) -> float:
        return self.log_likelihood(parents) - self.price * self.dimension(parents)

    def proposals(self, parents: Parents) -> Iterator[Parents]:
        return (parents ^ {parent(source)} for source in self.sources)

    def allows(self, parents: Parents) -> bool:
        if parents == self.required:
            return True
        others = {self.process_of(term.source) for term in parents} - {self.process}
        most_parents, most_parameters = self._limits.max_parents, self._limits.max_parameters
        return (
            self.required <= parents
            and all(term.source in self.sources for term in parents)
            and (most_parents is None or len(others) <= most_parents)
            and (most_parameters is None or self.parameters(parents) <= most_parameters)
            and self.parameters(parents) < _MOST_PARAMETERS
        )

    def orders(self, term: Term) -> bool:
        return True

    def table(self, parents: Parents) -> Table:
        data, child = self.data, self.child
        columns = rows.assemble(child, sorted(term.source for term in parents), data.alpha)
        outcomes, prior = data.states[child][self._counted], self._limits.dirichlet_prior
        return Table.estimate(columns, self._rows(parents), outcomes, data.sizes[child], prior)

    def _rows(self, parents: Parents) -> Keys:
        keys = sum((self.data.as_parent[term.source] for term in parents), self._own)
        return keys[self._counted]

    def _parameters_at(self, parents: Parents, step: int) -> int:
        sizes, own = self.data.sizes, self.data.sizes[self.child]
        each_delay = math.prod(sizes[term.source] for term in parents)
        table_rows: int = (own if step else 1) * each_delay ** (min(step, self.data.alpha) + 1)
        return min(table_rows * (own - 1), _MOST_PARAMETERS)

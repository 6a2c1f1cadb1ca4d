"""The score of a structure is a sum over families: a child and its parents."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

LEVEL, CHANGE, JOLT = "level", "change", "jolt"
LATELY, BEND, ABOVE, CROSSING = "lately", "bend", "above", "crossing"

SEGMENTS = 32
"""The history is cut into this many equal parts, so that a term can hold for only some of them."""


class Term(NamedTuple):
    """One way in which a parent enters its child's model."""

    source: int
    delay: int
    """In steps."""
    view: str = LEVEL
    """What the child responds to."""
    since: int = 0
    until: int = SEGMENTS
    threshold: int = 0
    """For the views `ABOVE` and `CROSSING`, which of the source's thresholds."""

    @property
    def kind(self) -> tuple[int, str]:
        return self.source, self.view

    @property
    def cuts(self) -> set[int]:
        """Where it begins or ends part-way."""
        return {self.since, self.until} - {0, SEGMENTS}

    @property
    def current(self) -> bool:
        """Whether it still holds at the end of the history."""
        return self.until == SEGMENTS


Parents = frozenset[Term]


class Family(Protocol):
    """A model of one child, given any parents."""

    def score(self, parents: Parents) -> float:
        """The log-likelihood less the penalty, in nats."""

    def proposals(self, parents: Parents) -> Iterable[Parents]:
        """Parent sets worth scoring, each with a term more, fewer or altered."""

    def allows(self, parents: Parents) -> bool:
        """Whether these parents obey the prior knowledge and the limits."""

    def orders(self, term: Term) -> bool:
        """Whether it puts its source before the child within a step, so may close no cycle."""


class CachedFamily:
    """A move alters one or two families, so the search meets the others again and again."""

    def __init__(self, family: Family) -> None:
        self._family = family
        self._scores: dict[Parents, float] = {}
        self._proposals: dict[Parents, list[Parents]] = {}
        self.allows, self.orders = family.allows, family.orders

    def score(self, parents: Parents) -> float:
        if parents not in self._scores:
            self._scores[parents] = self._family.score(parents)
        return self._scores[parents]

    def proposals(self, parents: Parents) -> list[Parents]:
        if parents not in self._proposals:
            self._proposals[parents] = [p for p in self._family.proposals(parents) if p != parents]
        return self._proposals[parents]

"""Settings of the structure learners."""

import difflib
from collections.abc import Collection
from typing import Annotated, Literal

import msgspec

from streamlearn.config.section import Section
from streamlearn.errors import ConfigError

Count = Annotated[int, msgspec.Meta(ge=0)]
Positive = Annotated[float, msgspec.Meta(gt=0)]


class Link(Section, frozen=True):
    source: str
    target: str


class Knowledge(Section, frozen=True):
    """What is known of the graph beforehand. Both learners obey it."""

    required: tuple[Link, ...] = ()
    forbidden: tuple[Link, ...] = ()
    uninfluenced: tuple[str, ...] = ()
    """Processes that nothing influences, such as the weather."""

    def __post_init__(self) -> None:
        for link in self.required:
            edge = f"the required edge {link.source} -> {link.target}"
            if link.source == link.target:
                raise ValueError(f"{edge} joins a process to itself; remove it")
            if link in self.forbidden:
                raise ValueError(f"{edge} is also forbidden; remove it from one list")
            if link.target in self.uninfluenced:
                raise ValueError(f"{edge} ends at an uninfluenced process; remove one of the two")

    def allows(self, source: str, target: str) -> bool:
        return target not in self.uninfluenced and Link(source, target) not in self.forbidden

    @property
    def processes(self) -> set[str]:
        """Every process that is named."""
        links = self.required + self.forbidden
        return {*self.uninfluenced, *(e.source for e in links), *(e.target for e in links)}

    def check_names(self, processes: Collection[str]) -> None:
        if unknown := self.processes.difference(processes):
            name = min(unknown)
            [nearest] = difflib.get_close_matches(name, processes, n=1, cutoff=0)
            raise ConfigError(
                f"knowledge names {name!r}, which is no process in the data. "
                f"Did you mean {nearest!r}?"
            )


class Ddin(Section, frozen=True):
    """The score-based search for delayed influence."""

    family: Literal["additive", "tables"] = "additive"
    """How parents act on a child: each at a delay of its own, or as the paper's full tables."""
    alpha: Count | None = None
    """The longest delay in a table, in steps. By default `max_delay` if it is set, or else 2."""
    structure: Literal["search", "tree", "random", "required"] = "search"
    """For tables, one of the paper's comparisons in place of the search."""
    states: Annotated[int, msgspec.Meta(ge=2, le=16)] | None = None
    """Of every HMM, as in the paper. By default each process's readings decide."""
    score: Literal["bic", "aic"] = "bic"
    bic_constant: Positive | None = None
    """The c in BIC's penalty of log(samples) / c a parameter. By default the family's own."""
    max_parents: Count | None = None
    max_parameters: Count | None = None
    """Of one process's transition model."""
    dirichlet_prior: Positive = 5.0
    """The count that each cell of a table starts from."""
    tabu_length: Count = 0
    restarts: Count = 0
    max_iterations: Count | None = None
    """Of each climb."""

    def __post_init__(self) -> None:
        if self.family != "tables" and (self.alpha is not None or self.structure != "search"):
            raise ValueError("alpha and structure apply only to tables; set family: tables")


class Cbl(Section, frozen=True):
    """The constraint-based learner."""

    threshold: Positive | None = None
    """The paper's epsilon, in nats. By default a test is scaled by its degrees of freedom."""
    exhaustive: bool = False
    """Thin by trying every subset of the neighbours, instead of procedure B."""
    ordering: tuple[str, ...] = ()
    """Of the variables of a static table, causes first, if it is known."""
    score_pass: bool = True
    """Finish a static table with a score-based pass over equivalence classes."""

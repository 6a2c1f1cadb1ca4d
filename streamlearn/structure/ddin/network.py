"""All of the additive families together, and the steps of structural EM over them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from streamlearn.config.learning import Ddin
from streamlearn.history import Window
from streamlearn.structure.ddin.additive import AdditiveFamily, Fits
from streamlearn.structure.ddin.candidates import Candidates
from streamlearn.structure.ddin.penalty import Penalty
from streamlearn.structure.ddin.proposals import Proposer
from streamlearn.structure.ddin.readings import Readings
from streamlearn.structure.ddin.responses import Response
from streamlearn.structure.ddin.score import Parents
from streamlearn.structure.ddin.transitions import Transitions
from streamlearn.structure.series import Features
from streamlearn.structure.signals import Signal, StateSignal
from streamlearn.structure.work import Nearby, Work

Result = TypeVar("Result")

_REFRESHED_AT_ONCE = 50  # Until they are all done, both their old and new states take memory.


class Network:
    """Starts with no parents, and with only backgrounds in scope."""

    def __init__(self, candidates: Candidates, settings: Ddin) -> None:
        self.candidates, self.crowding = candidates, 0.0
        self.parents: list[Parents] = [frozenset() for _ in candidates.signals]
        self.families = []
        for child, signal in enumerate(candidates.signals):
            response = response_of(signal)
            penalty = Penalty.of(settings, response.samples, response.freedom, len(self.parents))
            self.families.append(AdditiveFamily(child, response, candidates, penalty, settings))

    @property
    def children(self) -> range:
        return range(len(self.families))

    def visit(
        self,
        work: Work,
        stage: str,
        task: Callable[..., Result],
        children: Iterable[int],
        *extras: Sequence[Any],
    ) -> list[Result]:
        """`task(family, parents, *extra)` for each child. Its fits are kept, wherever it ran."""
        # Those with many states take longest, so they must not be left until last.
        jobs = [
            (child, self.parents[child], *rest)
            for child, *rest in zip(children, *extras, strict=True)
        ]
        in_turn = sorted(jobs, key=lambda job: -self.families[job[0]].response.outputs)
        results = {}
        bound = Nearby if isinstance(task, Nearby) else partial
        for child, result, fits in work(stage, bound(_visit, task, self.families), in_turn):
            results[child], self.families[child].fits = result, fits
        return [results[child] for child, *_ in jobs]

    def climb(self, work: Work, stage: str, children: Sequence[int], thorough: bool = True) -> None:
        """Search for parents. Delayed terms close no cycle, so children are independent."""
        found = self.visit(work, stage, partial(_climb, thorough), children)
        for child, parents in zip(children, found, strict=True):
            self.parents[child] = parents

    def refresh(self, work: Work, windows: Mapping[str, Window]) -> None:
        """The E step: infer each child again, given its parents."""
        for first in range(0, len(self.families), _REFRESHED_AT_ONCE):
            some = self.children[first : first + _REFRESHED_AT_ONCE]
            for child, response in zip(
                some, self.visit(work, "Smoothing", Nearby(_refreshed, windows), some), strict=True
            ):
                self.families[child].response = response
            self.candidates = self.candidates.renewed([f.response.signal for f in self.families])
            self.families = [replace(f, candidates=self.candidates) for f in self.families]
        for family in self.families:
            family.fits = family.fits.settled()

    def residuals(self, work: Work) -> list[Features]:
        return self.visit(work, "Residuals", Nearby(AdditiveFamily.residuals), self.children)


def response_of(signal: Signal) -> Response:
    return Transitions(signal) if isinstance(signal, StateSignal) else Readings(signal)


def _visit(
    task: Callable[..., Result], families: Sequence[AdditiveFamily], job: tuple[Any, ...]
) -> tuple[int, Result, Fits]:
    child, *arguments = job
    family = replace(families[child])  # What the copy has at hand goes with it.
    return child, task(family, *arguments), family.fits


def _climb(thorough: bool, family: AdditiveFamily, parents: Parents) -> Parents:
    return Proposer(family, thorough).climb(parents)


def _refreshed(windows: Mapping[str, Window], family: AdditiveFamily, parents: Parents) -> Response:
    family.settle_on(parents)
    return family.response.refreshed(
        family.features(parents), family.fit(parents), windows[family.response.signal.process]
    )

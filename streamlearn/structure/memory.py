"""What one job hands to the next, so that it need search only some of the children again.

Each child's turn comes once in a sixteenth of the history. It is then searched from nothing, so no
early mistake lasts. Until then it keeps its terms.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from streamlearn.history import History
from streamlearn.hmm.process import ProcessModel
from streamlearn.structure.ddin.calibration import Probe
from streamlearn.structure.ddin.candidates import Candidates
from streamlearn.structure.ddin.responses import Fit
from streamlearn.structure.ddin.score import Parents, Term
from streamlearn.structure.influence import Influence
from streamlearn.structure.signals import SmoothSignal, Source, StateSignal

_TURNS_A_HISTORY = 16


@dataclass(frozen=True)
class Findings:
    """The outcome of one child's search."""

    rhythms: Parents
    """Its terms before any edge was sought."""
    parents: Parents
    fits: tuple[Fit, Fit]
    """Of the rhythms, and of the parents."""
    probe: Probe
    influences: list[Influence]

    def renumbered(self, child: int, numbers: Mapping[int, int]) -> "Findings":
        def moved(term: Term) -> Term:
            return term._replace(source=numbers[term.source])

        # Sources stay in order, so the fits' weights do too.
        return Findings(
            frozenset(map(moved, self.rhythms)),
            frozenset(map(moved, self.parents)),
            self.fits,
            self.probe,
            [replace(edge, child=child, term=moved(edge.term)) for edge in self.influences],
        )


Standing = dict[int, Findings]
"""The children that need no search, with what an earlier one found."""


@dataclass(frozen=True)
class Memory:
    """It holds nothing that grows with the history."""

    until: float = -math.inf
    step_s: float = 0.0
    readings: int = 0
    processes: dict[str, ProcessModel] = field(default_factory=dict)
    names: Sequence[Hashable] = ()
    """Of the sources, by number."""
    findings: Sequence[Findings] = ()

    def for_job_on(self, history: History) -> "Memory":
        """Nothing, if every turn has come; or if nothing is new, so that there is time to spare."""
        news_s, same = history.times[-1] - self.until, history.readings == self.readings
        suits = history.step_s == self.step_s and 0 <= news_s < _turn_s(history) and not same
        return self if suits else Memory()

    def standing(
        self, candidates: Candidates, history: History, models: Mapping[str, ProcessModel]
    ) -> Standing:
        """The findings of the children whose turn has not come, if their sources are as before."""
        now = {
            name: number
            for number, name in enumerate(names_of(candidates))
            if (process := candidates.process(number)) is None or models[process].updates
        }
        numbers = {old: now[name] for old, name in enumerate(self.names) if name in now and name}
        standing = {}
        for old, found in enumerate(self.findings):
            before, after = (
                time / _turn_s(history) + old / len(self.findings)
                for time in (self.until, history.times[-1])
            )
            sources = {old, *(term.source for term in found.rhythms | found.parents)}
            if math.floor(before) == math.floor(after) and sources <= numbers.keys():
                kept = found.renumbered(numbers[old], numbers)
                if all(map(candidates.offers, kept.rhythms | kept.parents)):
                    standing[numbers[old]] = kept
        return standing


def names_of(candidates: Candidates) -> list[Hashable]:
    """They outlast a job, which numbers do not. A driver is found anew by each, so has none."""

    def name(source: Source) -> Hashable:
        if isinstance(source, SmoothSignal):
            return source.process, source.sensor.name
        if isinstance(source, StateSignal):  # Weights mean nothing against another state.
            return source.process, *source.model.rarer_states.tolist()
        if source.is_driver:
            return None
        return (
            "calendar" if source.only is None else ("usual", name(candidates.signals[source.only]))
        )

    return [name(source) for source in candidates.sources]


def _turn_s(history: History) -> float:
    return len(history.times) * history.step_s / _TURNS_A_HISTORY

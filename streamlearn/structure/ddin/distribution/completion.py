"""The additive network, completed so that it is a distribution by itself.

The graph's same-step links come from CBL, and its drivers are read off other processes' surprises,
future ones included. Neither can be sampled from. So the drivers' terms are taken out, and one
search over all children puts in terms at delay 0, which stand for both.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from streamlearn.history import History
from streamlearn.structure.calendar import calendar, seasons
from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.candidates import Candidates
from streamlearn.structure.ddin.network import Network
from streamlearn.structure.ddin.score import CachedFamily, Parents, Term
from streamlearn.structure.ddin.search import search
from streamlearn.structure.ddin.tables.data import wanders
from streamlearn.structure.signals import Signal, SmoothSignal


def completed(network: Network, history: History) -> list[tuple[AdditiveFamily, Parents]]:
    """Each child's family and parents. The network itself is left as it is."""
    signals, step_s = network.candidates.signals, history.step_s
    delays = network.candidates.max_delay, seasons(len(history.times), step_s)
    candidates = Candidates(signals, [calendar(history.times, step_s)], *delays)
    families, start = [], {}
    for old, parents in zip(network.families, network.parents, strict=True):
        families.append(
            replace(old, candidates=candidates, scope=replace(old.scope, least_delay=0))
        )
        start[old.child] = frozenset(t for t in parents if t.source < len(candidates.sources))
        if start[old.child] == parents:
            families[-1].start_from(parents, old.fit(parents))
    ordered = {family.child: CachedFamily(_Ordered(family, signals)) for family in families}
    found = search(ordered, start, families[0].settings)
    return [(_refreshed(family, found[family.child]), found[family.child]) for family in families]


def _refreshed(family: AdditiveFamily, parents: Parents) -> AdditiveFamily:
    fit = family.fit(parents)
    fresh = replace(family, response=family.response.refreshed(family.features(parents), fit))
    fresh.start_from(parents, fit)
    return fresh


@dataclass(frozen=True)
class _Ordered:
    """A family for which the signals of its own process, too, come before or after it in a step."""

    family: AdditiveFamily
    signals: Sequence[Signal]

    def score(self, parents: Parents) -> float:
        return self.family.score(parents)

    def proposals(self, parents: Parents) -> Iterable[Parents]:
        return self.family.proposals(parents)

    def orders(self, term: Term) -> bool:
        return term.delay == 0 and term.source < len(self.signals)

    def allows(self, parents: Parents) -> bool:
        # A wandering is known only once its state is, so all wanderings come last in a step.
        last = self._wanders(self.family.child)
        return self.family.allows(parents) and all(
            term.view in self.signals[term.source].views
            and (last or not self._wanders(term.source))
            for term in filter(self.orders, parents)
        )

    def _wanders(self, source: int) -> bool:
        signal = self.signals[source]
        return isinstance(signal, SmoothSignal) and wanders(signal)

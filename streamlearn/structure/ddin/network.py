"""All of the additive families together, and structural EM over them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import msgspec
import numpy as np
from scipy.special import chdtri

from streamlearn.config.settings import Settings
from streamlearn.structure.ddin import proposals
from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.candidates import Candidates, Scope
from streamlearn.structure.ddin.penalty import Penalty
from streamlearn.structure.ddin.readings import Readings
from streamlearn.structure.ddin.responses import Response
from streamlearn.structure.ddin.score import CachedFamily, Parents
from streamlearn.structure.ddin.search import Structure, search
from streamlearn.structure.ddin.transitions import Transitions
from streamlearn.structure.knobs import K
from streamlearn.structure.signals import Background, Features, Signal, StateSignal
from streamlearn.structure.work import Work

_PROBING_MOVES = int(K("PM",4))
_CROWDED = K("M1",2.2)  # the inflation at which crowding is complete


class Network:
    """Starts with no parents, and with only backgrounds in scope."""

    def __init__(
        self,
        signals: Sequence[Signal],
        backgrounds: Sequence[Background],
        max_delay: int,
        seasons: Sequence[int],
        settings: Settings,
        work: Work,
    ) -> None:
        self._settings, self._work = settings, work
        self._candidates_of: Callable[[Sequence[Signal]], Candidates] = lambda signals: Candidates(
            signals, backgrounds, max_delay, seasons
        )
        self.candidates = self._candidates_of(signals)
        self.families = [self._family(child, signal) for child, signal in enumerate(signals)]
        self.parents: list[Parents] = [frozenset() for _ in signals]
        self.crowding = 0.0

    def climb(self, stage: str, moves: int | None = None) -> None:
        """Search each child's parents. Delayed terms close no cycle, so children are independent."""
        ddin = self._settings.ddin
        if moves:
            ddin = msgspec.structs.replace(ddin, max_iterations=moves, restarts=0)

        def climb_one(family: AdditiveFamily, parents: Parents) -> Structure:
            return search({family.child: CachedFamily(family)}, {family.child: parents}, ddin)

        found = self._work(stage, climb_one, self.families, self.parents)
        self.parents = [structure[child] for child, structure in enumerate(found)]

    def refresh(self) -> None:
        """The E step: infer each child again, given its parents."""

        def refreshed(family: AdditiveFamily, parents: Parents) -> Response:
            return family.response.refreshed(family.features(parents), family.fit(parents))

        responses = self._work("Smoothing", refreshed, self.families, self.parents)
        self.candidates = self._candidates_of([response.signal for response in responses])
        for child, (old, parents) in enumerate(zip(self.families, self.parents, strict=True)):
            self.families[child] = replace(old, response=responses[child], candidates=self.candidates)
            self.families[child].start_from(parents, old.fit(parents))

    def residuals(self) -> list[Features]:
        return self._work("Residuals", AdditiveFamily.residuals, self.families, self.parents)

    def open_to_edges(self) -> None:
        """Bring the other signals into scope, as far as the prior knowledge allows."""
        knowledge, signals = self._settings.knowledge, self.candidates.signals
        for family, child in zip(self.families, signals, strict=True):
            sources = (
                source
                for source, signal in enumerate(signals)
                if source != family.child
                and (signal.process == child.process or knowledge.allows(signal.process, child.process))
            )
            family.scope = Scope(frozenset(sources))
        for link in knowledge.required:
            self._require(link.source, link.target)

    def be_thorough(self) -> None:
        for family in self.families:
            family.scope = replace(family.scope, thorough=True)

    def calibrate(self) -> None:
        """Take the first few parents, then price terms by what the other sources would gain."""
        self.climb("Probing", _PROBING_MOVES)
        ratios = self._work("Probing", _idle_gains, self.families, self.parents)
        everyone = np.concatenate([np.ones(3), *ratios])
        typical = float(np.median(everyone))
        import os
        if os.environ.get("VC"): print("   typical",round(typical,2),len(everyone))
        self.crowding = float(np.clip(np.log(typical / K("M0",1.4)) / np.log(_CROWDED), 0, 1))
        for family, parents, own in zip(self.families, self.parents, ratios, strict=True):
            explained = family.gain(parents, frozenset(filter(family.is_edge, parents)))
            family.penalty = replace(
                family.penalty,
                inflation=max(1.0, float(np.median([*own, *[typical] * 6])) / K("D0",1.4)),
                crowding=self.crowding,
                least_gain=(K("FL0",.01) + self.crowding * K("FL",0.2)) * explained,
            )

    def _family(self, child: int, signal: Signal) -> AdditiveFamily:
        response: Response = Transitions(signal) if isinstance(signal, StateSignal) else Readings(signal)
        ddin, sources = self._settings.ddin, len(self.candidates.signals)
        penalty = Penalty.of(ddin, response.samples, response.freedom, sources)
        return AdditiveFamily(child, response, self.candidates, Scope(), penalty, ddin)

    def _require(self, source: str, target: str) -> None:
        """Put in the best term from one process to another, and keep that process there."""
        process, options = self.candidates.process, []
        for family, parents in zip(self.families, self.parents, strict=True):
            if process(family.child) == target:
                scope = family.scope
                family.scope = Scope(frozenset(s for s in scope.sources if process(s) == source))
                for term in proposals.screened(family, family.leftover(parents), 1, promising=0):
                    options.append((family.gain(parents, frozenset({term})), family.child, term))
                family.scope = scope
        if options:
            _, child, term = max(options)
            family = self.families[child]
            family.scope = replace(family.scope, required=family.scope.required | {source})
            self.parents[child] |= {term}


def _idle_gains(family: AdditiveFamily, parents: Parents) -> np.ndarray:
    """For each source that is no parent, its best gain over the median of that best by chance."""
    screen, process = family.candidates.screen, family.candidates.process
    near = (screen.delays > 0) & (screen.delays <= K("NEAR",12))
    best = screen.gains(family.leftover(parents))[:, near].max(axis=1)
    tries = near.sum() * np.bincount(screen.sources)[screen.sources]
    by_chance = chdtri(screen.widths * family.response.freedom, 1 - 0.5 ** (1 / tries)) / 2
    used = {process(term.source) for term in parents} | {process(family.child)}
    idle = [s for s in family.scope.sources if process(s) not in used]
    return np.array([(best / by_chance)[screen.sources == s].max() for s in sorted(idle)])

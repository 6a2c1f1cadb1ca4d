"""Unmeasured drivers: the common factors that no measured process accounts for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from streamlearn.graph import Driver
from streamlearn.structure.ddin.additive import AdditiveFamily, Fits, Scope
from streamlearn.structure.ddin.network import Network
from streamlearn.structure.ddin.proposals import Proposer
from streamlearn.structure.ddin.score import Parents
from streamlearn.structure.ddin.shortlist import promises
from streamlearn.structure.factors import (
    LEAST_PROCESSES,
    Factor,
    beats_a_tree,
    find_factor,
    loadings,
)
from streamlearn.structure.influence import Influence
from streamlearn.structure.series import Features
from streamlearn.structure.signals import Background
from streamlearn.structure.work import Work

_MOST_HUBS, _HUB_MOVES = 4, 3
_LEFT_BY_A_HUB, _LEFT_BY_A_CAUSE = 0.1, 0.95  # of the members' squared correlations
_LEAK, _DELAYED_LEAK, _SURE = 4.2, 0.012, 0.98
_CLEAR_LEAD = 2  # steps


@dataclass(frozen=True)
class Suspect:
    """A driver, until the members' parents are known."""

    strength: float
    """The mean share of its members' surprises that it accounts for."""
    backgrounds: list[Background]


def find_suspect(network: Network, work: Work) -> Suspect | None:
    residuals = network.residuals(work)
    processes = [signal.process for signal in network.candidates.signals]
    for _ in range(_MOST_HUBS):
        if not (factor := find_factor(residuals, processes)):
            return None
        if not (explained := _given_a_hub(network, factor, residuals, work)):
            strength = float(np.mean(loadings(factor.correlations(residuals)) ** 2))
            return Suspect(strength, factor.backgrounds(residuals))
        residuals = explained
    return None


def confirmed(suspects: Sequence[Suspect], network: Network) -> list[Driver]:
    """Those that enough processes still need, now that they have their parents."""
    sources, drivers = network.candidates.sources, []
    for suspect in suspects:
        members = set()
        for background in suspect.backgrounds:
            assert background.only is not None
            family, parents = network.families[background.only], network.parents[background.only]
            terms = frozenset(term for term in parents if sources[term.source] is background)
            if terms and family.gain(parents, terms) > 2 * sum(map(family.price, terms)):
                members.add(family.response.signal.process)
        if len(members) >= LEAST_PROCESSES:
            drivers.append(Driver(sorted(members), round(suspect.strength, 3)))
    return drivers


def without_artefacts(edges: list[Influence], drivers: Sequence[Driver]) -> list[Influence]:
    return [e for e in edges if e.required or not any(_leaks(e, edges, d) for d in drivers)]


def _leaks(edge: Influence, edges: list[Influence], driver: Driver) -> bool:
    """A driver is seen through its n other members, so 1/n of all that moves one gets into it."""
    if edge.target not in driver.processes:
        return False
    leak = _LEAK / (len(driver.processes) - 1) ** 2
    if edge.source in driver.processes:
        # The members' own noise leaks within the step. Only their edges leak after a delay.
        least = _DELAYED_LEAK if edge.term.delay else max(leak, _DELAYED_LEAK)
        return edge.strength < least * driver.strength or edge.confidence < _SURE
    to_members = (e for e in edges if e.source == edge.source and e.target in driver.processes)
    return edge.strength < leak * max(e.strength for e in to_members)


def _given_a_hub(
    network: Network, factor: Factor, residuals: list[Features], work: Work
) -> list[Features] | None:
    """The residuals once the members have one process as a parent, if it is their cause."""
    members, signals = list(factor.members), network.candidates.signals
    promise = promises(network, members, work)
    promise[range(len(members)), members] = 0
    hub = signals[np.sqrt(np.maximum(promise, 0)).sum(axis=0).argmax()].process
    scope = Scope(frozenset(s for s, signal in enumerate(signals) if signal.process == hub))
    followers = {s: member for s, member in factor.members.items() if member.process != hub}
    given = network.visit(
        work, "Seeking drivers", _residuals_given, followers, [scope] * len(followers)
    )
    explained = dict(enumerate(residuals)) | dict(zip(followers, given, strict=True))
    before, after = (
        Factor(followers, factor.pool).correlations(series)
        for series in (residuals, list(explained.values()))
    )
    left, lead = np.sum(after**2) / np.sum(before**2), _lead(hub, factor)
    # Given a root, only its branches share anything. Given a driver's first member, all still do.
    is_first = lead >= _CLEAR_LEAD or (lead > 0 and not beats_a_tree(after))
    return (
        list(explained.values())
        if left < (_LEFT_BY_A_CAUSE if is_first else _LEFT_BY_A_HUB)
        else None
    )


def _lead(process: str, factor: Factor) -> float:
    """The steps by which it moves before all other members."""
    own, others = (
        [m.lateness for m in factor.members.values() if (m.process == process) == side]
        for side in (True, False)
    )
    return min(others) - min(own, default=-np.inf)


def _residuals_given(family: AdditiveFamily, parents: Parents, scope: Scope) -> Features:
    trial = replace(family, scope=scope, fits=Fits())
    return trial.residuals(Proposer(trial).climb(parents, _HUB_MOVES))

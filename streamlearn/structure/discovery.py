"""The default method, stage by stage: rhythms and drivers, delayed edges, same-step links."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap

from streamlearn.config.learning import Cbl, Knowledge
from streamlearn.config.settings import Settings
from streamlearn.graph import Driver
from streamlearn.history import History
from streamlearn.structure.calendar import Hindsight, calendar, seasons
from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.calibration import PROBING_MOVES, Probe, calibrate, probe
from streamlearn.structure.ddin.candidates import Candidates
from streamlearn.structure.ddin.network import Network
from streamlearn.structure.ddin.scopes import open_scopes, require
from streamlearn.structure.ddin.score import Parents
from streamlearn.structure.drivers import Suspect, confirmed, find_suspect, without_artefacts
from streamlearn.structure.influence import Influence, influences_on
from streamlearn.structure.memory import Findings
from streamlearn.structure.merge import merge
from streamlearn.structure.retest import retested
from streamlearn.structure.same_step import SameStep
from streamlearn.structure.series import Features
from streamlearn.structure.signals import Signal, StateSignal
from streamlearn.structure.summaries import summarised
from streamlearn.structure.work import Work

Standing = dict[int, Findings]
"""The children that need no search, with what an earlier one found."""

_LEAST_AUTO_DELAY, _LONGEST_AUTO_DELAY = 5, 200  # steps
_MOST_DRIVERS = 3


@dataclass(frozen=True)
class Discovery:
    network: Network
    influences: list[Influence]
    drivers: list[Driver]
    findings: list[Findings]


def discover(
    signals: Sequence[Signal],
    history: History,
    settings: Settings,
    work: Work,
    recall: Callable[[Candidates], Standing],
) -> Discovery:
    network, suspects, standing = _without_edges(signals, history, settings, work, recall)
    rhythms, surprises = list(network.parents), network.residuals(work)
    due = [child for child in network.children if child not in standing]
    unparented = {child: network.families[child].fit(rhythms[child]) for child in due}
    probes = _search(network, due, standing, settings.knowledge, work)

    timed = {
        c for c in network.children if any(map(network.candidates.is_clock, network.parents[c]))
    }
    weigh = partial(_weigh, settings.cbl, timed, history.step_s)
    weighed = network.visit(work, "Weighing edges", weigh, due, [surprises[c] for c in due])
    found = dict(standing)
    for child, influences in zip(due, weighed, strict=True):
        family, parents = network.families[child], network.parents[child]
        fits = unparented[child], family.fit(parents)
        found[child] = Findings(rhythms[child], parents, fits, probes[child], influences)
    findings = [found[child] for child in network.children]

    signals, crowding = network.candidates.signals, network.crowding
    links = SameStep(signals, surprises, network.residuals(work), crowding, settings)
    edges = merge((edge for own in findings for edge in own.influences), links, signals, crowding)
    drivers = confirmed(suspects, network)
    influences = [
        edge if edge.summary else summarised(edge, signals, surprises[edge.child], history.step_s)
        for edge in without_artefacts(edges, drivers)
    ]
    return Discovery(network, influences, drivers, findings)


def _without_edges(
    signals: Sequence[Signal],
    history: History,
    settings: Settings,
    work: Work,
    recall: Callable[[Candidates], Standing],
) -> tuple[Network, list[Suspect], Standing]:
    """Each signal explained as far as its own past, the clock and unmeasured drivers go."""
    # Copies, so that their views are let go of once the states have been inferred again.
    signals = [replace(signal) for signal in signals]
    hindsight = Hindsight(history.times, history.starts, history.step_s)
    backgrounds = [
        calendar(history.times, history.step_s),
        *starmap(hindsight.of, enumerate(signals)),
    ]
    delays = _max_delay(history, settings), seasons(len(history.times), history.step_s)
    candidates = Candidates(signals, backgrounds, *delays)
    standing, suspects = recall(candidates), list[Suspect]()
    while True:
        network = Network(candidates, settings.ddin)
        for child, found in standing.items():
            network.parents[child] = found.rhythms
            # A number is quick to fit, and its intercept must follow the history's mean.
            if isinstance(signals[child], StateSignal):
                inherited = dict(zip((found.rhythms, found.parents), found.fits, strict=True))
                network.families[child].fits.inherited = inherited
        due = [child for child in network.children if child not in standing]
        network.climb(work, "Finding rhythms", due)
        if len(suspects) == _MOST_DRIVERS or not (suspect := find_suspect(network, work)):
            network.refresh(work)
            return network, suspects, standing
        suspects.append(suspect)
        members = {background.only for background in suspect.backgrounds}
        standing = {child: found for child, found in standing.items() if child not in members}
        backgrounds = [*backgrounds, *suspect.backgrounds]
        candidates = Candidates(signals, backgrounds, *delays)


def _max_delay(history: History, settings: Settings) -> int:
    steps = len(history.times)
    if settings.max_delay:
        return min(settings.max_delay.steps(history.step_s), steps // 2)
    return min(max(steps // 20, _LEAST_AUTO_DELAY), _LONGEST_AUTO_DELAY)


def _search(
    network: Network, due: list[int], standing: Standing, knowledge: Knowledge, work: Work
) -> dict[int, Probe]:
    """Structural EM: search, infer the states again given the parents, and search again."""
    rhythms = list(network.parents)
    for child, found in standing.items():
        network.parents[child] = found.parents
    open_scopes(network, due, knowledge, work)
    for link in knowledge.required:
        require(network, link.source, link.target, due)
    probes = {child: found.probe for child, found in standing.items()}
    probes |= zip(due, probe(network, due, work), strict=True)
    calibrate(network, [probes[child] for child in network.children])
    unfinished = [c for c in due if len(network.parents[c] - rhythms[c]) >= PROBING_MOVES]
    network.climb(work, "Searching", unfinished)
    network.refresh(work)
    open_scopes(network, due, knowledge, work)
    network.climb(work, "Searching again", due)
    return probes


def _weigh(
    settings: Cbl,
    timed: set[int],
    step_s: float,
    family: AdditiveFamily,
    parents: Parents,
    surprises: Features,
) -> list[Influence]:
    signals = family.candidates.signals
    influences = retested(family, surprises, list(influences_on(family, parents, timed)), settings)
    return [summarised(edge, signals, surprises, step_s) for edge in influences]

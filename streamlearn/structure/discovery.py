"""The default method once the rhythms are known: delayed edges, and then same-step links."""

from dataclasses import dataclass
from functools import partial

from streamlearn.config.learning import Cbl, Knowledge
from streamlearn.config.settings import Settings
from streamlearn.graph import Driver
from streamlearn.history import History
from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.calibration import PROBING_MOVES, Probe, calibrate, probe
from streamlearn.structure.ddin.network import Network
from streamlearn.structure.ddin.scopes import open_scopes, require
from streamlearn.structure.ddin.score import Parents
from streamlearn.structure.drivers import confirmed, without_artefacts
from streamlearn.structure.influence import Influence, influences_on
from streamlearn.structure.memory import Findings, Standing
from streamlearn.structure.merge import merge
from streamlearn.structure.retest import retested
from streamlearn.structure.rhythms import Groundwork
from streamlearn.structure.same_step import SameStep
from streamlearn.structure.series import Features
from streamlearn.structure.summaries import summarised
from streamlearn.structure.work import Work


@dataclass(frozen=True)
class Discovery:
    network: Network
    influences: list[Influence]
    drivers: list[Driver]
    findings: list[Findings]


def discover(groundwork: Groundwork, history: History, settings: Settings, work: Work) -> Discovery:
    (network, suspects, standing), step_s = groundwork, history.step_s
    network.refresh(work, history.windows)
    rhythms, surprises = list(network.parents), network.residuals(work)
    due = [child for child in network.children if child not in standing]
    unparented = {child: network.families[child].fit(rhythms[child]) for child in due}
    probes = _search(network, due, standing, history, settings.knowledge, work)

    timed = {
        c for c in network.children if any(map(network.candidates.is_clock, network.parents[c]))
    }
    weigh = partial(_weigh, settings.cbl, timed, step_s)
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
        edge if edge.summary else summarised(edge, signals, surprises[edge.child], step_s)
        for edge in without_artefacts(edges, drivers)
    ]
    return Discovery(network, influences, drivers, findings)


def _search(
    network: Network,
    due: list[int],
    standing: Standing,
    history: History,
    knowledge: Knowledge,
    work: Work,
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
    network.climb(work, "Searching", unfinished, thorough=False)
    network.refresh(work, history.windows)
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

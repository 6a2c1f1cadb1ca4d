"""The periodic job: a history in, a model and its graph out."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import starmap

import numpy as np
from threadpoolctl import threadpool_limits

from streamlearn.config.learning import Cbl, Knowledge
from streamlearn.config.settings import Settings
from streamlearn.graph import About, Driver, Edge, Graph, Node
from streamlearn.history import History, Window
from streamlearn.hmm.process import ProcessFit, describe, fit_process
from streamlearn.structure.blackouts import without_blackouts
from streamlearn.structure.calendar import Hindsight, calendar, seasons
from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.calibration import PROBING_MOVES, calibrate, probe
from streamlearn.structure.ddin.candidates import Candidates
from streamlearn.structure.ddin.network import Network
from streamlearn.structure.ddin.scopes import open_scopes, require
from streamlearn.structure.ddin.score import Parents
from streamlearn.structure.ddin.tables import TableNetwork, learn_tables
from streamlearn.structure.drivers import Suspect, confirmed, find_suspect, without_artefacts
from streamlearn.structure.influence import Influence, influences_on
from streamlearn.structure.merge import merge
from streamlearn.structure.retest import retested
from streamlearn.structure.same_step import SameStep
from streamlearn.structure.series import Features
from streamlearn.structure.signals import Signal, signals_of
from streamlearn.structure.summaries import summarise
from streamlearn.structure.work import Map, Progress, Work

LEAST_STEPS = 40
"""With fewer steps that have a reading, a process is still "learning"."""

_LONGEST_AUTO_DELAY = 200
_MOST_DRIVERS = 3


@dataclass(frozen=True)
class Model:
    graph: Graph
    processes: dict[str, ProcessFit]
    network: Network | TableNetwork | None
    """None while fewer than two processes are ready."""


def learn_structure(
    history: History,
    settings: Settings,
    map: Map = map,
    progress: Progress | None = None,
    previous: Model | None = None,
) -> Model:
    """The result depends on the history and the settings alone."""
    # The work is many small products, which BLAS threads only slow down.
    with threadpool_limits(1):
        return _learn(without_blackouts(history), settings, Work(map, progress))


def _learn(history: History, settings: Settings, work: Work) -> Model:
    ready = {name: window for name, window in history.windows.items() if _has_enough(window)}
    fit = partial(fit_process, starts=history.starts, states=settings.ddin.states)
    fitted = work("Fitting HMMs", fit, list(ready.values()))
    fits = dict(zip(ready, fitted, strict=True))
    signals = [s for name, fit in fits.items() for s in signals_of(name, fit, history.starts)]
    varying = {signal.process for signal in signals}
    network: Network | TableNetwork | None = None
    drivers, edges = [], []
    if len(varying) > 1 and settings.ddin.family == "tables":
        network = tables = learn_tables(signals, settings, history.step_s)
        edges = [
            _edge(e, signals, tables.surprises(e.child), history.step_s)
            for e in tables.influences()
        ]
    elif len(varying) > 1:
        network, factors = _without_edges(signals, history, settings, work)
        surprises = network.residuals(work)
        _search(network, settings.knowledge, work)
        drivers = confirmed(factors, network)
        found = _influences(network, surprises, drivers, settings, work)
        smoothed = network.candidates.signals
        edges = [_edge(edge, smoothed, surprises[edge.child], history.step_s) for edge in found]
    about = About(
        data_until=datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=history.times[-1]),
        step_s=history.step_s,
        readings=history.readings,
        drivers=drivers,
    )
    nodes = [_node(name, w, fits.get(name), name in varying) for name, w in history.windows.items()]
    return Model(Graph(about=about, nodes=nodes, edges=edges), fits, network)


def _has_enough(window: Window) -> bool:
    present = ~np.isnan([column.values for column in window])
    return np.count_nonzero(present.any(axis=0)) >= LEAST_STEPS


def _max_delay(history: History, settings: Settings) -> int:
    steps = len(history.times)
    if settings.max_delay:
        return min(settings.max_delay.steps(history.step_s), steps // 2)
    return min(max(steps // 20, 5), _LONGEST_AUTO_DELAY)


def _without_edges(
    signals: Sequence[Signal], history: History, settings: Settings, work: Work
) -> tuple[Network, list[Suspect]]:
    """Each signal explained as far as its own past, the clock and unmeasured drivers go."""
    suspects: list[Suspect] = []
    hindsight = Hindsight(history.times, history.starts, history.step_s)
    backgrounds = [
        calendar(history.times, history.step_s),
        *starmap(hindsight.of, enumerate(signals)),
    ]
    delays = _max_delay(history, settings), seasons(len(history.times), history.step_s)
    while True:
        network = Network(Candidates(signals, backgrounds, *delays), settings.ddin)
        network.climb(work, "Finding rhythms", network.children, thorough=True)
        if len(suspects) == _MOST_DRIVERS or not (suspect := find_suspect(network, work)):
            network.refresh(work)
            return network, suspects
        suspects.append(suspect)
        backgrounds = [*backgrounds, *suspect.backgrounds]


def _search(network: Network, knowledge: Knowledge, work: Work) -> None:
    children, before = network.children, list(network.parents)
    open_scopes(network, children, knowledge, work)
    for link in knowledge.required:
        require(network, link.source, link.target)
    calibrate(network, probe(network, children, work))
    unfinished = [c for c in children if len(network.parents[c] - before[c]) >= PROBING_MOVES - 1]
    network.climb(work, "Searching", unfinished, thorough=True)
    network.refresh(work)
    open_scopes(network, children, knowledge, work)
    network.climb(work, "Searching again", children, thorough=True)


def _weigh(
    settings: Cbl, timed: set[int], family: AdditiveFamily, parents: Parents, own: Features
) -> list[Influence]:
    return retested(family, own, list(influences_on(family, parents, timed)), settings)


def _influences(
    network: Network,
    surprises: list[Features],
    drivers: list[Driver],
    settings: Settings,
    work: Work,
) -> list[Influence]:
    timed = {
        c for c in network.children if any(map(network.candidates.is_clock, network.parents[c]))
    }
    delayed = network.visit(
        work, "Weighing edges", partial(_weigh, settings.cbl, timed), network.children, surprises
    )
    signals, crowding = network.candidates.signals, network.crowding
    links = SameStep(signals, surprises, network.residuals(work), crowding, settings)
    found = merge((edge for edges in delayed for edge in edges), links, signals, crowding)
    return without_artefacts(found, drivers)


def _edge(found: Influence, signals: Sequence[Signal], surprises: Features, step_s: float) -> Edge:
    source, target = signals[found.term.source], signals[found.child]
    delay_s, least_s, most_s = (round(d * step_s, 6) for d in (found.term.delay, *found.delays))
    return Edge(
        found.source,
        found.target,
        found.directed,
        delay_s,
        (least_s, most_s),
        round(float(found.strength), 4),
        round(min(found.confidence, 0.999), 3),
        list(found.methods),
        summary=summarise(found, source, target, surprises, step_s),
    )


def _node(name: str, window: Window, fit: ProcessFit | None, varies: bool) -> Node:
    sensors = [column.sensor for column in window]
    if not fit:
        return Node(name, "learning", sensors)
    labels = [f"s{state + 1}" for state in range(fit.hmm.states)]
    smooth = fit.hmm.states == 1 and varies
    states = [] if smooth else describe(fit.hmm, fit.modelled_sensors, labels)
    return Node(name, "ready" if varies else "constant", sensors, states)

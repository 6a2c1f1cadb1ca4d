"""The periodic job: a history in, a model and its graph out."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from streamlearn.config.settings import Settings
from streamlearn.graph import About, Driver, Edge, Graph, Node, dated
from streamlearn.history import History, Window
from streamlearn.hmm.process import ProcessModel, fit_process
from streamlearn.structure.blackouts import without_blackouts
from streamlearn.structure.ddin.network import Network
from streamlearn.structure.ddin.tables import TableNetwork, learn_tables
from streamlearn.structure.discovery import discover
from streamlearn.structure.influence import Influence
from streamlearn.structure.memory import Memory, names_of
from streamlearn.structure.polls import without_repeats
from streamlearn.structure.rhythms import find_rhythms
from streamlearn.structure.series import Flags
from streamlearn.structure.signals import Signal, signals_of
from streamlearn.structure.summaries import summarised
from streamlearn.structure.work import Map, Progress, Work

LEAST_STEPS = 40
"""With fewer steps that have a reading, a process is still "learning"."""


@dataclass(frozen=True)
class Model:
    graph: Graph
    processes: dict[str, ProcessModel]
    network: Network | TableNetwork | None
    """None while fewer than two processes are ready."""
    memory: Memory


def learn_structure(
    history: History,
    settings: Settings,
    map: Map = map,
    progress: Progress | None = None,
    previous: Model | Memory | None = None,
) -> Model:
    """With no `previous` job to start from, the result depends on history and settings alone."""
    memory = previous.memory if isinstance(previous, Model) else previous or Memory()
    # The work is many small products, which BLAS threads only slow down.
    with threadpool_limits(1):
        history = without_repeats(without_blackouts(history))
        return _learn(history, settings, Work(map, progress), memory.for_job_on(history))


def _learn(history: History, settings: Settings, work: Work, earlier: Memory) -> Model:
    models, signals = _fit_processes(history, settings, work, earlier)
    varying = {signal.process for signal in signals}
    memory = Memory(history.times[-1], history.step_s, history.readings, models)
    network: Network | TableNetwork | None = None
    influences, drivers = list[Influence](), list[Driver]()
    if len(varying) > 1 and settings.ddin.family == "tables":
        network = tables = learn_tables(signals, settings, history.step_s)
        influences = [
            summarised(edge, signals, tables.surprises(edge.child), history.step_s)
            for edge in tables.influences()
        ]
    elif len(varying) > 1:
        recall = partial(earlier.standing, history=history, models=models)
        groundwork = find_rhythms(signals, history, settings, work, recall)
        del signals  # They are about to be inferred again, and these would stay in memory.
        found = discover(groundwork, history, settings, work)
        network, influences, drivers = found.network, found.influences, found.drivers
        memory = replace(memory, names=names_of(found.network.candidates), findings=found.findings)
    about = About(
        data_until=dated(history.times[-1]),
        step_s=history.step_s,
        readings=history.readings,
        drivers=drivers,
    )
    nodes = [
        _node(name, w, models.get(name), name in varying) for name, w in history.windows.items()
    ]
    edges = [_edge(influence, history.step_s) for influence in influences]
    return Model(Graph(about=about, nodes=nodes, edges=edges), models, network, memory)


def _fit_processes(
    history: History, settings: Settings, work: Work, earlier: Memory
) -> tuple[dict[str, ProcessModel], list[Signal]]:
    ready = {name: window for name, window in history.windows.items() if _has_enough(window)}
    fit = partial(_fit_process, history.starts, settings.ddin.states)
    previous = [earlier.processes.get(name) for name in ready]
    fitted = work("Fitting HMMs", fit, [*ready], [*ready.values()], previous)
    models = {name: model for name, (model, _) in zip(ready, fitted, strict=True)}
    return models, [signal for _, signals in fitted for signal in signals]


def _fit_process(
    starts: Flags, states: int | None, name: str, window: Window, earlier: ProcessModel | None
) -> tuple[ProcessModel, list[Signal]]:
    fit = fit_process(window, starts, earlier, states=states)
    return fit.model, signals_of(name, fit)


def _has_enough(window: Window) -> bool:
    missing = np.all([np.isnan(column.values) for column in window], axis=0)
    return int(np.count_nonzero(~missing)) >= LEAST_STEPS


def _edge(found: Influence, step_s: float) -> Edge:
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
        summary=found.summary,
    )


def _node(name: str, window: Window, fit: ProcessModel | None, varies: bool) -> Node:
    sensors = [column.sensor for column in window]
    if not fit:
        return Node(name, "learning", sensors)
    smooth = fit.hmm.states == 1 and varies
    states = [] if smooth else fit.states
    return Node(name, "ready" if varies else "constant", sensors, states)

"""What the job's process runs. Only that process imports it."""

import gc
from dataclasses import dataclass
from multiprocessing.connection import Connection

import numpy as np

from streamlearn.config.names import with_names
from streamlearn.config.settings import Settings
from streamlearn.graph import Graph
from streamlearn.history import Column, History, Window
from streamlearn.service.pool import job_map
from streamlearn.service.questions_job import Answerer
from streamlearn.structure import learn_structure
from streamlearn.structure.memory import Memory

_REHEARSAL_STEPS = 500


@dataclass
class Kept:
    """What stays in this process from one job to the next."""

    answerer: Answerer
    memory: Memory | None = None


def prepare(settings: Settings, line: Connection) -> Kept:
    answerer = Answerer(settings.names, settings.knowledge)
    answerer.listen(line)
    gc.freeze()  # Or each full collection walks every module, as the compiler sets off many.
    _rehearse()
    return Kept(answerer)


def learn_graph(kept: Kept, history: History, settings: Settings) -> Graph:
    kept.answerer.take_history(history)
    previous, kept.memory = kept.memory, None  # After a failure, start from nothing.
    with job_map(settings.scheduler) as spread:
        model = learn_structure(history, settings, spread, previous=previous)
    kept.memory = model.memory
    kept.answerer.take_model(model, history)
    return with_names(model.graph, settings.names)


def _rehearse() -> None:
    """Learn a tiny plant, so that the kernels compile or load while the first readings come in."""
    rng = np.random.default_rng(0)
    steps = np.arange(_REHEARSAL_STEPS, dtype=np.float64)
    pump = np.cumsum(rng.random(len(steps)) < 0.1) % 2.0
    noise = rng.normal(0, 0.1, (2, len(steps)))
    level = np.convolve(np.roll(pump, 2) + noise[0], 0.9**steps)[: len(steps)]
    windows: dict[str, Window] = {
        "pump": (Column("current", pump + noise[1]),),
        "tank": (Column("level", level),),
        "valve": (Column("mode", np.roll(pump, 3), words=("shut", "open")),),
    }
    learn_graph(Kept(Answerer({})), History(60, 60.0 * steps, steps == 0, windows), Settings())

"""Trials in which readings keep coming and jobs repeat, as in the service.

The history is full before the first job, and a job runs whenever a hundredth of it is new.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.accuracy.yardstick import Yardstick
from streamlearn import files
from streamlearn.batch import Batch
from streamlearn.config.durations import Span
from streamlearn.config.settings import Settings
from streamlearn.graph import Changes, Graph
from streamlearn.pipeline import Pipeline, Publisher
from streamlearn.simulate import load_plant
from streamlearn.structure import learn_structure

JOBS_A_HISTORY = 100
STEADY_JOBS = 100
JOBS_AFTER_A_CHANGE = 50

_JOBS_TO_SETTLE = 10
_PROCESSES = 10
_STEP_S = 60
_HISTORY = Settings().history.steps(_STEP_S)

Delays = dict[tuple[str, str], float]


@dataclass(frozen=True)
class Stream:
    batches: Iterable[Batch]
    settings: Settings
    before: Delays
    after: Delays
    """The true delays in seconds, before and after the history first fills."""


def published(stream: Stream) -> Iterator[tuple[Graph, Changes | None]]:
    """What each job leads to."""
    settings, model = stream.settings, None
    pipeline, publisher = Pipeline(settings, live=False), Publisher(history=settings.history)
    history_s, due = settings.history.steps(_STEP_S) * _STEP_S, None
    for batch in stream.batches:
        due = due or batch.time[0] + history_s
        while batch.time[-1] >= due:
            pipeline.add_readings(batch[batch.time < due])
            batch, due = batch[batch.time >= due], due + history_s / JOBS_A_HISTORY
            history = pipeline.history()
            assert history
            model = learn_structure(history, settings, previous=model)
            yield publisher.update(model.graph, {})
        pipeline.add_readings(batch)


def flapping(yardstick: Yardstick, name: str) -> int:
    """How many edges are added, removed or changed while the plant stays as it is."""
    jobs = _JOBS_TO_SETTLE + STEADY_JOBS
    steps = _HISTORY + _HISTORY * jobs // JOBS_A_HISTORY
    if name == "machines":
        batches = _through_a_file(yardstick, yardstick.scenario(name, 0, _PROCESSES, steps))
    else:
        batches = load_plant(name).run(0, steps)
    results = list(islice(published(Stream(batches, Settings(), {}, {})), _JOBS_TO_SETTLE, jobs))
    assert len(results) == STEADY_JOBS
    return sum(len(c.added + c.removed + c.changed) for _, c in results if c)


def noticing(yardstick: Yardstick, name: str, seed: int) -> dict[str, float]:
    """For each kind of change, the share of the history that passes until it is published.

    That is infinite if it never is, and NaN if the graph was wrong there before the change.
    """
    stream = _changing_machines(yardstick, seed) if name == "machines" else _traffic(seed)
    before, after = stream.before, stream.after
    [added], [removed] = after.keys() - before, before.keys() - after
    [moved] = (pair for pair in before.keys() & after if before[pair] != after[pair])
    waits: dict[str, float] = {}
    for job, (graph, _) in enumerate(islice(published(stream), JOBS_AFTER_A_CHANGE + 1)):
        delays = {(edge.source, edge.target): edge.delay_s for edge in graph.edges}
        shown = {
            "added": added in delays,
            "removed": removed not in delays,
            "moved": abs(delays.get(moved, np.inf) - after[moved]) <= _STEP_S,
        }
        for kind in (kind for kind in shown if shown[kind]):
            waits.setdefault(kind, job / JOBS_A_HISTORY if job else np.nan)
        if len(waits) == len(shown):
            break
    return {kind: waits.get(kind, np.inf) for kind in shown}


def _traffic(seed: int) -> Stream:
    """It changes after a week, so that is the history's length."""
    plant = load_plant("traffic")
    before, after = (
        {(source, target): delay_s for source, target, delay_s in plant.true_edges(step)}
        for step in (0, plant.steps - 1)
    )
    return Stream(plant.run(seed), Settings(history=Span("7d")), before, after)


def _changing_machines(yardstick: Yardstick, seed: int) -> Stream:
    """Two runs of the same machines, end to end. Their last two edges differ."""
    scenarios, rng = yardstick.module("scenarios"), np.random.default_rng(seed)
    *kept, (source, target, delay), removed, added = scenarios.random_edges(rng, _PROCESSES, 1.5)
    old = [*kept, (source, target, delay), removed]
    new = [*kept, (source, target, (delay + 3) % scenarios.MAX_DELAY + 1), added]
    (first, sizes), (second, _) = (
        scenarios.hidden_states(np.random.default_rng([seed, 1]), _PROCESSES, steps, edges, 0)
        for steps, edges in ((_HISTORY, old), (2 * _HISTORY, new))
    )
    # The runs share their random numbers, so the second's opening would repeat the first.
    columns = scenarios.sensors(rng, np.concatenate([first, second[_HISTORY:]]), sizes, 2.0)
    before, after = (
        {(s, t): float(d * _STEP_S) for s, t, d in scenarios.named(edges)} for edges in (old, new)
    )
    batches = _through_a_file(yardstick, scenarios.Scenario(columns, []))
    return Stream(batches, Settings(), before, after)


def _through_a_file(yardstick: Yardstick, scenario: Any) -> Iterator[Batch]:
    with TemporaryDirectory() as folder:
        yardstick.write(scenario, Path(folder))
        for batch in files.read([Path(folder) / "readings.csv"]):
            assert isinstance(batch, Batch)
            yield batch

"""The Python front door: a frame or files in, a graph out, or a model to question."""

import logging
import os
from collections.abc import Callable, Iterable
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from streamlearn import files
from streamlearn.config.durations import Span
from streamlearn.config.files import FileOptions
from streamlearn.config.loading import given_settings
from streamlearn.config.names import with_names
from streamlearn.config.settings import Settings
from streamlearn.errors import InputError
from streamlearn.graph import Graph
from streamlearn.history import History
from streamlearn.pipeline import Pipeline
from streamlearn.service.memory import release_memory
from streamlearn.service.pool import check_extra, job_map
from streamlearn.structure.learner import Model, learn_structure
from streamlearn.structure.static import learn_static

if TYPE_CHECKING:
    from streamlearn.explain.study import Study

PathName = str | os.PathLike[str]
Source = pd.DataFrame | PathName | Iterable[PathName]
Progress = Callable[[str, int, int], None]

_log = logging.getLogger(__name__)


def learn(
    source: Source,
    *,
    settings: Settings | None = None,
    config: PathName | None = None,
    step: str | float | timedelta | None = None,
    max_delay: str | int | timedelta | Span | None = None,
    scheduler: str | None = None,
    static: bool = False,
    options: FileOptions = FileOptions(),
    progress: Progress | None = None,
) -> Graph:
    """The influence graph of all the readings in a frame, a file or several files.

    Settings come from `settings` or from the YAML file `config`; `step` ("60s", or seconds),
    `max_delay` ("10m", or steps) and `scheduler` (Dask's, "tcp://HOST:8786") override either. With
    `static`, rows are independent samples of discrete variables. `progress` is called with a
    stage's name, the work done and its total.
    """
    settings = given_settings(settings, config, step=step, max_delay=max_delay, scheduler=scheduler)
    if static:
        if not isinstance(source, pd.DataFrame):
            source = files.read_static(_paths(source), options)
        return learn_static(source, settings)
    history = _history(source, settings, options, progress)
    graph = with_names(_model(history, settings, progress).graph, settings.names)
    _report_idle_names(graph, settings)
    return graph


def study(
    source: Source,
    *,
    settings: Settings | None = None,
    config: PathName | None = None,
    step: str | float | timedelta | None = None,
    max_delay: str | int | timedelta | Span | None = None,
    scheduler: str | None = None,
    options: FileOptions = FileOptions(),
    progress: Progress | None = None,
) -> "Study":
    """Learn as `learn` does, and keep the model, to be asked why and what next."""
    from streamlearn.explain.study import Study  # `learn` does without it.

    settings = given_settings(settings, config, step=step, max_delay=max_delay, scheduler=scheduler)
    learner = partial(_model, settings=settings, progress=progress)
    studied = Study(_history(source, settings, options, progress), learner, settings)
    _report_idle_names(studied.graph(), settings)
    return studied


def _paths(source: PathName | Iterable[PathName]) -> list[Path]:
    names = [source] if isinstance(source, str | os.PathLike) else source
    try:
        return [Path(name).expanduser() for name in names]
    except TypeError:
        kind = type(source).__name__
        raise InputError(f"Cannot learn from this {kind}. Pass a DataFrame or paths.") from None


def _history(
    source: Source, settings: Settings, options: FileOptions, progress: Progress | None
) -> History:
    def report(fraction: float) -> None:
        if progress:
            progress("reading", round(100 * fraction), 100)

    check_extra(settings.scheduler)  # Before the long work.
    pipeline = Pipeline(settings, bounded=False, live=False)
    for piece in (
        files.frame_batches(source, options)
        if isinstance(source, pd.DataFrame)
        else files.read(_paths(source), options, report)
    ):
        pipeline.add(piece)
    pipeline.flush()
    for notice in pipeline.take_notices():
        _log.warning("%s", notice)
    history = pipeline.history()
    if history is None or not history.windows:
        counts = ", ".join(f"{reason}: {n:,}" for reason, n in pipeline.counts.items() if n)
        raise InputError(
            f"There are no readings to learn from ({counts or 'none was found'}). "
            "`streamlearn inspect FILE` shows what was skipped, and why."
        )
    settings.knowledge.check_names(history.windows)
    return history


def _model(history: History, settings: Settings, progress: Progress | None) -> Model:
    release_memory()  # Reading a large table leaves much behind.
    with job_map(settings.scheduler) as spread:
        return learn_structure(history, settings, spread, progress)


def _report_idle_names(graph: Graph, settings: Settings) -> None:
    used = {(node.id, state.label) for node in graph.nodes for state in node.states}
    for process, names in settings.names.items():
        if idle := [name for name in names if (process, name) not in used]:
            _log.warning("names: no state of %r fits %s.", process, " or ".join(map(repr, idle)))

"""The Python front door: a frame or files in, a graph out."""

import difflib
import logging
import os
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import msgspec
import pandas as pd

from streamlearn import files
from streamlearn.batch import Batch
from streamlearn.config.durations import Seconds, Span
from streamlearn.config.files import FileOptions
from streamlearn.config.learning import Knowledge
from streamlearn.config.loading import load_settings
from streamlearn.config.settings import Settings
from streamlearn.errors import ConfigError, InputError
from streamlearn.graph import Graph
from streamlearn.pipeline import Pipeline
from streamlearn.readings import Message
from streamlearn.structure.static import learn_static

PathName = str | os.PathLike[str]
Progress = Callable[[str, int, int], None]

_log = logging.getLogger(__name__)


def learn(
    source: pd.DataFrame | PathName | Iterable[PathName],
    *,
    settings: Settings | None = None,
    config: PathName | None = None,
    step: str | float | timedelta | None = None,
    max_delay: str | int | timedelta | Span | None = None,
    static: bool = False,
    options: FileOptions = FileOptions(),
    progress: Progress | None = None,
) -> Graph:
    """The influence graph of all the readings in a frame, a file or several files.

    Settings come from `settings` or from the YAML file `config`; `step` ("60s", or seconds) and
    `max_delay` ("10m", or steps) override either. With `static`, rows are independent samples of
    discrete variables. `progress` is called with a stage's name, the work done and its total.
    """
    settings = _settings(settings, config, step, max_delay)
    if static:
        if not isinstance(source, pd.DataFrame):
            source = files.read_static(_paths(source), options)
        return learn_static(source, settings)

    def report(fraction: float) -> None:
        if progress:
            progress("reading", round(100 * fraction), 100)

    if isinstance(source, pd.DataFrame):
        return _learn_over_time(files.frame_batches(source, options), settings, progress)
    return _learn_over_time(files.read(_paths(source), options, report), settings, progress)


def _paths(source: PathName | Iterable[PathName]) -> list[Path]:
    names = [source] if isinstance(source, str | os.PathLike) else source
    try:
        return [Path(name).expanduser() for name in names]
    except TypeError:
        kind = type(source).__name__
        raise InputError(f"Cannot learn from this {kind}. Pass a DataFrame or paths.") from None


def _settings(
    settings: Settings | None, config: PathName | None, step: object, max_delay: object
) -> Settings:
    if config is not None:
        if settings is not None:
            raise ConfigError("Both `settings` and `config` are given. Pass one of them.")
        settings = load_settings(Path(config))
    overrides = {}
    for name, parse, given in ("step", Seconds.parse, step), ("max_delay", Span, max_delay):
        written = f"{given.total_seconds():f}s" if isinstance(given, timedelta) else given
        try:
            if written is not None:
                overrides[name] = None if written == "auto" else parse(written)
        except ValueError as error:
            raise ConfigError(f"{name}: {error}") from None
    return msgspec.structs.replace(settings or Settings(), **overrides)


def _learn_over_time(
    pieces: Iterable[Batch | Sequence[Message]], settings: Settings, progress: Progress | None
) -> Graph:
    pipeline = Pipeline(settings, bounded=False, live=False)
    for piece in pieces:
        if isinstance(piece, Batch):
            pipeline.add_readings(piece)
        else:
            pipeline.add_messages(piece)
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
    _check_names(settings.knowledge, history.windows)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return pipeline.learn(map=pool.map, progress=progress)


def _check_names(knowledge: Knowledge, processes: Collection[str]) -> None:
    if unknown := knowledge.processes.difference(processes):
        name = min(unknown)
        [nearest] = difflib.get_close_matches(name, processes, n=1, cutoff=0)
        raise ConfigError(
            f"knowledge names {name!r}, which is no process in the data. Did you mean {nearest!r}?"
        )

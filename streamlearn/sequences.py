"""Learning from sequences whose rows are steps, and using the result as a probability model."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from streamlearn.config.inputs import SensorRule
from streamlearn.config.loading import given_settings
from streamlearn.config.settings import Settings
from streamlearn.errors import InputError
from streamlearn.files.columns import split_name
from streamlearn.graph import Graph
from streamlearn.history import Column, History
from streamlearn.structure import learn_structure
from streamlearn.structure.ddin.distribution import Distribution, distribution_of
from streamlearn.values import parse_value

Sequences = pd.DataFrame | Iterable[pd.DataFrame]
"""A frame for each sequence; or one frame, with a two-level index if it holds several."""


@dataclass(frozen=True)
class SequenceModel:
    graph: Graph
    distribution: Distribution = field(repr=False)
    settings: Settings = field(repr=False)
    labels: dict[tuple[str, str], str] = field(repr=False)
    """The column that each process's sensor came from."""

    def sample(self, steps: int, sequences: int = 1, seed: int = 0) -> pd.DataFrame:
        """New sequences, indexed by (sequence, step)."""
        windows = self.distribution.sample(steps, sequences, seed=seed).history.windows
        drawn = {
            (process, c.sensor): np.array(c.words)[c.values.astype(int)] if c.words else c.values
            for process, window in windows.items()
            for c in window
        }
        index = pd.MultiIndex.from_product(
            [range(sequences), range(steps)], names=["sequence", "step"]
        )
        return pd.DataFrame({self.labels[n]: drawn[n] for n in self.labels if n in drawn}, index)

    def log_likelihood(self, sequences: Sequences, particles: int = 200, seed: int = 0) -> float:
        """In nats, over all the sequences. Missing readings and columns are marginalised."""
        history, _ = _history(sequences, self.settings)
        return self.distribution.log_likelihood(history, particles, seed)


def learn_sequences(
    sequences: Sequences,
    *,
    settings: Settings | None = None,
    config: str | os.PathLike[str] | None = None,
) -> SequenceModel:
    """The graph and the distribution of many short sequences, or of one long one.

    Columns are named as for `learn`, but there is no time: each row is one step after the last.
    """
    settings = given_settings(settings, config)
    history, labels = _history(sequences, settings)
    settings.knowledge.check_names(history.windows)
    model = learn_structure(history, settings)
    if not model.processes:
        raise InputError("No process has enough readings to learn from. Pass more sequences.")
    edges = model.graph.edges
    distribution = distribution_of(history, model.processes, model.network, edges, timed=False)
    return SequenceModel(model.graph, distribution, settings, labels)


def _history(
    sequences: Sequences, settings: Settings
) -> tuple[History, dict[tuple[str, str], str]]:
    frame, starts = _joined(sequences)
    labels: dict[tuple[str, str], str] = {}
    columns: dict[str, list[Column]] = {}
    for label, cells in frame.items():
        name = settings.inputs.resolve(*split_name(str(label)))
        if name in labels:
            raise InputError(f"Two columns are both the sensor {'/'.join(name)}. Rename one.")
        if name:
            labels[name], rule = str(label), settings.inputs.rule_for(*name)
            columns.setdefault(name[0], []).append(_column(name[1], cells, rule))
    if not columns:
        raise InputError("The sequences have no column that `inputs` includes.")
    windows = {p: tuple(sorted(columns[p], key=lambda c: c.sensor)) for p in sorted(columns)}
    step_s = float(settings.step or 1)
    times = np.arange(len(starts), dtype=np.float64) * step_s
    readings = sum(int(np.count_nonzero(~np.isnan(c.values))) for w in columns.values() for c in w)
    return History(step_s, times, starts, windows, readings), labels


def _joined(sequences: Sequences) -> tuple[pd.DataFrame, np.ndarray]:
    """All the rows, each sequence's together, and which of them start one."""
    if isinstance(sequences, pd.DataFrame):
        frame = sequences
    else:
        frames = list(sequences) if isinstance(sequences, Iterable) else [sequences]
        if not all(isinstance(one, pd.DataFrame) for one in frames):
            raise InputError("Sequences must be a DataFrame, or a list of them.")
        frame = pd.concat(frames, keys=range(len(frames))) if frames else pd.DataFrame()
    if frame.empty:
        raise InputError("The sequences are empty.")
    numbers = np.zeros(len(frame), np.intp)
    if frame.index.nlevels > 1:
        numbers = pd.factorize(frame.index.get_level_values(0), use_na_sentinel=False)[0]
    order = np.argsort(numbers, kind="stable")
    return frame.iloc[order], np.diff(numbers[order], prepend=-1) != 0


def _column(sensor: str, cells: pd.Series, rule: SensorRule) -> Column:
    if cells.dtype.kind in "mM":
        raise InputError(
            f"The column {cells.name!r} holds times, but here each row is a step. "
            "Drop the column, or use `learn`."
        )
    if is_numeric_dtype(cells.convert_dtypes()):
        numbers = cells.convert_dtypes().to_numpy(float, na_value=np.nan)
    else:
        codes, distinct = pd.factorize(cells)  # What is missing gets -1, so takes the last place.
        values = [*(parse_value(str(cell)) for cell in distinct), None]
        if any(isinstance(value, str | bool) for value in values):
            places = np.array([np.nan if v is None else place for place, v in enumerate(values)])
            return Column(sensor, places[codes], tuple(map(str, distinct)), kind=rule.kind)
        numbers = np.array(values, float)[codes]
    lowest, highest = rule.valid or (-np.inf, np.inf)
    valid = np.isfinite(numbers) & (lowest <= numbers) & (numbers <= highest)
    return Column(sensor, np.where(valid, numbers, np.nan), kind=rule.kind)

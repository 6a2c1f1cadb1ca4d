"""Writes readings as a wide table that reads back to the same readings."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from streamlearn.batch import NUMBER, Batch
from streamlearn.errors import InputError, require_extra
from streamlearn.files.opening import format_suffix, open_for_writing, replacing

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_CELLS_AT_ONCE = 1_000_000


def write_readings(batches: Iterable[Batch], path: Path) -> None:
    """One row a time and one column a sensor, whose cell is empty unless it reported then."""
    parquet = path.suffix.lower() == ".parquet"
    if not parquet and format_suffix(path) not in _SEPARATORS:
        raise InputError(f"Cannot write readings to {path}. Use .csv, .tsv, .csv.gz or .parquet.")
    if parquet:
        require_extra("parquet", "pyarrow", "Parquet")
    with replacing(path) as draft:
        readings = _joined(batches)
        row, times = _rows(readings)
        if parquet:
            _table(readings, row, times).to_parquet(draft, index=False)
            return
        rows_at_once = max(1, _CELLS_AT_ONCE // len(readings.sensors))
        with open_for_writing(draft, "wb") as file:
            for start in range(0, len(times), rows_at_once):
                part = (start <= row) & (row < start + rows_at_once)
                table = _table(readings[part], row[part] - start, times[start:][:rows_at_once])
                table["time"] = np.datetime_as_string(times[start:][:rows_at_once], timezone="UTC")
                separator = _SEPARATORS[format_suffix(path)]
                table.to_csv(file, sep=separator, index=False, header=not start)


def _joined(batches: Iterable[Batch]) -> Batch:
    sensors: dict[tuple[str, str], int] = {}
    words: dict[str | bool, int] = {}
    parts = []
    for batch in batches:
        sensor = np.array([sensors.setdefault(s, len(sensors)) for s in batch.sensors], np.int32)
        word = np.array([*(words.setdefault(w, len(words)) for w in batch.words), NUMBER], np.int32)
        parts.append((sensor[batch.sensor], batch.time, batch.number, word[batch.word]))
    if not sensors:
        raise InputError("there are no readings.")
    return Batch(list(sensors), list(words), *map(np.concatenate, zip(*parts, strict=True)))


def _rows(readings: Batch) -> tuple[NDArray[np.intp], NDArray[np.datetime64]]:
    """Each reading's row, and each row's time. A sensor's second value at a time adds a row."""
    keys = pd.DataFrame({"time": readings.time, "sensor": readings.sensor})
    keys["repeat"] = keys.groupby(["time", "sensor"]).cumcount()
    rows = keys.groupby(["time", "repeat"])
    return np.asarray(rows.ngroup(), np.intp), _moments(rows["time"].first().to_numpy())


def _moments(times: NDArray[np.float64]) -> NDArray[np.datetime64]:
    """In the coarsest unit that loses nothing."""
    whole = np.floor(times)
    for unit, per_second in ("s", 1), ("ms", 10**3), ("us", 10**6), ("ns", 10**9):
        ticks = np.round((times - whole) * per_second).astype(np.int64)
        moments = (whole.astype(np.int64) * per_second + ticks).astype(f"datetime64[{unit}]")
        if np.array_equal(whole + ticks / per_second, times):
            break
    return moments


def _table(readings: Batch, row: NDArray[np.intp], times: NDArray[np.datetime64]) -> pd.DataFrame:
    words = [str(word).lower() if isinstance(word, bool) else word for word in readings.words]
    spelt = np.array([*words, "unavailable"], object)
    table = pd.DataFrame({"time": pd.to_datetime(times, utc=True)})
    columns = {}
    for index, name in sorted(enumerate(readings.sensors), key=lambda pair: pair[1]):
        own = readings.sensor == index
        numbers = readings.number[own]
        column = pd.Series(numbers, row[own])
        if np.isnan(numbers).any():
            texts = np.where(np.isnan(numbers), spelt[readings.word[own]], numbers.astype(str))
            column = pd.Series(texts, row[own])
        columns["/".join(name)] = column.reindex(table.index)
    return pd.concat([table, pd.DataFrame(columns)], axis=1)

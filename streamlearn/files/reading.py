"""Files and frames to readings."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from streamlearn.batch import NUMBER, Batch
from streamlearn.config.files import FileOptions
from streamlearn.readings import Message
from streamlearn.values import parse_value


def read(
    paths: Sequence[Path],
    options: FileOptions = FileOptions(),
    progress: Callable[[float], None] | None = None,
) -> Iterator[Batch | list[Message]]:
    yield from frame_batches(read_static(paths), options)


def read_static(paths: Sequence[Path], options: FileOptions = FileOptions()) -> pd.DataFrame:
    return pd.concat([pd.read_csv(path, low_memory=False) for path in paths])


def frame_batches(frame: pd.DataFrame, options: FileOptions = FileOptions()) -> Iterator[Batch]:
    named = [name for name in frame if str(name).lower() in ("time", "date", "datetime")]
    index = frame.set_index(named[0]).index if named else frame.index
    if index.dtype.kind in "iuf":
        times = index.to_numpy(float)
        times = times / next((10.0**k for k in (9, 6, 3) if times.max() > 10.0 ** (k + 8)), 1)
    else:
        times = pd.to_datetime(index, utc=True, format="ISO8601").as_unit("us").asi8 / 1e6
    columns = {
        c: tuple(str(c).rsplit("/", 1)) if "/" in str(c) else (str(c), "value")
        for c in frame
        if c not in named
    }
    order = np.argsort(times, kind="stable")
    number = np.full((len(frame), len(columns)), np.nan)
    word = np.full(number.shape, NUMBER, np.int32)
    words: dict[str | bool, int] = {}
    for i, name in enumerate(sorted(columns, key=columns.get)):
        if frame[name].dtype.kind in "iuf":
            number[:, i] = frame[name]
            continue
        codes, cells = pd.factorize(frame[name])
        values = [parse_value(str(cell)) for cell in cells] + [None]
        number[:, i] = np.array([v if isinstance(v, float) else np.nan for v in values])[codes]
        word[:, i] = np.array(
            [
                words.setdefault(v, len(words)) if isinstance(v, str | bool) else NUMBER
                for v in values
            ]
        )[codes]
    number, word = number[order], word[order]
    kept = np.isfinite(number) | (word != NUMBER)
    row, sensor = np.nonzero(kept)
    yield Batch(
        sorted(columns.values()),
        list(words),
        sensor.astype(np.int32),
        times[order][row],
        number[kept],
        word[kept],
    )

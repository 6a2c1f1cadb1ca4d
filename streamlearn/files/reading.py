"""Files and frames to readings: what kind each file is, and in what order their contents come."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from datetime import tzinfo
from itertools import islice
from pathlib import Path

import pandas as pd

from streamlearn.batch import Batch
from streamlearn.config.files import FileOptions
from streamlearn.errors import InputError
from streamlearn.files.influx import influx_separator, influx_table
from streamlearn.files.merge import merge
from streamlearn.files.opening import TextFile, errors_naming
from streamlearn.files.recordings import is_recording, read_recording
from streamlearn.files.samples import samples
from streamlearn.files.scan import Scan, scan_table
from streamlearn.files.spool import Spool
from streamlearn.files.tables import Table, frame_table, parquet_table, text_table
from streamlearn.files.workbooks import WORKBOOKS, Worksheet
from streamlearn.files.zones import find_zone
from streamlearn.readings import Message

_MARKS = {"point": ".", "comma": ",", None: None}
_MESSAGES_AT_ONCE = 2_000
_FIRST_PASS = 0.2
"""Its share of a table's progress. The rest is the pace at which the readings are taken."""


def read(
    paths: Sequence[Path],
    options: FileOptions = FileOptions(),
    progress: Callable[[float], None] | None = None,
) -> Iterator[Batch | list[Message]]:
    """All the tables' readings in time order, and the recordings' messages as they arrived.

    Tables are checked to their last row before anything is yielded. `progress` gets the fraction
    done.
    """
    zone = _zone(options)
    bar = _Progress(_checked(paths, options), progress)
    scans, recordings, tables = [], [], []
    with Spool() as spool:
        for path in bar.sizes:
            with errors_naming(path):
                source = _open(path, options, bar)
                if isinstance(source, Table):
                    scans.append(scan_table(source, str(path), options, zone, spool))
                    tables.append(path)
                else:
                    recordings.append(source)
        _refuse_mixed_clocks(scans, [str(file.path) for file in recordings])
        batches = merge(scans, lambda done: bar.second_pass(tables, done))
        streams: list[Iterator[Batch | list[Message]]] = [batches, _messages(recordings, zone)]
        yield from heapq.merge(*streams, key=_start)
    bar.finish()


def frame_batches(frame: pd.DataFrame, options: FileOptions = FileOptions()) -> Iterator[Batch]:
    """As `read`, for a frame whose time is in a column or in the index."""
    origin, table = "The frame", frame_table(frame, _MARKS[options.decimal])
    zone = _zone(options)
    with Spool(in_memory=True) as spool:
        with errors_naming(origin):
            scans = [scan_table(table, origin, options, zone, spool)]
        _refuse_mixed_clocks(scans, [])
        yield from merge(scans, lambda _: None)


def read_static(paths: Sequence[Path], options: FileOptions = FileOptions()) -> pd.DataFrame:
    """The rows of all the files, as independent samples."""
    bar = _Progress(_checked(paths, options), None)
    frames: list[pd.DataFrame] = []
    for path in bar.sizes:
        with errors_naming(path):
            source = _open(path, options, bar)
            if not isinstance(source, Table):
                raise InputError(
                    "it is a recording, and --static needs a table. Leave the flag out."
                )
            frames.append(samples(source))
            if odd := set(frames[-1].columns) ^ set(frames[0].columns):
                raise InputError(
                    f"the column {min(odd)!r} is in only one of this file and {paths[0]}. "
                    "With --static, all files need the same columns."
                )
    return pd.concat(frames, ignore_index=True)


class _Progress:
    """Weighs files by their size, and never goes back."""

    def __init__(self, sizes: dict[Path, int], report: Callable[[float], None] | None) -> None:
        self.sizes = sizes
        self._report = report or (lambda _: None)
        self._done = dict.fromkeys(sizes, 0.0)

    def advance(self, path: Path, size: float) -> None:
        self._done[path] = max(self._done[path], min(size, self.sizes[path]))
        self._report(min(1, sum(self._done.values()) / max(1, sum(self.sizes.values()))))

    def second_pass(self, tables: list[Path], done: float) -> None:
        for path in tables:
            self.advance(path, self.sizes[path] * (_FIRST_PASS + (1 - _FIRST_PASS) * done))

    def finish(self) -> None:
        self._report(1.0)


def _checked(paths: Sequence[Path], options: FileOptions) -> dict[Path, int]:
    """Each file's size. A mistyped name is refused before the other files are read."""
    if not paths:
        raise InputError("No file is given. Name a table or a recording.")
    try:
        "".encode(options.encoding)
    except LookupError:
        raise InputError(
            f"--encoding {options.encoding!r} is no known encoding. Try utf-8, cp1252 or utf-16."
        ) from None
    sizes = {}
    for path in paths:
        with errors_naming(path):
            sizes[path] = path.stat().st_size
            if path.is_dir():
                raise InputError(f"it is a folder. Name the files in it, as in {path / '*.csv'}.")
            if not path.is_file():
                raise InputError("it is no regular file. Save it to one first.")
    return sizes


def _zone(options: FileOptions) -> tzinfo | None:
    return None if options.timezone is None else find_zone(options.timezone)


def _open(path: Path, options: FileOptions, bar: _Progress) -> Table | TextFile:
    """A table, or the file of a recording."""

    def first_pass(size: int) -> None:
        bar.advance(path, _FIRST_PASS * size)

    decimal = _MARKS[options.decimal]
    if path.suffix.lower() in (".parquet", ".pq"):
        return parquet_table(path, decimal, first_pass)
    is_workbook = path.suffix.lower() in WORKBOOKS
    file = (
        Worksheet(path, options.sheet)
        if is_workbook
        else TextFile(path, options.encoding, first_pass)
    )
    head = file.head()
    if head and head[0].count("\0") > len(head[0]) / 4:
        raise UnicodeDecodeError(options.encoding, b"", 0, 0, "text has no NUL")
    if is_recording(head) and not is_workbook:
        return TextFile(path, options.encoding, lambda size: bar.advance(path, size))
    if separator := influx_separator(head):
        return influx_table(file, separator)
    return text_table(file, head, decimal)


def _refuse_mixed_clocks(scans: list[Scan], recordings: list[str]) -> None:
    """Taking local times for UTC is harmless only while every time is moved alike."""
    naive = [scan.origin for scan in scans if scan.naive]
    zoned = [scan.origin for scan in scans if scan.zoned] + recordings
    if naive and zoned:
        others = "its others" if zoned[0] == naive[0] else f"those in {zoned[0]}"
        raise InputError(
            f"{naive[0]}: it has times that name no zone, so they cannot be lined up with "
            f"{others}. Pass their zone, as in --timezone Europe/Berlin or --timezone UTC."
        )


def _messages(recordings: list[TextFile], zone: tzinfo | None) -> Iterator[list[Message]]:
    def of(file: TextFile) -> Iterator[Message]:
        with errors_naming(file.path):
            yield from read_recording(file, zone)

    messages = heapq.merge(*map(of, recordings), key=lambda message: message.received)
    while piece := list(islice(messages, _MESSAGES_AT_ONCE)):
        yield piece


def _start(piece: Batch | list[Message]) -> float:
    return float(piece.time[0]) if isinstance(piece, Batch) else piece[0].received

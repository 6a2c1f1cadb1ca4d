"""The second pass: names the sensors of all the tables, and merges their readings in time order."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streamlearn.batch import NUMBER, Batch
from streamlearn.files.cells import in_one_unit
from streamlearn.files.columns import split_name
from streamlearn.files.opening import errors_naming
from streamlearn.files.scan import Scan
from streamlearn.files.shapes import Label
from streamlearn.files.spool import cuts, joined
from streamlearn.readings import Value

Name = tuple[str, str]

_FORMAT_SUFFIXES = re.compile(r"(\.[A-Za-z]\w{1,6})+$")

_log = logging.getLogger(__name__)


def merge(scans: Sequence[Scan], progress: Callable[[float], None]) -> Iterator[Batch]:
    """Within one time, by process and sensor. A sensor's readings at one time keep their order."""
    scans = [scan for scan in scans if scan.runs]
    if not scans:
        return
    names = _names(scans)
    sensors = sorted({name for own in names for name in own})
    values = _values(scans, names)
    spoken = {value for own in values for value in own if isinstance(value, str | bool)}
    words = sorted(spoken, key=lambda word: (isinstance(word, str), word))
    meanings = [_Meaning.of(*own, sensors, words) for own in zip(names, values, strict=True)]
    times = cuts([run for scan in scans for run in scan.runs])
    for done, (start, end) in enumerate(pairwise(times), 1):
        parts = [
            meaning.apply(run.between(start, end))
            for scan, meaning in zip(scans, meanings, strict=True)
            for run in scan.runs
            if run.overlaps(start, end)
        ]
        if len(piece := _ordered(joined(parts))):
            yield replace(piece, sensors=sensors, words=words)
        progress(done / (len(times) - 1))


def _ordered(readings: Batch) -> Batch:
    time, sensor = readings.time, readings.sensor
    fine = (time[1:] > time[:-1]) | ((time[1:] == time[:-1]) & (sensor[1:] >= sensor[:-1]))
    return readings if fine.all() else readings[np.lexsort((sensor, time))]


@dataclass(frozen=True)
class _Meaning:
    """From one table's numbering of sensors and cells to the numbering of the batches."""

    sensor: NDArray[np.int32]
    number: NDArray[np.float64]
    word: NDArray[np.int32]
    kept: NDArray[np.bool_]

    @classmethod
    def of(
        cls,
        names: list[Name],
        values: list[Value | None],
        sensors: list[Name],
        words: list[str | bool],
    ) -> "_Meaning":
        sensor_index = {name: index for index, name in enumerate(sensors)}
        word_index = {word: index for index, word in enumerate(words)}
        word = [word_index[v] if isinstance(v, str | bool) else NUMBER for v in values]
        # The extra last entry is for the readings that were numbers all along, as NUMBER is -1.
        return cls(
            np.array([sensor_index[name] for name in names], np.int32),
            np.array([v if isinstance(v, float) else np.nan for v in [*values, None]]),
            np.array([*word, NUMBER], np.int32),
            np.array([*(value is not None for value in values), True]),
        )

    def apply(self, readings: Batch) -> Batch:
        cell, sensor = readings.word, self.sensor.take(readings.sensor)
        if len(self.kept) == 1:
            return replace(readings, sensor=sensor)
        number = np.where(cell == NUMBER, readings.number, self.number[cell])
        return replace(readings, sensor=sensor, number=number, word=self.word[cell])[
            self.kept[cell]
        ]


def _values(scans: Sequence[Scan], names: list[list[Name]]) -> list[list[Value | None]]:
    """Of each table's text cells."""
    places = defaultdict(list)
    for table, scan in enumerate(scans):
        for index, (sensor, _) in enumerate(scan.cells):
            places[names[table][sensor]].append((table, index))
    values: list[list[Value | None]] = [[None] * len(scan.cells) for scan in scans]
    for name, own in places.items():
        with errors_naming(f"{scans[own[-1][0]].origin}, sensor {'/'.join(name)!r}"):
            unified = in_one_unit([scans[table].cells[index][1] for table, index in own])
        for (table, index), value in zip(own, unified, strict=True):
            values[table][index] = value
    return values


def _names(scans: Sequence[Scan]) -> list[list[Name]]:
    """A lone device needs no name, or it would be the only process. Rival files lend theirs."""
    several_owners = len({label.owner for scan in scans for label in scan.labels}) > 1
    rivals = _rivals(scans)
    folder = os.path.commonpath([Path(origin).absolute().parent for origin in rivals] or [Path()])
    names = []
    for scan in scans:
        owners = [label.owner * several_owners for label in scan.labels]
        if scan.origin in rivals:
            path = Path(scan.origin).absolute().relative_to(folder)
            stem = _FORMAT_SUFFIXES.sub("", path.as_posix())
            owners = [stem if "/" not in label.name else "" for label in scan.labels]
        pairs = zip(owners, scan.labels, strict=True)
        names.append([split_name(f"{o}/{label.name}" if o else label.name) for o, label in pairs])
    return names


def _rivals(scans: Sequence[Scan]) -> set[str]:
    """Files that use one heading for different sensors: pump.csv and tank.csv, each with "temp"."""
    rivals: set[str] = set()
    for one, other in combinations(scans, 2):
        shared = {label for label in one.labels if label.is_heading and "/" not in label.name}
        shared &= set(other.labels)
        (start, end), (other_start, other_end) = _span(one), _span(other)
        overlap = min(end, other_end) - max(start, other_start)
        if shared and overlap > min(end - start, other_end - other_start) / 2:
            mine, theirs = (_opening(s, shared, max(start, other_start)) for s in (one, other))
            if len(mine & theirs) < min(len(mine), len(theirs)) / 2:
                rivals |= {one.origin, other.origin}
    if rivals:
        _log.warning(
            "%s have different readings for the same time under the same names, so each file is "
            "read as a process. Name the columns process/sensor to group them otherwise.",
            ", ".join(sorted(rivals)),
        )
    return rivals


def _span(scan: Scan) -> tuple[float, float]:
    return min(run.marks[0] for run in scan.runs), max(run.last for run in scan.runs)


def _opening(scan: Scan, labels: set[Label], start: float) -> set[tuple[Label, float, object]]:
    """These sensors' first readings from `start` on."""
    end = [time for time in cuts(scan.runs) if time > start][:2][-1]
    part = joined([run.between(start, end) for run in scan.runs if run.overlaps(start, end)])
    part = _ordered(part)
    part = part[np.array([label in labels for label in scan.labels])[part.sensor]][:2_000]
    return {
        (scan.labels[sensor], time, number if word == NUMBER else scan.cells[word][1].value)
        for sensor, time, number, word in zip(
            part.sensor, part.time, part.number, part.word, strict=True
        )
    }

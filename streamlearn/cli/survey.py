"""What `inspect` finds out: what each sensor sends, and what the pipeline makes of it."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from streamlearn.batch import NUMBER, Batch
from streamlearn.cli.reader import Reader
from streamlearn.config.settings import Settings
from streamlearn.pipeline import Pipeline
from streamlearn.readings import Message, Value

_RECENT = 500


@dataclass
class SensorFacts:
    count: int = 0
    example: Value | None = None
    times: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    """Of its latest readings."""
    offsets_s: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    """Their own times less their times of arrival; NaN if untimed. A table has none."""

    @property
    def period_s(self) -> float | None:
        gaps = np.diff(np.unique(self.times))
        return float(np.median(gaps)) if len(gaps) else None

    @property
    def offset_s(self) -> float | None:
        known = self.offsets_s[~np.isnan(self.offsets_s)]
        return float(np.median(known)) if len(known) else None


class Survey:
    def __init__(self, settings: Settings) -> None:
        self.pipeline = Pipeline(settings, live=False)
        self.topics: Counter[str] = Counter()
        """The number of readings that each topic gave."""
        self._reader = Reader(settings)
        self._sensors: dict[tuple[str, str], SensorFacts] = {}

    def add(self, chunk: Batch | list[Message]) -> None:
        if isinstance(chunk, Batch):
            self.pipeline.add_readings(chunk)
            self._note(chunk, None)
            return
        self.pipeline.add_messages(chunk)
        readings, offsets_s = [], []
        for message in chunk:
            for reading in self._reader.decode(message):
                readings.append(reading)
                offsets_s.append(reading.time - message.received if reading.timed else np.nan)
                self.topics[message.topic] += reading.value is not None
        self._note(Batch.of(readings), np.array(offsets_s))

    def sensors(self) -> dict[tuple[str, str], SensorFacts]:
        """By their final names, sorted."""
        named = ((self._reader.final_name(*name), facts) for name, facts in self._sensors.items())
        merged: dict[tuple[str, str], SensorFacts] = {}
        for name, facts in named:
            if name:
                earlier = merged[name].count if name in merged else 0
                merged[name] = replace(facts, count=facts.count + earlier)
        return dict(sorted(merged.items()))

    def _note(self, batch: Batch, offsets_s: NDArray[np.float64] | None) -> None:
        present = np.flatnonzero(~np.isnan(batch.number) | (batch.word != NUMBER))
        order = present[np.argsort(batch.sensor[present], kind="stable")]
        sensors, starts = np.unique(batch.sensor[order], return_index=True)
        for sensor, rows in zip(sensors, np.split(order, starts[1:]), strict=False):
            facts = self._sensors.setdefault(batch.sensors[sensor], SensorFacts())
            facts.count += len(rows)
            facts.example = next(iter(batch[rows[-1:]])).value
            facts.times = np.append(facts.times, batch.time[rows])[-_RECENT:].copy()
            if offsets_s is not None:
                facts.offsets_s = np.append(facts.offsets_s, offsets_s[rows])[-_RECENT:].copy()

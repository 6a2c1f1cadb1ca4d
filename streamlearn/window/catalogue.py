"""The sensors that have been heard, under the names that the settings give them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from streamlearn.batch import Batch
from streamlearn.config.inputs import Inputs, SensorRule
from streamlearn.readings import WHOLE_PROCESS
from streamlearn.window import limits
from streamlearn.window.entries import NUMBER, UNAVAILABLE, WORD, Entries, Floats, Ints, grown

Name = tuple[str, str]

_TRAITS = np.dtype([("device", "i4"), ("lowest", "f8"), ("highest", "f8"), ("boolean", "?")])
_LEFT_OUT, _UNKNOWN, _NO_ROOM = -1, -2, -3
_REASONS = {
    _LEFT_OUT: "left out by the settings",
    _NO_ROOM: "past the limit on processes or sensors",
}


@dataclass
class Sensor:
    process: str
    name: str
    rule: SensorRule
    words: dict[str, int] = field(default_factory=dict)


class Catalogue:
    """Numbers each sensor and each device. A device is a process as its readings name it."""

    def __init__(self, inputs: Inputs) -> None:
        self.sensors: dict[int, Sensor] = {}
        self.processes: dict[str, dict[str, int]] = {}
        self.devices: dict[str, int] = {}
        self.traits = np.zeros(0, _TRAITS)
        """By sensor number."""
        self.dropped: Counter[str] = Counter()
        self._inputs = inputs
        self._numbers: dict[Name, int] = {}
        self._spare_sensors: list[int] = []
        self._spare_devices: list[int] = []
        self._words = 0

    def enter(self, batch: Batch, timed_by: NDArray[np.uint8], arrival: Floats) -> Entries:
        """The readings of `batch` that the settings and the limits let in."""
        kind, value = _kinds_and_values(batch)
        numbers = np.array([self._numbers.get(name, _UNKNOWN) for name in batch.sensors], np.int32)
        firsts = self._register(batch, numbers, kind) if numbers.min() < _LEFT_OUT else {}
        entries = Entries(numbers[batch.sensor], kind, value, batch.time, timed_by, arrival)
        self._look_up_words(batch, entries)
        if kind.max() == UNAVAILABLE:
            entries = self._spread_marks(batch, entries, firsts)
        return self._admitted(entries)

    def rename(self, old: str, new: str) -> dict[str, str]:
        """Call a device by a new name. Returns the processes whose names change with it."""
        moved = {}
        if old in self.devices and new not in self.devices:
            self.devices[new] = self.devices.pop(old)
        for name in [name for name in self._numbers if name[0] == old]:
            number, final = self._numbers.pop(name), self._inputs.resolve(new, name[1])
            if number >= 0 and final and final[1] not in self.processes.get(final[0], ()):
                sensor = self._remove(number)
                moved[sensor.process] = final[0]
                self._place(number, final, sensor.words)
                self._numbers[new, name[1]] = number
        return {before: after for before, after in moved.items() if before not in self.processes}

    def retire(self, numbers: Iterable[int]) -> list[int]:
        """Forget these sensors. Returns the devices that had no others."""
        for number in numbers:
            self._words -= len(self._remove(number).words)
            self._spare_sensors.append(number)
        self._numbers = {name: n for name, n in self._numbers.items() if n in self.sensors}
        in_use = set(self.traits["device"][list(self.sensors)].tolist())
        unused = [self.devices.pop(n) for n, d in list(self.devices.items()) if d not in in_use]
        self._spare_devices += unused
        return unused

    def _register(
        self, batch: Batch, numbers: NDArray[np.int32], kind: NDArray[np.uint8]
    ) -> dict[int, int]:
        """Fill in the unknown `numbers`. Returns where each new sensor has its first reading."""
        at = np.flatnonzero((numbers == _UNKNOWN)[batch.sensor] & (kind != UNAVAILABLE))
        first = np.full(len(numbers), len(batch))
        np.minimum.at(first, batch.sensor[at], at)
        firsts = {}
        for position in np.sort(first[first < len(batch)]).tolist():
            index, known = batch.sensor[position], len(self.sensors)
            number = numbers[index] = self._number_of(batch.sensors[index])
            if len(self.sensors) > known:
                firsts[number] = position
        return firsts

    def _number_of(self, name: Name) -> int:
        final = self._inputs.resolve(*name)
        if final is None:
            if len(self._numbers) < 2 * limits.SENSORS:
                self._numbers[name] = _LEFT_OUT
            return _LEFT_OUT
        number = self.processes.get(final[0], {}).get(final[1])
        if number is None:
            if not self._has_room(final[0]):
                return _NO_ROOM
            number = self._spare_sensors.pop() if self._spare_sensors else len(self.sensors)
            if name[0] not in self.devices:
                spare = self._spare_devices
                self.devices[name[0]] = spare.pop() if spare else len(self.devices)
            self.traits = grown(self.traits, number + 1)
            self.traits[number] = self.devices[name[0]], 0, 0, False
            self._place(number, final, {})
        self._numbers[name] = number
        return number

    def _has_room(self, process: str) -> bool:
        if len(self.sensors) >= limits.SENSORS:
            return False
        if process in self.processes:
            return len(self.processes[process]) < limits.SENSORS_PER_PROCESS
        return len(self.processes) < limits.PROCESSES

    def _place(self, number: int, name: Name, words: dict[str, int]) -> None:
        rule = self._inputs.rule_for(*name)
        self.sensors[number] = Sensor(*name, rule, words)
        self.processes.setdefault(name[0], {})[name[1]] = number
        traits = self.traits[number]
        traits["lowest"], traits["highest"] = rule.valid or (-np.inf, np.inf)

    def _remove(self, number: int) -> Sensor:
        sensor = self.sensors.pop(number)
        del self.processes[sensor.process][sensor.name]
        if not self.processes[sensor.process]:
            del self.processes[sensor.process]
        return sensor

    def _look_up_words(self, batch: Batch, entries: Entries) -> None:
        """Turn the batch's word indices in `entries` into each sensor's own."""
        if not batch.words:
            return
        worded = (batch.word >= 0) & (entries.sensor >= 0)
        self.traits["boolean"][entries.sensor[worded & (entries.kind == NUMBER)]] = True
        at = np.flatnonzero(worded & (entries.kind == WORD))
        if not at.size:
            return
        pairs = entries.sensor[at].astype(np.int64) * len(batch.words) + batch.word[at]
        distinct, first, inverse = np.unique(pairs, return_index=True, return_inverse=True)
        indices = np.empty(len(distinct))
        for pair in np.argsort(first).tolist():
            sensor, word = divmod(int(distinct[pair]), len(batch.words))
            indices[pair] = self._index_of(str(batch.words[word]), self.sensors[sensor].words)
        entries.value[at] = indices[inverse]
        # The word is lost, but the one before it no longer holds.
        lost = at[entries.value[at] < 0]
        entries.kind[lost] = UNAVAILABLE
        self._count("past the limit on words", len(lost))

    def _index_of(self, word: str, words: dict[str, int]) -> int:
        if (
            word not in words
            and len(words) < limits.WORDS_PER_SENSOR
            and self._words < limits.WORDS
        ):
            words[word] = len(words)
            self._words += 1
        return words.get(word, -1)

    def _spread_marks(self, batch: Batch, entries: Entries, firsts: dict[int, int]) -> Entries:
        """Give each mark of unavailability to the sensors that it means, of those heard by then."""
        marks = np.flatnonzero(entries.kind == UNAVAILABLE)
        names = [batch.sensors[index] for index in batch.sensor[marks].tolist()]
        whole: dict[str, list[int]] = {p: [] for p, sensor in names if sensor == WHOLE_PROCESS}
        if whole:
            for (device, _), number in self._numbers.items():
                if device in whole:
                    whole[device].append(number)
        copies: Ints = np.ones(entries.size, np.int64)
        meant = []
        for at, (device, sensor) in zip(marks.tolist(), names, strict=True):
            numbers = whole[device] if sensor == WHOLE_PROCESS else [int(entries.sensor[at])]
            heard = [number for number in numbers if number >= 0 and firsts.get(number, 0) <= at]
            copies[at] = len(heard)
            meant += heard
        entries = entries.take(np.repeat(np.arange(entries.size), copies))
        entries.sensor[entries.kind == UNAVAILABLE] = meant
        return entries

    def _admitted(self, entries: Entries) -> Entries:
        if entries.size and entries.sensor.min() < 0:
            for code, reason in _REASONS.items():
                self._count(reason, np.count_nonzero(entries.sensor == code))
            entries = entries.take(entries.sensor >= 0)
        # Beyond this a time is no date, and has no place on any grid.
        entries = self._without(~(np.abs(entries.time) < 2.5e11), entries, "with no usable time")
        if self._inputs.sensors:
            lowest, highest = (self.traits[end][entries.sensor] for end in ("lowest", "highest"))
            wild = (entries.kind == NUMBER) & ((entries.value < lowest) | (entries.value > highest))
            entries = self._without(wild, entries, "outside the valid range")
        return entries

    def _without(self, unwanted: NDArray[np.bool_], entries: Entries, reason: str) -> Entries:
        count = np.count_nonzero(unwanted)
        self._count(reason, count)
        return entries.take(~unwanted) if count else entries

    def _count(self, reason: str, readings: int | np.integer) -> None:
        if readings:
            self.dropped[reason] += int(readings)


def _kinds_and_values(batch: Batch) -> tuple[NDArray[np.uint8], Floats]:
    kind = np.where(np.isfinite(batch.number), np.uint8(NUMBER), np.uint8(UNAVAILABLE))
    if not batch.words:
        return kind, batch.number
    at = np.flatnonzero(batch.word >= 0)
    as_number = np.array([np.nan if isinstance(w, str) else w for w in batch.words], np.float64)
    value = batch.number.copy()
    value[at] = as_number[batch.word[at]]
    kind[at] = np.where(np.isnan(value[at]), WORD, NUMBER)
    return kind, value

"""The sensors that have been heard, under the names that the settings give them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from streamlearn.config.inputs import Inputs, SensorRule
from streamlearn.snapshots import Resumable, Snapshot
from streamlearn.window import limits
from streamlearn.window.entries import grown

Name = tuple[str, str]

# In place of a sensor's number.
LEFT_OUT, UNKNOWN, NO_ROOM = -1, -2, -3

_TRAITS = np.dtype([("device", "i4"), ("lowest", "f8"), ("highest", "f8"), ("boolean", "?")])


@dataclass(frozen=True)
class Sensor:
    process: str
    name: str
    rule: SensorRule
    words: dict[str, int]


class Catalogue(Resumable):
    """Numbers each sensor and each device. A device is a process as its readings name it."""

    _KEPT = ("devices", "traits", "_numbers", "_spare_sensors", "_spare_devices")

    def __init__(self, inputs: Inputs) -> None:
        self.sensors: dict[int, Sensor] = {}
        self.processes: dict[str, dict[str, int]] = {}
        self.devices: dict[str, int] = {}
        self.traits = np.zeros(0, _TRAITS)
        """By sensor number."""
        self.inputs = inputs
        self._numbers: dict[Name, int] = {}
        self._spare_sensors: list[int] = []
        self._spare_devices: list[int] = []
        self._words = 0

    def snapshot(self) -> Snapshot:
        sensors = {n: (s.process, s.name, list(s.words)) for n, s in self.sensors.items()}
        return super().snapshot() | {"sensors": sensors}

    def resume(self, saved: Snapshot) -> None:
        """Names are worked out anew. A sensor that is now left out, or merged, gets no place."""
        super().resume(saved)
        finals = {name: self.inputs.resolve(*name) for name in self._numbers}
        renamed = {self._numbers[name]: final for name, final in finals.items()}
        for number, (process, name, words) in saved["sensors"].items():
            final = renamed.get(number, (process, name))
            if final is None or final[1] in self.processes.get(final[0], ()):
                self._spare_sensors.append(number)
            else:
                self._place(number, final, {word: at for at, word in enumerate(words)})
                self._words += len(words)
        self._numbers = {
            name: number
            for name, number in self._numbers.items()
            if number in self.sensors and finals[name] == renamed[number]
        }

    def numbers(self, names: Iterable[Name]) -> NDArray[np.int32]:
        """Of sensors as their readings name them."""
        return np.fromiter(map(self._numbers.get, names, repeat(UNKNOWN)), np.int32)

    def sensors_of(self, devices: Iterable[str]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {device: [] for device in devices}
        for (device, _), number in self._numbers.items() if found else ():
            if device in found:
                found[device].append(number)
        return found

    def word_index(self, sensor: int, word: str) -> int:
        """`NO_ROOM` for a new word past the limits."""
        words = self.sensors[sensor].words
        room = len(words) < limits.WORDS_PER_SENSOR and self._words < limits.WORDS
        if room and word not in words:
            words[word] = len(words)
            self._words += 1
        return words.get(word, NO_ROOM)

    def rename(self, old: str, new: str) -> dict[str, str]:
        """Call a device by a new name. Returns the processes whose names change with it."""
        moved = {}
        if old in self.devices and new not in self.devices:
            self.devices[new] = self.devices.pop(old)
        for name in [name for name in self._numbers if name[0] == old]:
            number, final = self._numbers.pop(name), self.inputs.resolve(new, name[1])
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

    def register(self, name: Name) -> int:
        """The number for a name that was `UNKNOWN`, or `LEFT_OUT`, or `NO_ROOM`."""
        final = self.inputs.resolve(*name)
        if final is None:
            if len(self._numbers) < 2 * limits.SENSORS:
                self._numbers[name] = LEFT_OUT
            return LEFT_OUT
        number = self.processes.get(final[0], {}).get(final[1])
        if number is None:
            if not self._has_room(final[0]):
                return NO_ROOM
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
        rule = self.inputs.rule_for(*name)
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

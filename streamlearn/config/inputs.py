"""Settings that say which readings to take, and what to call them.

A pattern selects a sensor if it fits "process/sensor", or the process's name alone.
"""

from typing import Literal

from streamlearn.config.durations import Seconds
from streamlearn.config.patterns import any_of
from streamlearn.config.profiles import Profile
from streamlearn.config.section import Section
from streamlearn.readings import WHOLE_PROCESS

SensorKind = Literal["auto", "number", "category", "counter"]


class SensorRule(Section, frozen=True):
    """What is known of the sensors whose "process/sensor" name matches a pattern."""

    kind: SensorKind = "auto"
    valid: tuple[float, float] | None = None
    """Numbers outside this range are dropped."""
    timeout: Seconds | None = None
    """A value holds this long, and is missing after. By default the sensor's habits decide."""

    def __post_init__(self) -> None:
        if self.valid and not self.valid[0] <= self.valid[1]:
            raise ValueError(f"valid is {list(self.valid)}; write it as [lowest, highest]")


class Inputs(Section, frozen=True):
    include: tuple[str, ...] = ()
    """Take only these sensors. By default all are taken."""
    exclude: tuple[str, ...] = ()
    rename: dict[str, str] = {}
    """Old name to new, of a process or of one "process/sensor"."""
    group: dict[str, tuple[str, ...]] = {}
    """Processes made of the sensors of several devices, selected by their names after `rename`."""
    sensors: dict[str, SensorRule] = {}
    """Selected by their final names."""
    profiles: dict[str, Profile] = {}
    """Tried before the built-in ones. One that has a built-in's name adds to it."""
    sparkplug_rebirth: bool = False
    """Ask a Sparkplug node whose births were missed to send them again."""

    def __post_init__(self) -> None:
        for name in (*self.rename.values(), *self.group):
            if not name or name.endswith("/"):
                raise ValueError(f"{name!r} is no name; write one such as pump or pump/current")

    def resolve(self, process: str, sensor: str) -> tuple[str, str] | None:
        """The final names of a sensor, or None if it is left out."""
        wanted = not self.include or sensor == WHOLE_PROCESS
        if not (wanted or _selects(self.include, process, sensor)):
            return None
        if _selects(self.exclude, process, sensor):
            return None
        process, sensor = self._renamed(process, sensor)
        for group, members in self.group.items():
            if _selects(members, process, sensor):
                # One member's going offline says nothing of the others.
                return None if sensor == WHOLE_PROCESS else (group, f"{process}.{sensor}")
        return process, sensor

    def rule_for(self, process: str, sensor: str) -> SensorRule:
        """All the rules that select a sensor, as one. Where they differ, the later one holds."""
        merged = SensorRule()
        for pattern, rule in self.sensors.items():
            if _selects((pattern,), process, sensor):
                kind = merged.kind if rule.kind == "auto" else rule.kind
                merged = SensorRule(
                    kind, rule.valid or merged.valid, rule.timeout or merged.timeout
                )
        return merged

    def _renamed(self, process: str, sensor: str) -> tuple[str, str]:
        new_process = ""
        if new_name := self.rename.get(f"{process}/{sensor}"):
            new_process, _, sensor = new_name.rpartition("/")
        return new_process or self.rename.get(process, process), sensor


def _selects(patterns: tuple[str, ...], process: str, sensor: str) -> bool:
    fits = any_of(patterns).match
    return bool(fits(f"{process}/{sensor}") or fits(process))

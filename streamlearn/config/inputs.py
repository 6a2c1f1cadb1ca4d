"""Settings that say which readings to take, and what to call them."""

from typing import Literal

from streamlearn.config.durations import Seconds
from streamlearn.config.section import Section

SensorKind = Literal["auto", "number", "category", "counter"]


class SensorRule(Section):
    """What is known of the sensors whose "process/sensor" name matches a pattern."""

    kind: SensorKind = "auto"
    valid: tuple[float, float] | None = None
    """Numbers outside this range are dropped."""
    timeout: Seconds | None = None
    """A value holds this long, and is missing after. By default the sensor's habits decide."""


class Inputs(Section):
    sensors: dict[str, SensorRule] = {}

"""What arrives from a broker, and what is read out of it. Times are Unix seconds."""

import msgspec

Value = float | bool | str

WHOLE_PROCESS = ""


class Message(msgspec.Struct, frozen=True, gc=False, array_like=True, omit_defaults=True):
    """One MQTT message, as it arrived. The order of its fields is part of the journal's format."""

    topic: str
    payload: bytes
    received: float
    retain: bool = False
    oversized: bool = False
    """Whether its payload was too large to keep, and has been left out."""


class Reading(msgspec.Struct, frozen=True, gc=False):
    """One value from one sensor.

    A `value` of None is no measurement. It says that the sensor is unavailable from `time` on, or
    that all of the process's sensors are, if `sensor` is `WHOLE_PROCESS`.
    """

    process: str
    sensor: str
    value: Value | None
    time: float
    timed: bool = True
    """Whether `time` is the reading's own. Otherwise it is the time of arrival."""

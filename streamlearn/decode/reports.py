"""What a message says, before its processes have their final names."""

import msgspec

from streamlearn.readings import Value


class Report(msgspec.Struct, gc=False):
    """The values of one process at one time."""

    full_name: str
    short_name: str
    values: dict[str, Value | None]
    time: float | None = None
    """Its own time, if that can be trusted."""
    age_s: float = 0.0
    """How long before its arrival it was measured, if it has no time of its own."""
    repeats_s: float | None = None
    """Set if its gateway says things twice, this close together."""


class Series(msgspec.Struct, gc=False):
    """The values of one process at many times of its own."""

    full_name: str
    short_name: str
    sensors: list[str]
    values: list[Value | None]
    """Every sensor's at the first time, then every sensor's at the next."""
    times: list[float]


class Offline(msgspec.Struct, frozen=True, gc=False):
    """A process has gone offline."""

    full_name: str
    with_children: bool
    """So have those whose full names go on from this one, as a gateway's devices do."""


class Restart(msgspec.Struct, gc=False):
    """A gateway has come online, and is about to send its cached values again."""

    full_name: str
    resends_s: float


Event = Report | Series | Offline | Restart

"""What a learned model can be asked, and what it answers. States go by the labels users see."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Literal, Protocol

import msgspec

from streamlearn.graph import Changes, Edge, Graph, LiveState, State

Moment = datetime | str
"""A date-time, or text: ISO 8601, a Unix time, or how long before the latest reading ("2h")."""
Length = timedelta | float | str
"""A length of time: seconds, or text such as "10m"."""

RECENT_STEPS = 300

AlertKind = Literal["missed_response", "unfamiliar", "silent"]


class Event(msgspec.Struct, frozen=True):
    """A change in one process: to another state, or a move in a reading that drifts."""

    process: str
    time: datetime
    summary: str
    """Such as "pump went from s1 (current 0) to s2 (current 14)"."""


class Cause(msgspec.Struct, frozen=True):
    """A change that may be where another began."""

    process: str
    probability: float
    path: list[Event]
    """From this change to the one that it explains. With one event, that changed by itself."""
    delays_s: list[float]
    """Between each event of the path and the next."""
    summary: str


class Why(msgspec.Struct, frozen=True):
    process: str
    change: Event | None
    """The process's last change up to the time asked about. None if it had not changed."""
    causes: list[Cause]
    """The likeliest first."""
    summary: str


class Band(msgspec.Struct, frozen=True):
    """At each time, the median, and the range that holds nine outcomes in ten."""

    low: list[float]
    median: list[float]
    high: list[float]


class Forecast(msgspec.Struct, frozen=True):
    """Every list has one entry for each of `times`."""

    process: str
    data_until: datetime
    held: dict[str, str]
    """The state in which each of some other processes is held."""
    times: list[datetime]
    states: dict[str, list[float]]
    """Each state's probability, by label. Empty for a process that only drifts."""
    readings: dict[str, Band]
    """By sensor, for those that give numbers. A counter's is its rise in a step."""
    summary: str


class Alert(msgspec.Struct, frozen=True):
    """Sent when a fault begins, and again with `active` false when it is over."""

    kind: AlertKind
    process: str
    time: datetime
    summary: str
    active: bool = True
    source: str | None = None
    """Of a missed response: the process whose changes went unanswered."""


class Difference(msgspec.Struct, frozen=True):
    """How the graph differs from what it was at an earlier time."""

    since: datetime
    """The time asked about, or the oldest that is still kept if that is later."""
    version: int
    added: list[Edge]
    removed: list[Edge]
    changed: list[tuple[Edge, Edge]]
    """Edges whose delay has moved: as they were, and as they are."""
    summary: str


class Timeline(msgspec.Struct, frozen=True):
    """Each list is oldest first, and bounded."""

    changes: list[Changes]
    alerts: list[Alert]


class Curve(msgspec.Struct, frozen=True):
    """The mean outcome at each delay, with its 90% interval."""

    mean: list[float]
    low: list[float]
    high: list[float]


class EdgeResponse(msgspec.Struct, frozen=True):
    """What the target did around the source's changes. Delays below zero are before them."""

    source: str
    target: str
    cause: str
    """Such as "pump goes to s2 (current 14)"."""
    outcome: str
    """What the curve measures, such as "chance that valve is in s1 (mode open)"."""
    occasions: int
    """The changes that the curve is a mean over."""
    delays_s: list[float]
    curve: Curve
    usual: float
    """The outcome's mean over the whole history."""


class Spell(msgspec.Struct, frozen=True):
    """A stretch of time in one state."""

    state: str
    start: datetime
    end: datetime


class Recent(msgspec.Struct, frozen=True):
    """A process's latest readings, one a step, and its states over them."""

    process: str
    times: list[datetime]
    sensors: dict[str, list[float | str | None]]
    """None where there is no reading."""
    spells: list[Spell]
    """Empty for a process that only drifts, or that has no model yet."""
    states: list[State]


class Arrival(msgspec.Struct, frozen=True):
    process: str
    sensors: list[str]
    steps: int
    """With a reading."""


class Progress(msgspec.Struct, frozen=True):
    """What has arrived, and what the first graph still needs."""

    readings: int
    step_s: float | None
    steps_needed: int
    """By each process, before edges to and from it are sought."""
    processes: list[Arrival]
    summary: str


class Questions(Protocol):
    """Answered by a recording or by a running service, from any thread.

    A question that makes no sense raises `QuestionError`, and one that comes before there is a
    model to answer it raises `NotReadyError`.
    """

    def graph(self) -> Graph: ...

    def states(self) -> list[LiveState]:
        """The latest state of each process that has one."""

    def why(self, process: str, at: Moment | None = None) -> Why: ...

    def forecast(
        self, process: str, ahead: Length | None = None, held: Mapping[str, str] | None = None
    ) -> Forecast:
        """`ahead` is ten steps by default. `held` maps a process to a state's label or a number."""

    def changes(self, since: Moment) -> Difference: ...

    def timeline(self) -> Timeline: ...

    def response(self, source: str, target: str) -> EdgeResponse: ...

    def recent(self, process: str, steps: int = RECENT_STEPS) -> Recent: ...

    def progress(self) -> Progress: ...

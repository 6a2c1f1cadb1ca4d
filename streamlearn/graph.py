"""What is published: the influence graph, its changes and the live states."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Literal

import msgspec

if TYPE_CHECKING:
    import networkx as nx

SCHEMA = 1

Method = Literal["ddin", "cbl"]
NodeStatus = Literal["ready", "learning", "constant"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def dated(time: float) -> datetime:
    """A Unix time, as messages give it."""
    return _EPOCH + timedelta(seconds=float(time))


class State(msgspec.Struct, frozen=True):
    """One of a process's states, in its sensors' own values."""

    label: str
    meaning: str
    share: float
    """The fraction of steps spent in it."""
    values: dict[str, float | str] = {}
    """Each sensor's typical value."""


class Node(msgspec.Struct, frozen=True):
    """A process. While its status is "learning", there is too little data to look for edges."""

    id: str
    status: NodeStatus
    sensors: list[str]
    states: list[State] = []


class Edge(msgspec.Struct, frozen=True):
    """`source` influences `target` after `delay_s`; unless `directed`, it may be the other way."""

    source: str
    target: str
    directed: bool
    delay_s: float
    delay_range_s: tuple[float, float]
    strength: float
    """The share of the target's remaining uncertainty that the source removes."""
    confidence: float
    methods: list[Method]
    since: datetime | None = None
    summary: str = ""


class Driver(msgspec.Struct, frozen=True):
    """An unmeasured cause that several processes have in common."""

    processes: list[str]
    strength: float


class About(msgspec.Struct, frozen=True, kw_only=True):
    """Facts about a graph as a whole. Samples with no time have no `data_until` or `step_s`."""

    schema: int = SCHEMA
    version: int = 1
    data_until: datetime | None = None
    step_s: float | None = None
    readings: int = 0
    drivers: list[Driver] = []


class Graph(msgspec.Struct, frozen=True, kw_only=True):
    """The influence graph. Its JSON is networkx's node-link form."""

    directed: bool = True
    multigraph: bool = False
    about: About = msgspec.field(name="graph")
    nodes: list[Node]
    edges: list[Edge]

    def to_json(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def from_json(cls, text: bytes | str) -> Graph:
        return msgspec.json.decode(text, type=cls)

    def to_networkx(self) -> nx.DiGraph[str]:
        import networkx as nx  # Slow to import, and `watch` does without it.

        return nx.DiGraph(nx.node_link_graph(msgspec.json.decode(self.to_json()), edges="edges"))


class Changes(msgspec.Struct, frozen=True):
    """How graph `version` differs from the one before."""

    version: int
    data_until: datetime | None
    added: list[Edge]
    removed: list[Edge]
    changed: list[Edge]
    """Edges whose delay is not what it was, as they are now."""


class LiveState(msgspec.Struct, frozen=True):
    """The state that a process is in, given its readings up to `time`."""

    process: str
    state: str
    probability: float
    meaning: str
    time: datetime

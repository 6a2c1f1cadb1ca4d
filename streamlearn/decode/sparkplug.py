"""Sparkplug B sessions, on `spBv1.0/<group>/<kind>/<node>[/<device>]`.

A birth gives the names, aliases and types that later data leaves out. They hold until the death.
"""

from typing import Any

import msgspec

from streamlearn.decode import limits
from streamlearn.decode.reports import Event, Offline, Report
from streamlearn.decode.skips import Reason, SkipError, Skips
from streamlearn.decode.sparkplug_schema import parse_payload, payload_class
from streamlearn.decode.sparkplug_values import BOOLEAN, metric_values
from streamlearn.decode.times import trusted_time
from streamlearn.errors import MissingExtraError
from streamlearn.readings import Message, Value

NAMESPACE = "spBv1.0/"
_KINDS = {"NBIRTH": 4, "NDATA": 4, "NDEATH": 4, "DBIRTH": 5, "DDATA": 5, "DDEATH": 5}
"""The number of levels in each one's topic."""
_HOUSEKEEPING = ("Node Control/", "Device Control/", "Node Info/", "Device Info/", "Properties/")
_ASK_EVERY_S = 60
_MOST_REQUESTS = 1_000


class Birth(msgspec.Struct):
    names: dict[str, str] = {}
    """By alias. That of a template's member starts with the template's name."""
    types: dict[str, int] = {}

    @property
    def size(self) -> int:
        return 1 + max(len(self.names), len(self.types))


class Node(msgspec.Struct):
    births: dict[str, Birth] = {}
    """By device. The node's own is under the empty name."""
    session: int | None = None
    seq: int | None = None
    asked: float | None = None


class Nodes(msgspec.Struct):
    by_name: dict[str, Node] = {}
    """From the longest silent to the last heard."""
    metrics: int = 0
    """The size of all their births."""

    def enter(self, name: str) -> Node:
        node = self.by_name[name] = self.by_name.pop(name, Node())
        return node

    def set_birth(self, node: Node, device: str, birth: Birth | None) -> None:
        if old := node.births.pop(device, None):
            self.metrics -= old.size
        if birth:
            node.births[device] = birth
            self.metrics += birth.size

    def forget(self, name: str) -> None:
        if node := self.by_name.pop(name, None):
            self.metrics -= sum(birth.size for birth in node.births.values())

    def trim(self) -> None:
        while len(self.by_name) > limits.REMEMBERED or self.metrics > limits.SPARKPLUG_METRICS:
            self.forget(next(iter(self.by_name)))


class Sparkplug:
    def __init__(self, nodes: Nodes, skips: Skips, *, ask_rebirth: bool) -> None:
        self.requests: list[tuple[str, bytes]] = []
        self._nodes = nodes
        self._skips = skips
        self._ask_rebirth = ask_rebirth

    def read(self, message: Message) -> list[Event]:
        levels = message.topic.split("/")
        kind = levels[2] if len(levels) > 2 else ""
        if _KINDS.get(kind) != len(levels):
            raise SkipError(Reason.COMMAND if kind in ("NCMD", "DCMD") else Reason.HOUSEKEEPING)
        if payload_class() is None:
            self._skips.add(Reason.NO_EXTRA, str(MissingExtraError("Sparkplug B", "sparkplug")))
            return []
        payload = parse_payload(message.payload)
        if len(payload.metrics) > limits.FIELDS:
            raise SkipError(Reason.TOO_MANY)
        try:
            return self._follow(kind, f"{levels[1]}/{levels[3]}", "".join(levels[4:]), payload)
        finally:
            self._nodes.trim()

    def _follow(self, kind: str, node_name: str, device: str, payload: Any) -> list[Event]:
        process = f"{node_name}/{device}" if device else node_name
        if kind == "NDEATH":
            return self._node_death(node_name, payload)
        if kind == "NBIRTH":
            self._nodes.forget(node_name)
            self._nodes.enter(node_name).session = _session(payload)
        node = self._nodes.enter(node_name)
        self._check_sequence(node, payload)
        if kind == "DDEATH":
            self._nodes.set_birth(node, device, None)
            self._skips.add(Reason.AVAILABILITY)
            return [Offline(NAMESPACE + process, with_children=False)]

        is_birth = kind.endswith("BIRTH")
        birth = Birth() if is_birth else node.births.get(device) or Birth()
        walk = _MetricWalk(process, birth, self._skips, learning=is_birth)
        walk.visit(payload.metrics, "", payload.timestamp, 0)
        if is_birth:
            self._nodes.set_birth(node, device, birth)
        elif walk.met_strangers or device not in node.births:
            self._request_rebirth(node_name, node)
        return walk.reports

    def _node_death(self, node_name: str, payload: Any) -> list[Event]:
        self._skips.add(Reason.AVAILABILITY)
        node, session = self._nodes.by_name.get(node_name), _session(payload)
        if node and None not in (node.session, session) and node.session != session:
            return []  # The last will of an earlier connection.
        self._nodes.forget(node_name)
        return [Offline(NAMESPACE + node_name, with_children=True)]

    def _check_sequence(self, node: Node, payload: Any) -> None:
        if payload.HasField("seq"):
            if node.seq is not None and (payload.seq - node.seq) % 256 > 1:
                self._skips.add(Reason.LOST)
            node.seq = payload.seq

    def _request_rebirth(self, node_name: str, node: Node) -> None:
        now = self._skips.message.received
        is_due = node.asked is None or now >= node.asked + _ASK_EVERY_S
        if self._ask_rebirth and is_due and len(self.requests) < _MOST_REQUESTS:
            node.asked = now
            request = payload_class()(timestamp=int(now * 1000))
            request.metrics.add(name=b"Node Control/Rebirth", datatype=BOOLEAN, boolean_value=True)
            topic = NAMESPACE + node_name.replace("/", "/NCMD/")
            self.requests.append((topic, request.SerializeToString()))


class _MetricWalk:
    """One pass over a payload's metrics, and the members of its templates."""

    def __init__(self, process: str, birth: Birth, skips: Skips, *, learning: bool) -> None:
        self.reports: list[Event] = []
        self.met_strangers = False
        self._timestamp = -1
        self._values: dict[str, Value | None] = {}
        """Those of the last report, which has that timestamp."""
        self._process = process
        self._birth = birth
        self._skips = skips
        self._learning = learning
        self._room = limits.FIELDS

    def visit(self, metrics: Any, prefix: str, timestamp: int, depth: int) -> None:
        for metric in metrics:
            self._room -= 1
            if self._room < 0:
                raise SkipError(Reason.TOO_MANY)
            try:
                self._visit_one(metric, prefix, metric.timestamp or timestamp, depth)
            except SkipError as skip:
                self.met_strangers |= skip.reason is Reason.NO_BIRTH
                self._skips.add(skip.reason)

    def _visit_one(self, metric: Any, prefix: str, timestamp: int, depth: int) -> None:
        name = self._name(metric, prefix)
        if name == "bdSeq" or name.startswith(_HOUSEKEEPING):
            return
        if (field := metric.WhichOneof("value")) != "template_value":
            values = metric_values(
                metric, field, name, metric.datatype or self._birth.types.get(name, 0)
            )
            if len(values) > 1:
                self._room -= len(values) - 1
            if timestamp == self._timestamp and self._values.keys().isdisjoint(values):
                self._values |= values
            else:
                self._timestamp, self._values = timestamp, values
                time = trusted_time(timestamp, self._skips.message.received)
                self.reports.append(Report(NAMESPACE + self._process, self._process, values, time))
        elif depth >= limits.NESTING:
            raise SkipError(Reason.TOO_DEEP)
        elif not metric.template_value.is_definition:
            self.visit(metric.template_value.metrics, f"{name}/", timestamp, depth + 1)

    def _name(self, metric: Any, prefix: str) -> str:
        alias = f"{prefix}{metric.alias}" if metric.HasField("alias") else ""
        if not metric.name:
            if alias not in self._birth.names:
                raise SkipError(Reason.NO_BIRTH)
            return self._birth.names[alias]
        name: str = prefix + metric.name.decode(errors="replace")
        if len(name) > limits.NAME_LENGTH:
            raise SkipError(Reason.TOO_LONG)
        if self._learning:
            self._birth.types[name] = metric.datatype
            if alias:
                self._birth.names[alias] = name
        return name


def _session(payload: Any) -> int | None:
    numbers = (m.long_value or m.int_value for m in payload.metrics if m.name == b"bdSeq")
    return next(numbers, None)

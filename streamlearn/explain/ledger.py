"""The bounded record of the graph's versions and of alerts. It is one value, to be saved whole."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from streamlearn.answers import Alert, AlertKind, Difference, Timeline
from streamlearn.explain.asking import written
from streamlearn.graph import Changes, Edge, Graph

MOST_VERSIONS, MOST_EDGES, MOST_ALERTS = 1_000, 5_000, 1_000

_OVER = {
    "missed_response": "{process} is no longer missing its responses to {source}.",
    "unfamiliar": "What {process} does is no longer unfamiliar.",
    "silent": "{process} is no longer silent.",
}
_LAPSED = _OVER | {"missed_response": "{process} is no longer expected to respond to {source}."}


class Fault(NamedTuple):
    alert: Alert
    ended: datetime | None


class Review(NamedTuple):
    """All the faults of some kinds in the history, which reaches `until`."""

    faults: list[Fault]
    kinds: tuple[AlertKind, ...]
    until: datetime


class Ledger(msgspec.Struct, frozen=True):
    """Only versions whose edges differ are kept. The oldest are folded into `base`."""

    base: list[Edge] = []
    base_time: datetime | None = None
    changes: list[Changes] = []
    alerts: list[Alert] = []
    active: list[Alert] = []

    def timeline(self) -> Timeline:
        return Timeline(self.changes, self.alerts)

    def with_graph(self, graph: Graph) -> "Ledger":
        """The same ledger, if no edge has changed."""
        about = graph.about
        added, removed, moved = compared(_applied(self.base, self.changes), graph.edges)
        base, base_time, changes = self.base, self.base_time or about.data_until, [*self.changes]
        if added or removed or moved:
            changed = [now for _, now in moved]
            changes.append(Changes(about.version, about.data_until, added, removed, changed))
        elif self.base_time:
            return self
        while len(changes) > MOST_VERSIONS or sum(map(_size, changes[1:])) > MOST_EDGES:
            oldest = changes.pop(0)
            base, base_time = _applied(base, [oldest]), oldest.data_until
        return replace(self, base=base, base_time=base_time, changes=changes)

    def difference(self, since: datetime, graph: Graph) -> Difference:
        """From the graph as it stood at `since`, or from the first that is kept."""
        since = max(since, self.base_time or since)
        earlier = (c for c in self.changes if c.data_until and c.data_until <= since)
        return difference(_applied(self.base, earlier), graph, since)

    def with_faults(
        self, faults: Iterable[Fault], kinds: Collection[AlertKind], since: datetime, now: datetime
    ) -> tuple["Ledger", list[Alert]]:
        """And the alerts to send. `faults` are all those of some `kinds`, looked for afresh.

        Each new model looks over the same past, so one that was over by the last look, at `since`,
        is no news. Nor is one that began before its like was last said to be over.
        """
        active = {_key(alert): alert for alert in self.active}
        told = {_key(alert): alert.time for alert in self.alerts}
        ends: dict[object, datetime | None] = {}
        news = []
        for alert, ended in sorted(faults, key=lambda fault: fault.alert.time):
            key = _key(alert)
            ends[key] = ended
            if (
                key in active
                or (ended and ended <= since)
                or (key in told and told[key] >= alert.time)
            ):
                continue
            news.append(active.setdefault(key, alert))
            if ended:
                news.append(over(active.pop(key), ended))
        for key, alert in list(active.items()):
            if alert.kind in kinds and (ended := ends.get(key, now)):
                news.append(over(active.pop(key), ended, _OVER if key in ends else _LAPSED))
        if not news:
            return self, []
        alerts = sorted([*self.alerts, *news], key=lambda alert: alert.time)[-MOST_ALERTS:]
        return replace(self, alerts=alerts, active=list(active.values())), news


def over(alert: Alert, time: datetime, wording: dict[str, str] = _OVER) -> Alert:
    summary = wording[alert.kind].format(process=alert.process, source=alert.source)
    return replace(alert, active=False, time=max(time, alert.time), summary=summary)


def difference(
    before: list[Edge],
    graph: Graph,
    since: datetime,
    differ: Callable[[Edge, Edge], bool] = lambda _, __: True,
) -> Difference:
    """`differ` says whether a change of delay counts."""
    added, removed, moved = compared(before, graph.edges)
    moved = [pair for pair in moved if differ(*pair)]
    counts = {"added": len(added), "removed": len(removed), "changed in delay": len(moved)}
    parts = [f"{n:,} edge{'s' * (n > 1)} {what}" for what, n in counts.items() if n]
    summary = f"Since {written(since)}: {', '.join(parts) or 'no change'}."
    return Difference(since, graph.about.version, added, removed, moved, summary)


def compared(
    before: list[Edge], after: list[Edge]
) -> tuple[list[Edge], list[Edge], list[tuple[Edge, Edge]]]:
    """The edges added, those removed, and those whose delay has moved."""
    old, new = ({_ends(edge): edge for edge in edges} for edges in (before, after))
    return (
        [edge for ends, edge in new.items() if ends not in old],
        [edge for ends, edge in old.items() if ends not in new],
        [(old[ends], e) for ends, e in new.items() if old.get(ends, e).delay_s != e.delay_s],
    )


def _applied(base: list[Edge], changes: Iterable[Changes]) -> list[Edge]:
    edges = {_ends(edge): edge for edge in base}
    for change in changes:
        for edge in change.removed:
            del edges[_ends(edge)]
        edges |= {_ends(edge): edge for edge in (*change.added, *change.changed)}
    return list(edges.values())


def _ends(edge: Edge) -> Collection[str]:
    return (edge.source, edge.target) if edge.directed else frozenset((edge.source, edge.target))


def _size(changes: Changes) -> int:
    return len(changes.added) + len(changes.removed) + len(changes.changed)


def _key(alert: Alert) -> object:
    return alert.kind, alert.process, alert.source

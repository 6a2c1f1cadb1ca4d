"""Turns each job's graph into the published one: damped, with `version` and `since`."""

from collections.abc import Mapping

from msgspec import convert, to_builtins
from msgspec.structs import replace

from streamlearn.config.durations import Span
from streamlearn.graph import About, Changes, Edge, Graph, State
from streamlearn.pipeline.damping import Damper, outline
from streamlearn.snapshots import Snapshot


class Publisher:
    """Given the length of the `history`, damping goes by how much is new as well as by jobs."""

    def __init__(self, history: Span | None = None) -> None:
        self.settled = True
        """False while the published edges are not the last job's."""
        self._history = history
        self.published: Graph | None = None
        self._damper = Damper()

    def snapshot(self) -> Snapshot:
        return {
            "published": to_builtins(self.published),
            "settled": self.settled,
            "disputes": self._damper.snapshot(),
        }

    def resume(self, saved: Snapshot) -> None:
        self.published, self.settled = convert(saved["published"], Graph), saved["settled"]
        self._damper.resume(saved["disputes"])

    def update(
        self, graph: Graph, states: Mapping[str, list[State]]
    ) -> tuple[Graph, Changes | None]:
        """The graph to publish, and how its edges differ from the last one's, if they do."""
        last, about = self.published, graph.about
        if last and _is_sequel(graph, last):
            edges = self._damper.edges(last, graph, self._new_share(about, last.about))
        else:
            edges, self._damper = graph.edges, Damper()
        self.settled = outline(edges) == outline(graph.edges)

        before = {_ends(edge): edge for edge in last.edges} if last else {}
        after = {}
        for edge in sorted((_facing(edge, before) for edge in edges), key=_ends):
            old = before.get(_ends(edge))
            after[_ends(edge)] = replace(edge, since=old.since if old else about.data_until)
        version = last.about.version + 1 if last else 1
        self.published = replace(
            graph,
            about=replace(about, version=version),
            nodes=[replace(n, states=states.get(n.id) or n.states) for n in graph.nodes],
            edges=list(after.values()),
        )
        added = [edge for ends, edge in after.items() if ends not in before]
        removed = [edge for ends, edge in before.items() if ends not in after]
        changed = [e for ends, e in after.items() if outline([before.get(ends, e)]) != outline([e])]
        changes = Changes(version, about.data_until, added, removed, changed)
        return self.published, changes if added or removed or changed else None

    def _new_share(self, now: About, then: About) -> float:
        """Of the history, whether that is still growing or already full."""
        if not (self._history and now.step_s and now.data_until and then.data_until):
            return 1.0
        steps = (now.data_until - then.data_until).total_seconds() / now.step_s
        grown = abs(now.readings - then.readings) / max(now.readings, 1)
        return max(grown, steps / self._history.steps(now.step_s))


def _is_sequel(graph: Graph, last: Graph) -> bool:
    """Whether `graph` comes from more of the same stream. In a quiet one, waiting is no use."""
    now, then = graph.about, last.about
    quiet = (now.data_until, now.readings) == (then.data_until, then.readings)
    return now.step_s == then.step_s and not quiet


def _ends(edge: Edge) -> tuple[str, str]:
    return edge.source, edge.target


def _facing(edge: Edge, before: Mapping[tuple[str, str], Edge]) -> Edge:
    """A link with no direction keeps the way round that it was published."""
    turned = before.get((edge.target, edge.source))
    if turned and not (turned.directed or edge.directed):
        return replace(edge, source=edge.target, target=edge.source)
    return edge

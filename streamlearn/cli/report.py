"""A graph and its changes, as people read them."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from streamlearn.cli.terminal import plain, table
from streamlearn.config.durations import spoken
from streamlearn.graph import Changes, Edge, Graph

_NODE_NOTES = {"learning": "Too little data so far", "constant": "Never changed"}


def graph_report(graph: Graph) -> RenderableType:
    edges = _edge_table(graph) if graph.edges else Text("No influence found.")
    return Group(Text(headline(graph), "bold"), "", edges, *_notes(graph))


def headline(graph: Graph) -> str:
    about = graph.about
    edges = "1 edge" if len(graph.edges) == 1 else f"{len(graph.edges):,} edges"
    processes = "1 process" if len(graph.nodes) == 1 else f"{len(graph.nodes):,} processes"
    parts = [f"{edges} among {processes}"]
    parts.append(f"from {about.readings:,} readings")
    if about.step_s:
        parts.append(f"in steps of {spoken(about.step_s)}")
    if about.data_until:
        parts.append(f"up to {about.data_until:%Y-%m-%d %H:%M:%S %Z}")
    return ", ".join(parts)


def change_lines(changes: Changes) -> Iterator[Text]:
    kinds = ("+", "green", changes.added), ("-", "red", changes.removed)
    for sign, colour, edges in (*kinds, ("~", "yellow", changes.changed)):
        for edge in edges:
            yield Text(f"{sign} {edge_name(edge)}, {delay(edge.delay_s)}", colour)


def edge_name(edge: Edge) -> str:
    return f"{plain(edge.source)} {'->' if edge.directed else '--'} {plain(edge.target)}"


def delay(delay_s: float) -> str:
    return spoken(delay_s) if delay_s else "same step"


def _edge_table(graph: Graph) -> Table:
    timed = graph.about.step_s is not None
    figures = ("Delay", "Strength", "Confidence") if timed else ("Strength", "Confidence")
    summarised = any(edge.summary for edge in graph.edges)
    rows = table("Edge", *figures, *["What happens"] * summarised, numeric=figures)
    for edge in sorted(graph.edges, key=lambda edge: -edge.strength):
        rows.add_row(
            edge_name(edge),
            *[delay(edge.delay_s)] * timed,
            f"{edge.strength:.2f}",
            f"{edge.confidence:.0%}",
            *[plain(edge.summary)] * summarised,
        )
    return rows


def _notes(graph: Graph) -> Iterator[str]:
    linked = {name for edge in graph.edges for name in (edge.source, edge.target)}
    notes = [
        (title, [node.id for node in graph.nodes if node.status == status])
        for status, title in _NODE_NOTES.items()
    ]
    alone = [node.id for node in graph.nodes if node.status == "ready" and node.id not in linked]
    notes.append(("No edge", alone if graph.edges else []))
    notes += [("Moved by one unmeasured driver", d.processes) for d in graph.about.drivers]
    lines = [f"{title}: {plain(', '.join(names))}" for title, names in notes if names]
    if not all(edge.directed for edge in graph.edges):
        lines.append("-- marks a link whose direction the data cannot tell.")
    if lines:
        yield from ("", *lines)

"""Writes a graph in the format that the file's suffix names."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from streamlearn.answers import Questions
from streamlearn.config.durations import spoken
from streamlearn.errors import InputError, require_extra
from streamlearn.files.opening import replacing
from streamlearn.graph import Graph
from streamlearn.values import printable

_REPORT = ".html"


def is_report(path: Path) -> bool:
    return path.suffix.lower() == _REPORT


def check_graph_path(path: Path) -> None:
    """Refuses a path that `write_graph` would, so that it can be done before the long work."""
    writer = _WRITERS.get(path.suffix.lower())
    if writer is None and not is_report(path):
        suffixes = ", ".join([*_WRITERS, _REPORT])
        raise InputError(f"Cannot write a graph to {path}. End it in one of {suffixes}.")
    if writer is _write_picture:
        require_extra("plot", "matplotlib", "A picture of the graph")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Choose another name.")


def write_graph(graph: Graph, path: Path, questions: Questions | None = None) -> None:
    """A report also holds the answers to `questions`."""
    check_graph_path(path)
    with replacing(path) as draft:
        if is_report(path):
            from streamlearn.web.report import render_report  # It brings the HTTP server along.

            draft.write_text(render_report(path.stem, graph, questions), encoding="utf-8")
        else:
            _WRITERS[path.suffix.lower()](graph, draft)


def _write_json(graph: Graph, path: Path) -> None:
    path.write_bytes(msgspec.json.format(graph.to_json(), indent=2) + b"\n")


def _write_graphml(graph: Graph, path: Path) -> None:
    import networkx as nx  # Slow to import.

    network = nx.relabel_nodes(graph.to_networkx(), printable)
    nodes = (attributes for _, attributes in network.nodes(data=True))
    edges = (attributes for _, _, attributes in network.edges(data=True))
    for attributes in network.graph, *nodes, *edges:
        # GraphML has neither lists nor null, and XML has no control characters.
        for name, value in list(attributes.items()):
            if value is None:
                del attributes[name]
            elif isinstance(value, list):
                attributes[name] = printable(msgspec.json.encode(value).decode())
            elif isinstance(value, str):
                attributes[name] = printable(value)
    nx.write_graphml_xml(network, path, infer_numeric_types=True)


def _write_dot(graph: Graph, path: Path) -> None:
    lines = ["digraph streamlearn {", "  rankdir=LR;", "  node [shape=box, style=rounded];"]
    lines += [f"  {_quoted(node.id)} [label={_label(node.id)}];" for node in graph.nodes]
    for edge in graph.edges:
        style = "" if edge.directed else ", dir=none, style=dashed"
        delay = spoken(edge.delay_s) if edge.delay_s else ""
        lines.append(
            f"  {_quoted(edge.source)} -> {_quoted(edge.target)} "
            f"[label={_label(delay)}, penwidth={1 + 3 * edge.strength:.2f}{style}];"
        )
    path.write_text("\n".join([*lines, "}", ""]), encoding="utf-8")


def _quoted(text: str) -> str:
    return '"' + printable(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _label(text: str) -> str:
    return _quoted(text.replace("&", "&amp;"))  # Graphviz expands entities in labels.


def _write_picture(graph: Graph, path: Path) -> None:
    from streamlearn.files.picture import draw  # matplotlib is optional.

    draw(graph, path)


_WRITERS: dict[str, Callable[[Graph, Path], None]] = {
    ".json": _write_json,
    ".graphml": _write_graphml,
    ".dot": _write_dot,
    ".gv": _write_dot,
    ".png": _write_picture,
    ".svg": _write_picture,
    ".pdf": _write_picture,
}

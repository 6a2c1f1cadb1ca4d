"""Draws a graph with matplotlib. All lengths are in inches, and y runs down the page."""

import math
import re
import textwrap
import warnings
from collections import defaultdict
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, Polygon
from matplotlib.textpath import TextToPath
from numpy.typing import NDArray

from streamlearn.config.durations import spoken
from streamlearn.files.placement import Place, Placement, place
from streamlearn.graph import Edge, Graph, Node
from streamlearn.values import printable

_INK, _FAINT, _FILL, _LINE, _FEEDBACK = "#16283a", "#6b7785", "#e6eff8", "#3d6a96", "#c2571a"
_NAME_PT, _NOTE_PT = 10, 8
_GAP, _MARGIN, _TIP = 1.15, 0.35, 0.11
_MOST_PIXELS = 8_000
_STYLE = {"text.parse_math": False, "svg.fonttype": "none", "pdf.fonttype": 42}

Curve = NDArray[np.float64]
"""Points along an edge, shape (points, 2)."""


class _Box(NamedTuple):
    left: float
    right: float
    y: float


def draw(graph: Graph, path: Path) -> None:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # A name in a script that the font lacks is no reason to fill the terminal with warnings.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = _figure(graph)
        figure.savefig(path, dpi=min(150, _MOST_PIXELS / max(figure.get_size_inches())))


def _figure(graph: Graph) -> Figure:
    labels = {node.id: _wrapped(node.id) for node in graph.nodes}
    height = 0.2 + 0.17 * max((label.count("\n") + 1 for label in labels.values()), default=1)
    placement = place(graph.edges)
    boxes = _boxes(placement, labels, pitch=height + 0.3)
    width = max([6.5, *(box.right for box in boxes.values())])
    boxes |= _unlinked_boxes(
        {n: text for n, text in labels.items() if n not in boxes}, boxes, width, height
    )
    bottom = max((box.y for box in boxes.values()), default=0) + height / 2 + 0.35
    notes = [line for note in _notes(graph) for line in textwrap.wrap(note, int(width * 16))]
    top, end = -height / 2 - 0.55 - _MARGIN, bottom + 0.16 * len(notes) + _MARGIN

    figure = Figure((width + 2 * _MARGIN, end - top))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-_MARGIN, width + _MARGIN), ylim=(end, top))
    axes.set_axis_off()
    axes.text(0, top + _MARGIN, _title(graph), size=12, weight="bold", color=_INK, va="top")
    axes.text(0, bottom, "\n".join(notes), size=_NOTE_PT, color=_FAINT, va="top", linespacing=1.4)
    _draw_edges(axes, graph.edges, placement, _curves(placement, boxes, height))
    for node in graph.nodes:
        _draw_node(axes, node, labels[node.id], boxes[node.id], height)
    return figure


def _wrapped(name: str) -> str:
    """At most three lines. A name too long for them keeps both its ends."""
    text = printable(name)
    text = text if len(text) <= 60 else f"{text[:29]}…{text[-29:]}"
    lines = [""]
    for word in re.findall(r"[^ /._-]{0,23}[ /._-]|.{1,24}", text):
        if len(lines[-1] + word) > 24 and len(lines) < 3:
            lines.append("")
        lines[-1] += word
    return "\n".join(lines)


def _text_width(text: str, size_pt: float) -> float:
    measure, font = TextToPath().get_text_width_height_descent, FontProperties(size=size_pt)
    return max(measure(line, font, ismath=False)[0] for line in text.split("\n")) / 72


def _box_width(label: str) -> float:
    return max(0.7, _text_width(label, _NAME_PT) + 0.3)


def _boxes(placement: Placement, labels: dict[str, str], pitch: float) -> dict[Place, _Box]:
    widths: dict[int, float] = defaultdict(float)
    for name in labels.keys() & placement.column.keys():
        column = placement.column[name]
        widths[column] = max(widths[column], _box_width(labels[name]))
    lefts = [0, *accumulate(widths[c] + _GAP for c in range(max(widths, default=0)))]
    return {
        spot: _Box(lefts[column], lefts[column] + widths[column], placement.row[spot] * pitch)
        for spot, column in placement.column.items()
    }


def _unlinked_boxes(
    labels: dict[str, str], linked: dict[Place, _Box], width: float, height: float
) -> dict[Place, _Box]:
    """In rows below the rest."""
    boxes: dict[Place, _Box] = {}
    x, y = 0.0, max((box.y + height + 0.5 for box in linked.values()), default=0)
    for name, label in labels.items():
        if x and x + _box_width(label) > width:
            x, y = 0, y + height + 0.15
        boxes[name] = _Box(x, x + _box_width(label), y)
        x = boxes[name].right + 0.15
    return boxes


def _curves(placement: Placement, boxes: dict[Place, _Box], height: float) -> dict[int, Curve]:
    """From left to right. Edges fan out along a box's side, so a feedback pair is two lines."""
    sides = defaultdict(list)
    for index, route in placement.routes.items():
        sides[route[0], "right"].append((boxes[route[1]].y, index))
        sides[route[-1], "left"].append((boxes[route[-2]].y, index))
    ports = {}
    for (spot, _), ends in sides.items():
        apart = min(0.2, (height - 0.14) / max(1, len(ends) - 1))
        for order, (_, index) in enumerate(sorted(ends)):
            ports[spot, index] = boxes[spot].y + apart * (order - (len(ends) - 1) / 2)
    along = np.linspace(0, 1, 21)
    eased = along**2 * (3 - 2 * along)
    curves = {}
    for index, route in placement.routes.items():
        parts = []
        for left, right in pairwise(route):
            start, end = (ports.get((spot, index), boxes[spot].y) for spot in (left, right))
            x = np.linspace(boxes[left].right + _TIP, boxes[right].left - _TIP, len(along))
            parts.append(np.column_stack([x, start + (end - start) * eased]))
        curves[index] = np.concatenate(parts)
    return curves


def _draw_edges(
    axes: Axes, edges: list[Edge], placement: Placement, curves: dict[int, Curve]
) -> None:
    pairs = {(edge.source, edge.target) for edge in edges}
    taken: list[Curve] = []
    for index, edge in enumerate(edges):
        heading = 1 if placement.routes[index][0] == edge.source else -1
        curve, reach = curves[index][::heading], np.array([heading * _TIP, 0])
        colour = _FEEDBACK if (edge.target, edge.source) in pairs else _LINE
        line = [curve[0] - reach, *curve, curve[-1] + reach * (0.2 if edge.directed else 1)]
        weight = 0.9 + 2.6 * math.sqrt(min(max(edge.strength, 0), 1))
        dashes = "-" if edge.directed else (0, (2.5, 1.8))
        axes.plot(*np.transpose(line), color=colour, lw=weight, ls=dashes, solid_capstyle="butt")
        if edge.directed:
            wing = np.array([0, 0.035 + weight / 130])
            corners = [curve[-1] + reach, curve[-1] + wing, curve[-1] - wing]
            axes.add_patch(Polygon(np.array(corners), color=colour, lw=0, zorder=2))
        if edge.delay_s:
            others = np.concatenate([c for i, c in curves.items() if i != index] or [curve + 9])
            taken.append(_clearest_spot(curve, others, taken))
            backing = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none"}
            x, y = taken[-1]
            _centred(axes, x, y, spoken(edge.delay_s), size=_NOTE_PT, color=colour, bbox=backing)


def _clearest_spot(curve: Curve, other_edges: Curve, labels: list[Curve]) -> Curve:
    """The point for an edge's label: clear of other labels first, and of other edges if it can."""
    step = np.arange(len(curve)) % 21
    spots = curve[np.abs(step - 10) <= 6]

    def clearance(points: Curve) -> NDArray[np.float64]:
        apart = np.abs(spots[:, None] - points) / (0.5, 0.17)  # A label's width and height.
        nearest: NDArray[np.float64] = apart.max(axis=2).min(axis=1, initial=1)
        return nearest

    off_centre = np.abs(step - 10)[np.abs(step - 10) <= 6]
    score = 3 * clearance(np.reshape(labels, (-1, 2))) + clearance(other_edges) - off_centre / 50
    spot: Curve = spots[score.argmax()]
    return spot


def _draw_node(axes: Axes, node: Node, label: str, box: _Box, height: float) -> None:
    ready = node.status == "ready"
    corner, width = (box.left, box.y - height / 2), box.right - box.left
    colours = {"fc": _FILL if ready else "white", "ec": _LINE if ready else _FAINT}
    shape = FancyBboxPatch(corner, width, height, "round,pad=0,rounding_size=0.07", zorder=3)
    shape.set(**colours, ls="-" if ready else ":")
    axes.add_patch(shape)
    ink = _INK if ready else _FAINT
    _centred(axes, box.left + width / 2, box.y, label, size=_NAME_PT, color=ink, zorder=4)


def _centred(axes: Axes, x: float, y: float, text: str, **looks: Any) -> None:
    axes.text(x, y, text, ha="center", va="center", **looks)


def _title(graph: Graph) -> str:
    nodes, edges = len(graph.nodes), len(graph.edges)
    title = f"{nodes} process{'es' * (nodes != 1)}, {edges} edge{'s' * (edges != 1)}"
    return f"{title}, in steps of {spoken(graph.about.step_s)}" if graph.about.step_s else title


def _notes(graph: Graph) -> list[str]:
    """A key to what the picture holds, and no more."""
    pairs = {(edge.source, edge.target) for edge in graph.edges}
    key = {
        "Thicker is stronger.": bool(graph.edges),
        "Labels are delays.": any(edge.delay_s for edge in graph.edges),
        "Dashed: the data cannot tell the direction.": any(not e.directed for e in graph.edges),
        "Orange: feedback.": any(pair[::-1] in pairs for pair in pairs),
        "Dotted: constant, or too little data.": any(n.status != "ready" for n in graph.nodes),
    }
    drivers = (printable(", ".join(driver.processes)) for driver in graph.about.drivers)
    return [
        "  ".join(note for note, applies in key.items() if applies),
        *(f"An unmeasured cause drives {processes}." for processes in drivers),
    ]

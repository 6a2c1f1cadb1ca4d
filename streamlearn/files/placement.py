"""Where a picture's nodes go: in columns, causes to the left of their effects.

This is Sugiyama's scheme. Links that close a cycle are turned round, a link that spans columns
gets a waypoint in each, and the columns are reordered so that few links cross.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression

from streamlearn.graph import Edge

Place = str | tuple[int, int]
"""A process, or the waypoint of an edge in a column."""

_SWEEPS = 12
_WAYPOINT_ROWS = 0.4


@dataclass(frozen=True)
class Placement:
    column: dict[Place, int]
    row: dict[Place, float]
    """From 0 at the top. Processes in a column are at least 1 apart."""
    routes: dict[int, list[Place]]
    """For each edge, by its index, the places that it passes from left to right."""


def place(edges: Sequence[Edge]) -> Placement:
    """Of the processes that have edges. Groups with no edge between them lie one below another."""
    links = nx.Graph([(edge.source, edge.target) for edge in edges])
    whole, top = Placement({}, {}, {}), 0.0
    for group in sorted(nx.connected_components(links), key=lambda g: (-len(g), min(g))):
        own = {index: edge for index, edge in enumerate(edges) if edge.source in group}
        column = _columns(list(own.values()))
        routes = {index: _route(index, edge, column) for index, edge in own.items()}
        for route in routes.values():
            column |= {spot: column[route[0]] + step for step, spot in enumerate(route)}
        row = _rows(column, list(routes.values()))
        whole.column.update(column)
        whole.routes.update(routes)
        whole.row.update({spot: top + row[spot] - min(row.values()) for spot in row})
        top = max(whole.row.values()) + 1.2
    return whole


def _columns(edges: list[Edge]) -> dict[Place, int]:
    flow: nx.DiGraph[Place] = nx.DiGraph()
    flow.add_nodes_from(sorted({name for edge in edges for name in (edge.source, edge.target)}))
    for edge in sorted(edges, key=lambda edge: (not edge.directed, -edge.strength)):
        backwards = nx.has_path(flow, edge.target, edge.source)
        flow.add_edge(*((edge.target, edge.source) if backwards else (edge.source, edge.target)))
    layers = nx.topological_generations(flow)
    column = {name: index for index, layer in enumerate(layers) for name in sorted(layer)}
    for name in reversed(list(column)):  # Moving these right shortens more links than it lengthens.
        if flow.out_degree(name) > flow.in_degree(name):
            column[name] = min(column[effect] for effect in flow.successors(name)) - 1
    return column


def _route(index: int, edge: Edge, column: dict[Place, int]) -> list[Place]:
    left, right = sorted((edge.source, edge.target), key=column.__getitem__)
    return [left, *((index, between) for between in range(column[left] + 1, column[right])), right]


def _rows(column: dict[Place, int], routes: list[list[Place]]) -> dict[Place, float]:
    sides: tuple[dict[Place, list[Place]], ...] = defaultdict(list), defaultdict(list)
    for route in routes:
        for left, right in pairwise(route):
            sides[0][right].append(left)
            sides[1][left].append(right)
    layers = [[s for s in column if column[s] == index] for index in sorted(set(column.values()))]
    row = {spot: float(index) for layer in layers for index, spot in enumerate(layer)}

    def sweep(
        ordered: list[list[Place]], near: Sequence[dict[Place, list[Place]]], sort: bool
    ) -> None:
        for layer in ordered:
            wish = {s: fmean([row[n] for side in near for n in side[s]] or [row[s]]) for s in layer}
            layer.sort(key=wish.__getitem__ if sort else row.__getitem__)
            row.update(_spaced(layer, wish))

    tried = []
    for _ in range(_SWEEPS):
        for ordered, near in (layers, sides[:1]), (layers[::-1], sides[1:]), (layers, sides):
            sweep(ordered, near, sort=True)
            tried.append((_crossings(layers, sides[1], row), dict(row)))
    row.update(min(tried, key=lambda attempt: attempt[0])[1])
    for _ in range(_SWEEPS):
        sweep(layers, sides, sort=False)
    return row


def _spaced(layer: list[Place], wish: dict[Place, float]) -> dict[Place, float]:
    """The rows nearest to those wished for that keep the layer's order and leave room."""
    room = np.array([1 if isinstance(spot, str) else _WAYPOINT_ROWS for spot in layer])
    packed = np.cumsum(room) - room / 2
    rows = isotonic_regression(np.array([wish[spot] for spot in layer]) - packed).x + packed
    return dict(zip(layer, rows.tolist(), strict=True))


def _crossings(
    layers: list[list[Place]], to_right: dict[Place, list[Place]], row: dict[Place, float]
) -> int:
    count = 0
    for layer in layers[:-1]:
        left, right = np.array([(row[s], row[n]) for s in layer for n in to_right[s]]).T
        count += int(((left[:, None] < left) & (right[:, None] > right)).sum())
    return count

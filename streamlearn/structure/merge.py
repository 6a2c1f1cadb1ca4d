"""One graph from both learners: at most one edge for an ordered pair, and only direct ones."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import networkx as nx
import numpy as np

from streamlearn.structure.ddin.penalty import between
from streamlearn.structure.ddin.score import LEVEL, SEGMENTS
from streamlearn.structure.influence import Influence
from streamlearn.structure.same_step import SameStep
from streamlearn.structure.shortcuts import Edges, Shortcuts
from streamlearn.structure.signals import Signal, StateSignal

_QUICK = 2  # steps; an edge this short may be same-step links end to end
_THRESHOLD_STRENGTH = 0.2
_OUTWEIGHED, _TWIN_CORRELATION = 0.4, 0.7

# Each pair of figures is for a plant that is not crowded, and for one that fully is.
_LEAST_STRENGTH = 0.002, 0.1
_BRIDGE_STRENGTH, _BRIDGE_SURVIVAL = (0.4, 1.4), (0.5, 1.5)
_LEAST_CONFIDENCE = 0.0, 0.6


def merge(
    delayed: Iterable[Influence], same_step: SameStep, signals: Sequence[Signal], crowding: float
) -> list[Influence]:
    edges: Edges = {}
    # Of several between two processes, the one that gains fastest comes last, and stands.
    for edge in sorted(delayed, key=lambda edge: edge.gain / (SEGMENTS - edge.term.since)):
        matters = edge.strength >= between(_LEAST_STRENGTH, crowding)
        if edge.required or (matters and not _bridges_links(edge, same_step, signals, crowding)):
            edges[edge.source, edge.target] = edge
    for link in same_step.links:
        pairs = (link.source, link.target), (link.target, link.source)
        on_pair = [edges.pop(pair) for pair in pairs if pair in edges]
        standing = [
            edge for edge in on_pair if not _is_shadow(edge, on_pair, link, same_step, signals)
        ]
        edges |= {(e.source, e.target): e for e in _absorbing(link, standing)}
    likely = {
        pair: edge
        for pair, edge in edges.items()
        if edge.required or edge.confidence >= between(_LEAST_CONFIDENCE, crowding)
    }
    return Shortcuts(likely, signals, crowding).removed()


def _bridges_links(
    edge: Influence, same_step: SameStep, signals: Sequence[Signal], crowding: float
) -> bool:
    """Whether a short edge only cuts across a chain of stronger same-step links."""
    graph, ends = same_step.graph, (edge.source, edge.target)
    if edge.term.delay > _QUICK or graph.has_edge(*ends) or not nx.has_path(graph, *ends):
        return False
    # A level that throws a switch is a threshold, which the links' linear measure cannot judge.
    source, child = (isinstance(signals[s], StateSignal) for s in (edge.term.source, edge.child))
    if child and not source and edge.strength > _THRESHOLD_STRENGTH:
        return False
    path = nx.shortest_path(graph, *ends)
    weakest = min(graph.edges[hop]["link"].strength for hop in pairwise(path))
    weaker = edge.strength < weakest * between(_BRIDGE_STRENGTH, crowding)
    return weaker and same_step.survival(edge, path) < between(_BRIDGE_SURVIVAL, crowding)


def _is_shadow(
    edge: Influence,
    on_pair: list[Influence],
    link: Influence,
    same_step: SameStep,
    signals: Sequence[Signal],
) -> bool:
    """Whether a delayed edge is only cast by the link on its pair.

    Where two signals move together, each one's past corrects the other's forecast a little.
    """
    if edge.required:
        return False
    if edge.gain < _OUTWEIGHED * link.gain and (
        edge.term.delay > _QUICK or same_step.spill(edge) < 0
    ):
        return True
    if len(on_pair) < 2 or edge.term.delay > _QUICK or edge.gain > link.gain:
        return False
    weaker, stronger = sorted(on_pair, key=lambda either: either.strength)
    if weaker.strength < _OUTWEIGHED * stronger.strength:
        return edge is weaker
    return not link.directed and _twins(link, signals)


def _twins(link: Influence, signals: Sequence[Signal]) -> bool:
    one, other = (signals[s].view(LEVEL) for s in (link.term.source, link.child))
    return bool(np.abs(np.corrcoef(one, other)[: len(one), len(one) :]).max() > _TWIN_CORRELATION)


def _absorbing(link: Influence, edges: list[Influence]) -> list[Influence]:
    """The delayed edges on a link's pair, with its support; or the link, if there are none."""
    supported = []
    for edge in edges:
        if edge.term.delay <= _QUICK and len(edges) == 1:
            edge = replace(
                edge,
                gain=max(edge.gain, link.gain),
                strength=max(edge.strength, link.strength),
                log_odds=max(edge.log_odds, link.log_odds),
            )
        delays = (0, edge.delays[1]) if edge.delays[0] == 1 else edge.delays
        supported.append(replace(edge, delays=delays, methods=("ddin", "cbl")))
    return supported or [link]

"""One graph from both learners: at most one edge for an ordered pair, and only direct ones."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import networkx as nx
import numpy as np

from streamlearn.structure.ddin.score import LEVEL
from streamlearn.structure.influence import Influence
from streamlearn.structure.knobs import K
from streamlearn.structure.same_step import SameStep
from streamlearn.structure.signals import Signal, StateSignal

Edges = dict[tuple[str, str], Influence]

_QUICK = int(K("SD",2))  # steps; an edge this short may be same-step links end to end


def merge(
    delayed: Iterable[Influence], same_step: SameStep, signals: Sequence[Signal], crowding: float
) -> list[Influence]:
    edges: Edges = {}
    for edge in sorted(delayed, key=lambda edge: edge.gain):
        weak = edge.strength < 0.002 + crowding * K("SF",0.1)
        if edge.required or not (weak or _bridges_links(edge, same_step, signals, crowding)):
            edges[edge.source, edge.target] = edge
    for link in same_step.links:
        _absorb(link, edges, signals)
    exact = {s.process for s in signals if isinstance(s, StateSignal) and not s.fit.data.numeric.any() and crowding<.5}
    for pair, edge in sorted(edges.items(), key=lambda item: item[1].gain):
        if not edge.required and _echoes(edge, edges, exact, crowding):
            del edges[pair]
    return [edges[pair] for pair in sorted(edges)]


def _bridges_links(
    edge: Influence, same_step: SameStep, signals: Sequence[Signal], crowding: float
) -> bool:
    """Whether a short edge only cuts across a chain of stronger same-step links."""
    graph, ends = same_step.graph, (edge.source, edge.target)
    if edge.term.delay > _QUICK or graph.has_edge(*ends) or not nx.has_path(graph, *ends):
        return False
    # A level that throws a switch is a threshold, which the links' linear measure cannot judge.
    if type(signals[edge.term.source]) is not type(signals[edge.child]) and edge.strength > K("TH",0.2):
        return False
    path = nx.shortest_path(graph, *ends)
    weakest = min(graph.edges[hop]["gain"] for hop in pairwise(path))
    weaker = edge.gain < weakest * (K("BR",0.4) + K("BC",1) * crowding)
    return weaker and same_step.survival(edge.term.source, edge.child, path) < K("SV",0.5) + crowding


def _absorb(link: Influence, edges: Edges, signals: Sequence[Signal]) -> None:
    """Add a link, unless delayed edges on its pair already say more."""
    pairs = [p for p in [(link.source, link.target), (link.target, link.source)] if p in edges]
    pairs.sort(key=lambda pair: edges[pair].strength)
    if len(pairs) == 2 and edges[pairs[0]].term.delay <= _QUICK and not edges[pairs[0]].required:
        weaker, stronger = (edges[pair] for pair in pairs)
        if weaker.strength < K("RV",0.4) * stronger.strength:
            del edges[pairs.pop(0)]
        elif _twins(link, signals) and not stronger.required and not link.directed:
            # Two noisy views of one thing each predict the other.
            del edges[pairs.pop()], edges[pairs.pop()]
    for pair in pairs:
        edge = edges[pair]
        delays = (0, edge.delays[1]) if edge.delays[0] == 1 else edge.delays
        gain, odds = max(edge.gain, link.gain), max(edge.log_odds, link.log_odds)
        if len(pairs) == 1 and link.gain > K("LD",3) * edge.gain and edge.term.delay > _QUICK and not edge.required:
            edges.pop(pair)
            pairs = []
            break
        if edge.term.delay <= _QUICK and len(pairs) == 1:
            edge = replace(edge, gain=gain, log_odds=odds, strength=max(edge.strength, link.strength))
        edges[pair] = replace(edge, delays=delays, methods=("ddin", "cbl"))
    if not pairs:
        edges[link.source, link.target] = link


def _twins(link: Influence, signals: Sequence[Signal]) -> bool:
    one, other = (signals[s].views[LEVEL] for s in (link.term.source, link.child))
    return bool(np.abs(np.corrcoef(one, other)[: len(one), len(one) :]).max() > 0.7)


def _echoes(edge: Influence, edges: Edges, exact: set[str], crowding: float) -> bool:
    """Whether two far stronger edges, a chain or a fork, have the same delay between them.

    A middle process that is seen through noise lets some of its cause's influence past it.
    """
    least = edge.gain / (K("RH",0.35) + K("RH1",0.15) * crowding)
    for (middle, target), last in edges.items():
        if target == edge.target and last.gain > least and middle not in exact:
            for first, way in (edges.get((edge.source, middle)), 1), (edges.get((middle, edge.source)), -1):
                if first and first.gain > least:
                    if abs(last.term.delay + way * first.term.delay - edge.term.delay) <= 1:
                        return True
    return False

"""A recording with its true graph, and the ways in which a learned graph departs from that."""

from dataclasses import dataclass, field

import pandas as pd


@dataclass
class Plant:
    frame: pd.DataFrame
    edges: dict = field(default_factory=dict)
    """The delay in steps by (source, target), or None where any delay will do."""
    links: set = field(default_factory=set)
    """Same-step (source, target) pairs that may be left undirected, but not turned round."""
    unordered: set = field(default_factory=set)
    """Same-step pairs for which the data holds no direction."""
    twins: dict = field(default_factory=dict)
    """Processes that measure the same thing as another, and may stand in for it."""
    drivers: list | None = field(default_factory=list)
    """The set of processes that each unmeasured driver moves, or None where that is arguable."""


def mistakes(graph, plant):
    """One sentence for each. A delay may be a step out."""
    wrong, matched = [], set()
    for edge in graph.edges:
        pair = tuple(plant.twins.get(name, name) for name in (edge.source, edge.target))
        delay = edge.delay_s / graph.about.step_s
        if not edge.directed and pair not in plant.edges.keys() | plant.links | plant.unordered:
            pair = pair[::-1]
        matched.add(pair)
        if fault := _fault(plant, pair, edge.directed, delay):
            arrow = "->" if edge.directed else "--"
            wrong.append(f"{fault}: {edge.source} {arrow} {edge.target} after {delay:g}")
    true = plant.edges.keys() | plant.links | plant.unordered
    wrong += [f"missing: {source} -> {target}" for source, target in sorted(true - matched)]
    drivers = sorted(sorted(driver.processes) for driver in graph.about.drivers)
    if plant.drivers is not None and drivers != sorted(map(sorted, plant.drivers)):
        wrong.append(f"wrong drivers: {drivers}")
    return wrong


def _fault(plant, pair, directed, delay):
    if pair[0] == pair[1] or {pair, pair[::-1]} & plant.unordered:
        return "unfounded direction" if directed else None
    if pair in plant.links:
        return "wrong delay" if delay > 1 else None
    if pair not in plant.edges:
        return "false"
    if not directed:
        return "no direction"
    true_delay = plant.edges[pair]
    return "wrong delay" if true_delay is not None and abs(delay - true_delay) > 1 else None

"""The true graph, read off a plant's description."""

from collections.abc import Iterator
from typing import NamedTuple

from streamlearn.simulate.description import Description


class TrueEdge(NamedTuple):
    source: str
    target: str
    delay_s: float


def edges_at(plant: Description, step: int) -> list[TrueEdge]:
    """One edge for each linked pair of measured processes, with the pair's shortest delay."""
    delays: dict[tuple[str, str], float] = {}
    for target, process in plant.processes.items():
        if process.sensors:
            for source, delay_s in _measured_sources(plant, step, [target]):
                delays[source, target] = min(delay_s, delays.get((source, target), delay_s))
    return sorted(TrueEdge(*pair, delay_s) for pair, delay_s in delays.items())


def _measured_sources(
    plant: Description, step: int, path: list[str]
) -> Iterator[tuple[str, float]]:
    """The sources of the last process of `path`, seen through any that are unmeasured."""
    for influence in plant.processes[path[-1]].influences:
        first, end = plant.active_steps(influence)
        if influence.source in path or not first <= step < end:
            continue
        delay_s = float(influence.after or 0)
        if plant.processes[influence.source].sensors:
            yield influence.source, delay_s
        else:
            then = step - plant.steps_in(delay_s)
            for source, earlier_s in _measured_sources(plant, then, [*path, influence.source]):
                yield source, earlier_s + delay_s

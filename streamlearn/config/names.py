"""Users' names for states. A name takes the place of its state's label, wherever that is shown."""

import math
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from streamlearn.graph import Graph, State

Values = dict[str, float | bool | str]
Names = dict[str, dict[str, str | Values]]
"""By process and name: the state's label, or what some of its sensors read in it."""

_NEAR = 0.25  # of the distance between a sensor's furthest states


def named(states: Sequence[State], names: Mapping[str, str | Values]) -> list[State]:
    """Each name goes to the nearest state that has none yet, if that is near enough."""
    known = [*(s.values for s in states), *(v for v in names.values() if isinstance(v, dict))]
    offers = sorted(
        (distance(meant, state.values, known), place, name)
        if isinstance(meant, dict)
        else (-1.0 if meant == state.label else math.inf, place, name)
        for name, meant in names.items()
        for place, state in enumerate(states)
    )
    labels: dict[int, str] = {}
    for apart, place, name in offers:
        if apart <= _NEAR and place not in labels and name not in labels.values():
            labels[place] = name
    return [replace(s, label=labels.get(place, s.label)) for place, s in enumerate(states)]


def with_names(graph: Graph, names: Names) -> Graph:
    nodes = [replace(n, states=named(n.states, names.get(n.id, {}))) for n in graph.nodes]
    return replace(graph, nodes=nodes)


def distance(
    one: Mapping[str, float | str],
    other: Mapping[str, float | str],
    known: Sequence[Mapping[str, float | str]],
) -> float:
    """The mean over shared sensors, each as a share of its spread among the `known` states."""
    apart = []
    for sensor in one.keys() & other.keys():
        first, second = one[sensor], other[sensor]
        if first == second or isinstance(first, str) or isinstance(second, str):
            apart.append(float(first != second))
        else:
            numbers = [v for values in known if not isinstance(v := values.get(sensor, ""), str)]
            apart.append(abs(first - second) / (max(numbers) - min(numbers)))
    return math.fsum(apart) / len(apart) if apart else math.inf

"""Too little data, and readings that say nothing, give a sound graph with no invented edge."""

import numpy as np
import pytest

from streamlearn import learn
from streamlearn.graph import Graph
from tests.structure.plants import loggers
from tests.structure.traces import STEP, STEPS, drift, noise, response, switch, table
from tests.structure.truth import Plant, mistakes

ODD_READINGS = {
    "a constant": np.full(STEPS, 7.0),
    "one word": np.full(STEPS, "ok"),
    "one blip": (STEP == 1_500).astype(float),
    "one step up": (STEP > 1_500).astype(float),
    "one reading": np.where(STEP == 10, 1.0, np.nan),
    "a row number": STEP.astype(float),
    "a flip in every step": STEP % 2.0,
    "an exact sine": np.sin(STEP / 7),
    "a new word in every step": np.char.add("job", STEP.astype(str)),
    "infinities": np.where(STEP % 97 == 0, np.inf, np.cos(STEP**2.0)),
}


def statuses(graph):
    return {node.id: node.status for node in graph.nodes}


@pytest.mark.parametrize("steps", [1, 2, 10])
def test_a_few_steps_leave_every_process_learning(rng, steps):
    graph = learn(loggers.workshop(rng).frame[:steps])
    assert list(statuses(graph).values()) == ["learning"] * 6
    assert graph.edges == []


@pytest.mark.parametrize("steps", [40, 60, 100, 250])
def test_a_short_recording_has_no_false_edge(rng, steps):
    plant = loggers.workshop(rng)
    graph = learn(plant.frame[:steps])
    assert [wrong for wrong in mistakes(graph, plant) if not wrong.startswith("missing")] == []


def test_a_strong_edge_shows_within_a_hundred_steps(rng):
    dose = drift(rng, 0.5, 100)
    plant = Plant(table(dose=dose, outlet=response(rng, 2 * dose, 2)), {("dose", "outlet"): 2})
    assert mistakes(learn(plant.frame), plant) == []


def test_one_process_has_no_edges(rng):
    graph = learn(table(pump={"current": 9 * switch(rng) + noise(rng), "heat": drift(rng)}))
    assert (statuses(graph), graph.edges) == ({"pump": "ready"}, [])


def test_constant_processes_are_called_so():
    graph = learn(table(zero=np.zeros(200), closed=np.full(200, False), mode=np.full(200, "auto")))
    assert statuses(graph) == dict.fromkeys(["closed", "mode", "zero"], "constant")
    assert graph.edges == []


@pytest.mark.parametrize("name", ODD_READINGS)
@pytest.mark.parametrize("column", ["odd/value", "outlet/odd"])
def test_an_odd_sensor_leaves_the_graph_as_it_is(rng, name, column):
    dose = drift(rng)
    frame = table(dose=dose, outlet={"ph": response(rng, dose, 2)}).assign(
        **{column: ODD_READINGS[name]}
    )
    graph = learn(frame)
    assert mistakes(graph, Plant(frame, {("dose", "outlet"): 2})) == []
    assert Graph.from_json(graph.to_json()) == graph  # JSON has no NaN.


def test_processes_that_are_never_seen_together_have_no_edge(rng):
    air = drift(rng)
    frame = table(old=np.where(STEP < 1_500, air, np.nan), new=np.where(STEP >= 1_500, air, np.nan))
    assert learn(frame).edges == []


def test_more_processes_than_steps_have_no_edge(rng):
    assert learn(table(**{f"room{n}": drift(rng, 0.5, 50) for n in range(60)})).edges == []

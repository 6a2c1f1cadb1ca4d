"""What is known beforehand overrules the data."""

import pytest

from streamlearn import Settings, learn
from streamlearn.config.learning import Knowledge, Link
from streamlearn.errors import ConfigError
from tests.structure.plants import loggers, wiring


def arrows(plant, **known):
    graph = learn(plant.frame, settings=Settings(knowledge=Knowledge(**known)))
    assert all(edge.directed for edge in graph.edges)
    return {(edge.source, edge.target) for edge in graph.edges}


def test_a_required_edge_is_there_without_evidence(rng):
    plant = loggers.workshop(rng)
    found = arrows(plant, required=(Link("cellar", "fridge"),))
    assert found == {*plant.edges, ("cellar", "fridge")}


def test_a_required_edge_gets_its_delay_from_the_data(rng):
    known = Knowledge(required=(Link("sun", "roof"),))
    graph = learn(loggers.workshop(rng).frame, settings=Settings(knowledge=known))
    assert [edge.delay_s for edge in graph.edges if edge.source == "sun"] == [300]


def test_a_forbidden_edge_is_left_out_and_not_turned_round(rng):
    assert arrows(loggers.workshop(rng), forbidden=(Link("pump", "valve"),)) == {("sun", "roof")}


def test_nothing_leads_to_an_uninfluenced_process(rng):
    assert arrows(wiring.thermostat(rng), uninfluenced=("heater",)) == {("heater", "room")}


@pytest.mark.parametrize(("source", "target"), [("volts", "amps"), ("amps", "volts")])
@pytest.mark.parametrize("kind", ["required", "forbidden", "uninfluenced"])
def test_knowledge_directs_a_link_that_the_data_cannot(rng, kind, source, target):
    known = {
        "required": Link(source, target),
        "forbidden": Link(target, source),
        "uninfluenced": source,
    }
    assert arrows(wiring.same_step_pair(rng), **{kind: (known[kind],)}) == {(source, target)}


def test_a_link_that_is_forbidden_both_ways_is_left_out(rng):
    forbidden = Link("volts", "amps"), Link("amps", "volts")
    assert arrows(wiring.same_step_pair(rng), forbidden=forbidden) == set()


def test_a_misspelt_process_is_refused(rng):
    with pytest.raises(ConfigError, match="Did you mean 'cellar'"):
        arrows(loggers.workshop(rng), uninfluenced=("celar",))

"""Jobs that repeat on a moving history, each starting from the last, as in the service."""

import numpy as np
import pytest

from streamlearn import Pipeline, Settings, files, learn
from streamlearn.config.durations import Span
from streamlearn.pipeline import Publisher
from streamlearn.structure import learn_structure
from tests.structure.plants import loggers
from tests.structure.traces import STEP, drift, follower, later, noise, response, switch, table
from tests.structure.truth import Plant, mistakes

HISTORY = 2_000
SETTINGS = Settings(history=Span(HISTORY))
IS_OLD = STEP < HISTORY


def jobs(frame, first, last, every):
    """The model, the published graph and its changes, after each job."""
    pipeline, publisher = Pipeline(SETTINGS, live=False), Publisher(history=SETTINGS.history)
    model, fed = None, 0
    for end in range(first, last + 1, every):
        for batch in files.frame_batches(frame[fed:end]):
            pipeline.add_readings(batch)
        model, fed = learn_structure(pipeline.history(), SETTINGS, previous=model), end
        yield model, *publisher.update(model.graph, {})


def delays(graph):
    return {(edge.source, edge.target): edge.delay_s / 60 for edge in graph.edges}


def machines(rng, old_delay, new_delay):
    """With no delay, the target follows a switch that nobody measures."""
    source = switch(rng)
    old, new = (later(source, delay) if delay else switch(rng) for delay in (old_delay, new_delay))
    return table(source=source, target=follower(rng, np.where(IS_OLD, old, new), 0))


def flows(rng, old_delay, new_delay):
    source = drift(rng)
    old, new = (later(source, delay) if delay else 0 for delay in (old_delay, new_delay))
    return table(source=source, target=response(rng, np.where(IS_OLD, old, new), 0))


@pytest.mark.parametrize("make", [machines, flows])
@pytest.mark.parametrize(
    ("old", "new"), [(None, 3), (3, None), (3, 9)], ids=["added", "removed", "moved"]
)
def test_a_change_is_published_once_within_a_quarter_of_the_history(rng, make, old, new):
    results = list(jobs(make(rng, old, new), HISTORY, HISTORY + HISTORY // 4, every=25))
    before, after = ({("source", "target"): delay} if delay else {} for delay in (old, new))
    assert delays(results[0][1]) == before
    model, published, _ = results[-1]
    assert delays(model.graph) == after
    assert delays(published) == pytest.approx(after, abs=1)  # A move of one step is damped.
    assert sum(changes is not None for _, _, changes in results[1:]) == 1


def test_a_steady_plant_publishes_no_change(rng):
    plant = loggers.workshop(rng)
    (_, first, _), *others = jobs(plant.frame, HISTORY, 3_000, every=50)
    assert mistakes(first, plant) == []
    assert [changes for _, _, changes in others if changes] == []


def test_jobs_that_begin_with_little_data_reach_the_true_graph(rng):
    plant = loggers.workshop(rng)
    *_, (model, _, _) = jobs(plant.frame, 20, 1_020, every=100)
    assert mistakes(model.graph, plant) == []


def test_a_process_and_a_sensor_that_join_between_jobs_get_their_edges(rng):
    plant = loggers.workshop(rng)
    plant.frame["roof/wind"] = drift(rng)
    plant.frame.loc[IS_OLD, ["valve/open", "roof/temperature"]] = np.nan
    (first, _, _), *_, (last, _, _) = jobs(plant.frame, HISTORY, 2_500, every=100)
    assert first.graph.edges == []
    assert mistakes(last.graph, plant) == []


def test_a_new_state_is_noticed_and_so_is_its_effect(rng):
    overloaded = switch(rng, 15) * ~IS_OLD
    current = np.where(overloaded, 30, 14 * switch(rng)) + noise(rng, 0.4)
    frame = table(pump={"current": current}, cable=response(rng, 3 * overloaded, 2))
    (first, _, _), *_, (last, _, _) = jobs(frame, HISTORY, 2_500, every=100)
    for model, currents in (first, [0, 14]), (last, [0, 14, 30]):
        [pump] = [node for node in model.graph.nodes if node.id == "pump"]
        typical = sorted(state.values["current"] for state in pump.states)
        assert typical == pytest.approx(currents, abs=0.5)
    assert mistakes(last.graph, Plant(frame, {("pump", "cable"): 2})) == []


def test_an_edge_goes_when_another_source_takes_over_completely(rng):
    pump, fan = switch(rng), switch(rng)
    valve = np.where(STEP < 1_500, later(pump, 3), later(fan, 5))
    assert delays(learn(table(pump=pump, fan=fan, valve=valve))) == {("fan", "valve"): 5}


def test_a_later_job_searches_a_few_processes_and_a_repeated_one_searches_all(rng):
    [(first, _, _)] = jobs(frame := loggers.workshop(rng).frame, HISTORY, HISTORY, every=1)
    pipeline = Pipeline(SETTINGS, live=False)
    for batch in files.frame_batches(frame[: HISTORY + 25]):
        pipeline.add_readings(batch)
    history, searched = pipeline.history(), {}

    def note(stage, _, total):
        searched[stage] = total

    later_job = learn_structure(history, SETTINGS, progress=note, previous=first)
    assert searched["Weighing edges"] <= 2
    assert delays(later_job.graph) == delays(first.graph) != {}
    repeated = learn_structure(history, SETTINGS, previous=later_job)
    assert repeated.graph == learn_structure(history, SETTINGS).graph != later_job.graph

"""The distribution of what the default learner finds."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from streamlearn.config.settings import Settings
from streamlearn.errors import InputError
from streamlearn.structure import learn_structure
from streamlearn.structure.ddin.distribution import distribution_of
from tests.ddin.plants import drift, fitted, follower, history_of, switch, works


def learned(history):
    model = learn_structure(history, Settings())
    return model, distribution_of(history, model.processes, model.network, model.graph.edges)


def delays(graph):
    return {(edge.source, edge.target): edge.delay_s for edge in graph.edges}


@pytest.fixture(scope="module")
def history():
    return history_of(works(0, 3_000))


@pytest.fixture(scope="module")
def model(history):
    return learned(history)[0]


@pytest.fixture(scope="module")
def joint(history, model):
    return distribution_of(history, model.processes, model.network, model.graph.edges)


def running(model):
    return int(np.argmax([state.values["current"] for state in model.graph.nodes[1].states]))


def test_it_is_a_small_value_that_holds_no_history(joint):
    saved = pickle.dumps(joint)
    assert len(saved) < 3_000 * 4
    copied, original = (
        d.sample(20).readings("tank", "level") for d in (pickle.loads(saved), joint)
    )
    assert np.array_equal(copied, original)


def test_only_the_influenced_are_better_foretold_than_by_independent_models(history, model, joint):
    held_out = history_of(works(1, 400))
    ours = joint.log_likelihoods(held_out)
    alone = distribution_of(history, model.processes, None).log_likelihoods(held_out)
    assert min(ours[p] - alone[p] for p in ("valve", "tank")) > 20
    assert max(abs(ours[p] - alone[p]) for p in ("pump", "door")) < 3


def test_learning_from_its_sample_gives_the_same_graph(model, joint):
    again = learn_structure(joint.sample(3_000).history, Settings())
    assert delays(again.graph) == delays(model.graph)
    assert delays(model.graph) == {("pump", "tank"): 180, ("pump", "valve"): 120}


def test_a_forecast_knows_of_a_change_whose_effect_is_still_to_come(joint):
    pump = np.append(np.zeros(299), 1)
    after = history_of(
        {
            "pump/current": 10 * pump,
            "valve/open": 0 * pump,
            "tank/level": 50 + 0 * pump,
            "new/x": pump,
        }
    )
    ahead = joint.sample(3, 2_000, after=after)
    assert ahead.readings("valve", "open").mean(axis=0)[:2] == pytest.approx([0, 1], abs=0.1)
    assert ahead.readings("tank", "level").mean(axis=0) == pytest.approx([50, 50, 50.5], abs=0.1)
    assert ahead.history.times[:3].tolist() == [18_000, 18_060, 18_120]


def test_a_held_process_drives_what_is_downstream_to_its_level(history, model, joint):
    for state, level in (running(model), 55), (1 - running(model), 50):
        ahead = joint.upstream("tank").sample(80, 300, after=history, held={"pump": state})
        assert ahead.readings("tank", "level")[:, -1].mean() == pytest.approx(level, abs=0.3)
        assert ahead.history.windows.keys() == {"pump", "tank"}


def test_a_smooth_sensor_can_be_held_at_a_reading(joint):
    ahead = joint.sample(4, 10, held={("tank", "level"): 53})
    assert ahead.readings("tank", "level") == pytest.approx(53)


def test_a_process_acts_only_along_the_graphs_edges(history, model):
    edges = [edge for edge in model.graph.edges if edge.target != "tank"]
    cut = distribution_of(history, model.processes, model.network, edges)
    assert cut.upstream("tank").sensors.keys() == {"tank"}


def test_a_same_step_link_is_sampled():
    rng = np.random.default_rng(0)
    a = switch(rng, 2_000)
    _, joint = learned(history_of({"a/on": a, "b/on": follower(rng, a, 0, 0.02)}))
    drawn = joint.sample(100, 50)
    assert np.mean(drawn.readings("a", "on") == drawn.readings("b", "on")) > 0.9


def test_the_time_of_day_carries_into_a_forecast():
    rng, steps = np.random.default_rng(0), np.arange(5 * 1_440)
    wave = np.sin(2 * np.pi * steps / 1_440)
    values = {"room/heat": drift(rng, 0.3 * wave), "door/open": switch(rng, len(steps))}
    history = history_of(values)
    ahead = learned(history)[1].upstream("room").sample(1_080, 50, after=history)
    assert ahead.readings("room", "heat").mean(axis=0)[[359, -1]] == pytest.approx([3, -3], abs=0.5)


def test_counters_constants_and_slow_sensors_go_on_from_their_last_readings():
    rng, steps = np.random.default_rng(0), np.arange(1_000)
    slow = np.where(steps % 10, np.nan, np.repeat(drift(rng, np.zeros(100), 0.99), 10))
    energy = 5_000 + np.cumsum(rng.normal(2, 0.1, 1_000))
    history = history_of({"meter/energy": energy, "meter/model": 7 + 0 * steps, "silo/fill": slow})
    joint = distribution_of(history, fitted(history)[0], None)
    ahead = joint.sample(10, 200, after=history)
    assert ahead.readings("meter", "energy")[:, -1].mean() == pytest.approx(energy[-1] + 20, abs=1)
    assert ahead.readings("meter", "model") == pytest.approx(7)
    fill = ahead.readings("silo", "fill")
    assert np.ptp(fill, axis=1).max() == 0
    assert (fill.mean(), fill.std()) == pytest.approx((slow[990], 0.2), abs=0.15)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda d, h: d.sample(0), "Cannot sample"),
        (lambda d, h: d.sample(10**6, 10**6), "Cannot sample"),
        (lambda d, h: d.sample(1, held={"pump": 2}), "states are 0 to 1"),
        (lambda d, h: d.sample(1, held={"tank": 0}), "Cannot hold 'tank'"),
        (lambda d, h: d.sample(1, held={("tank", "level"): np.nan}), "Give a number"),
        (lambda d, h: d.upstream("boiler"), "no process 'boiler'"),
        (lambda d, h: d.log_likelihood(h, 0), "particles is 0"),
        (lambda d, h: d.log_likelihood(replace(h, step_s=1.0)), "step is 60 s"),
        (lambda d, h: d.log_likelihood(history_of({"pump/speed": [1]})), "no sensor pump/speed"),
    ],
)
def test_bad_questions_are_refused(history, joint, ask, message):
    with pytest.raises(InputError, match=message):
        ask(joint, history)

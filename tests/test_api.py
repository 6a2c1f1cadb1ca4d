import subprocess
import sys
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import streamlearn
from streamlearn.config.learning import Knowledge
from streamlearn.errors import ConfigError, InputError


@pytest.fixture(scope="module")
def frame():
    """A tank's inflow follows a pump by three minutes. A fan has nothing to do with either."""
    rng = np.random.default_rng(0)
    pump, fan = (np.cumsum(rng.random(3_000) < 0.06) % 2 for _ in range(2))
    columns = {"pump/current": 14 * pump, "tank/inflow": 40 * np.roll(pump, 3), "fan": 5 * fan}
    times = pd.date_range("2026-03-02", periods=3_000, freq="min", tz="UTC", name="time")
    return (pd.DataFrame(columns, times) + rng.normal(0, 0.5, (3_000, 3))).round(3)


def links(graph):
    return [(edge.source, edge.target, edge.delay_s) for edge in graph.edges]


def test_a_frame_and_its_files_give_one_graph(frame, tmp_path):
    graph = streamlearn.learn(frame)
    assert links(graph) == [("pump", "tank", 180)]
    assert graph.about.readings == frame.size
    frame[:1_000].to_csv(tmp_path / "a.csv")
    frame[1_000:].sample(frac=1, random_state=0).to_csv(tmp_path / "b.csv", sep=";", decimal=",")
    stages = []
    paths = [tmp_path / "b.csv", str(tmp_path / "a.csv")]
    assert streamlearn.learn(paths, progress=lambda *stage: stages.append(stage)) == graph
    assert ("reading", 100, 100) in stages


def test_arguments_override_the_config(frame, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("step: 2m\nknowledge:\n  uninfluenced: [tank]\n")
    graph = streamlearn.learn(frame, config=config, step=timedelta(minutes=3), max_delay="9m")
    assert graph.about.step_s == 180
    assert not any(edge.directed and edge.target == "tank" for edge in graph.edges)


def test_static_samples(tmp_path):
    rng = np.random.default_rng(0)
    rain, coin = rng.random((2, 2_000)) < 0.5
    table = pd.DataFrame({"rain": rain, "wet": rain ^ (rng.random(2_000) < 0.1), "coin": coin})
    table.to_csv(tmp_path / "a.csv")
    for source in table, tmp_path / "a.csv":
        [edge] = streamlearn.learn(source, static=True).edges
        assert {edge.source, edge.target} == {"rain", "wet"}


def test_knowledge_of_an_absent_process(frame):
    settings = streamlearn.Settings(knowledge=Knowledge(uninfluenced=("pmup",)))
    with pytest.raises(ConfigError, match=r"'pmup'.*Did you mean 'pump'"):
        streamlearn.learn(frame, settings=settings)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"step": "soon"}, "step: 'soon'"),
        ({"max_delay": -1}, "max_delay: -1"),
        ({"config": "a.yaml", "settings": streamlearn.Settings()}, "one of them"),
    ],
)
def test_bad_arguments(frame, arguments, cause):
    with pytest.raises(ConfigError, match=cause):
        streamlearn.learn(frame, **arguments)


def test_nothing_to_learn_from(frame, tmp_path):
    recording = tmp_path / "a.jsonl"
    recording.write_text('{"received":1.7e9,"topic":"plant/camera","payload_base64":"/9j/"}\n')
    for source, cause in [
        (frame[:0], "no rows"),
        (frame * np.nan, "no readings"),
        (recording, r"no readings.*: 1\)"),
        (np.zeros((3, 3)), "DataFrame or paths"),
        ([], "No file"),
    ]:
        with pytest.raises(InputError, match=cause):
            streamlearn.learn(source)


def test_every_export_is_there():
    assert all(getattr(streamlearn, name) for name in streamlearn.__all__)
    assert not hasattr(streamlearn, "nonesuch")


def test_importing_the_package_loads_no_numeric_stack():
    code = (
        "import sys, streamlearn as s; s.Graph, s.Settings, s.Reading, s.Message, s.__version__;"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "streamlearn.graph" in loaded
    assert not {"numpy", "pandas", "numba", "river", "networkx"} & set(loaded)


def test_states_take_their_names_and_a_name_that_fits_none_is_reported(frame, tmp_path, caplog):
    config = tmp_path / "config.yaml"
    config.write_text("names: {pump: {on: {current: 14}, racing: {current: 90}}}")
    graph = streamlearn.learn(frame[:500], config=config)
    assert streamlearn.study(frame[:500], config=config).graph() == graph
    [on] = (state for node in graph.nodes for state in node.states if state.label == "on")
    assert on.values["current"] == pytest.approx(14, abs=0.2)
    assert caplog.messages == ["names: no state of 'pump' fits 'racing'."] * 2

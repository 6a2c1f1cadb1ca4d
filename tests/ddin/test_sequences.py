import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from streamlearn.config.durations import Seconds
from streamlearn.config.learning import Ddin, Knowledge, Link
from streamlearn.config.settings import Settings
from streamlearn.errors import ConfigError, InputError
from streamlearn.sequences import learn_sequences
from tests.ddin.plants import chain, drift, switch, works

FAMILIES = [Settings(), Settings(ddin=Ddin(family="tables", dirichlet_prior=0.5))]


def pairs(model):
    return {(edge.source, edge.target) for edge in model.graph.edges}


@pytest.mark.parametrize("settings", FAMILIES)
def test_short_sequences_give_the_graph_and_nearly_the_true_likelihood(settings):
    model, held_out = learn_sequences(chain(0, 600), settings=settings), chain(1, 100)
    assert [(e.source, e.target, e.delay_s) for e in model.graph.edges] == [
        ("a", "b", 1),
        ("b", "c", 1),
    ]
    values = np.array(held_out)
    slips = values[:, 1:, 1:] != values[:, :-1, :2]
    true = 100 * 8 * math.log(0.5) + np.log(np.where(slips, 0.1, 0.9)).sum()
    assert model.log_likelihood(held_out) == pytest.approx(true, rel=0.02)
    drawn = model.sample(6, 400).to_numpy().reshape(400, 6, 3)
    assert np.mean(drawn[:, 1:, 1:] != drawn[:, :-1, :2]) == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize("settings", FAMILIES)
def test_nothing_is_learned_across_the_start_of_a_sequence(settings):
    a = np.random.default_rng(0).integers(2, size=1_500)
    stream = pd.DataFrame({"a": a, "b": np.roll(a, 2)})
    assert pairs(learn_sequences(stream, settings=settings)) == {("a", "b")}
    in_twos = stream.set_index([stream.index // 2, stream.index % 2])
    assert pairs(learn_sequences(in_twos, settings=settings)) == set()


@pytest.mark.parametrize("settings", FAMILIES)
def test_both_families_obey_knowledge(settings):
    knowledge = Knowledge((Link("a", "c"),), (Link("b", "c"),), uninfluenced=("b",))
    settings = Settings(ddin=settings.ddin, knowledge=knowledge)
    found = pairs(learn_sequences(chain(0, 200), settings=settings))
    assert ("a", "c") in found
    assert not found & {("a", "b"), ("b", "c"), ("c", "b")}


def test_interleaved_rows_of_one_frame_are_the_same_as_a_list():
    frames = chain(0, 100)
    interleaved = pd.concat(frames, keys=range(100)).sort_index(level=1)
    assert learn_sequences(interleaved).graph == learn_sequences(frames).graph


def test_a_sequence_may_begin_at_any_time_of_day():
    rng, hours = np.random.default_rng(0), np.arange(24 * 40)
    heat = drift(rng, np.sin(2 * np.pi * hours / 24), 0.5)
    frame = pd.DataFrame({"heat": heat, "door": switch(rng, len(hours))})
    model = learn_sequences(frame[:720], settings=Settings(step=Seconds(3_600)))
    at_midnight, at_noon = (
        model.log_likelihood(frame[["heat"]][at : at + 192]) for at in (720, 732)
    )
    assert at_noon == pytest.approx(at_midnight, abs=30)


def test_the_number_of_states_can_be_fixed():
    frame = pd.DataFrame(works(0, 500))[["pump/current", "tank/level"]]
    model = learn_sequences(frame, settings=Settings(ddin=Ddin(family="tables", states=3)))
    assert [len(node.states) for node in model.graph.nodes] == [3, 3]


def test_words_and_missing_values_keep_their_meaning():
    modes = np.array(["idle", "on"], object)[switch(np.random.default_rng(0), 500, 0.02)]
    modes[::7] = None
    model = learn_sequences(pd.DataFrame({"fan/mode": modes}))
    assert set(model.sample(200, 5)["fan/mode"]) == {"idle", "on"}

    def nats(*words):
        return model.log_likelihood(pd.DataFrame({"fan/mode": words}), 2_000)

    assert nats("on", "on") > nats("on", "idle") > nats("on", "broken")
    assert nats("on", None) == pytest.approx(nats("on"))
    with pytest.raises(InputError, match="reads numbers here"):
        nats(1.5, 2.5)


@pytest.mark.parametrize(
    ("sequences", "message"),
    [
        ([], "empty"),
        ("readings.csv", "must be a DataFrame"),
        (7, "must be a DataFrame"),
        (pd.DataFrame({"a": [1, 2, 3]}), "enough readings"),
        (pd.DataFrame({"a": [1], "a/value": [2]}), "both the sensor a/value"),
        (pd.DataFrame({"when": pd.date_range("2026", periods=2)}), "holds times"),
    ],
)
def test_unusable_sequences_are_refused(sequences, message):
    with pytest.raises(InputError, match=message):
        learn_sequences(sequences)


def test_the_manuals_example_runs(capsys):
    page = (Path(__file__).parents[2] / "docs" / "ddin.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert capsys.readouterr().out.startswith("[('pump', 'valve', 1.0)]")


def test_knowledge_of_an_unknown_process_is_refused():
    settings = Settings(knowledge=Knowledge(uninfluenced=("aa",)))
    with pytest.raises(ConfigError, match="Did you mean 'a'"):
        learn_sequences(chain(0, 2), settings=settings)

from datetime import timedelta

import numpy as np
import pytest

import streamlearn
from streamlearn import files
from streamlearn.config.files import FileOptions
from streamlearn.errors import QuestionError
from streamlearn.explain.histories import opening
from streamlearn.explain.inquiry import Inquiry
from streamlearn.explain.situation import Learned, Situation
from streamlearn.structure import learn_structure
from tests.explain.scenes import PUMP, STEPS, TIMES, plant, starts


def label(study, process, **values):
    [node] = (node for node in study.graph().nodes if node.id == process)
    return next(state.label for state in node.states if state.values == values)


def test_what_is_already_on_its_way_is_foreseen():
    step = starts(PUMP)[-2]
    study = streamlearn.study(plant()[: step + 1], max_delay=10)
    forecast = study.forecast("valve", "5m")
    assert forecast.times == list(TIMES[step + 1 : step + 6])
    assert forecast.states[label(study, "valve", mode="open")] == pytest.approx(
        [0, 0, 1, 1, 1], abs=0.12
    )
    assert np.sum(list(forecast.states.values()), axis=0) == pytest.approx(1, abs=1e-3)
    band, truth = (
        study.forecast("tank", 480).readings["level"],
        plant()["tank/level"][step + 1 : step + 9],
    )
    assert band.median == pytest.approx(truth.tolist(), abs=0.6)
    assert np.all((band.low <= truth + 0.1) & (truth - 0.1 <= band.high))


@pytest.mark.parametrize(
    ("held", "level"),
    [
        ({"pump": "running"}, 10),
        ({"pump": "idle"}, 0),
        ({"pump": "13"}, 10),
        ({"pump/current": 0}, 0),
        ({"valve": "open"}, 10),
        ({"pump": "running", "valve/mode": "shut"}, 0),
    ],
)
def test_a_process_can_be_held_by_name_or_by_reading(study, held, level):
    forecast = study.forecast("tank", timedelta(minutes=30), held)
    assert forecast.readings["level"].median[-1] == pytest.approx(level, abs=0.5)
    assert "No path" not in forecast.summary


def test_a_drift_can_be_held_at_a_number(study):
    on = label(study, "siren", on=1)
    assert study.forecast("siren", held={"tank": "9"}).states[on][-1] > 0.9
    assert study.forecast("siren", held={"tank/level": "1"}).states[on][-1] < 0.1


def test_holding_an_effect_says_nothing_of_its_cause(study):
    held = study.forecast("pump", held={"valve": "open"})
    assert held.states == study.forecast("pump").states
    assert held.summary.endswith("No path of edges leads to it from valve.")


@pytest.mark.parametrize(
    ("ahead", "held", "complaint"),
    [
        ("1000d", {}, "at most 2,000 steps"),
        *((ahead, {}, "no length of time") for ahead in ("soon", "0", -1, float("nan"))),
        (None, {"pump": "asleep"}, r"Give one of: .*running \(current 14\)"),
        (None, {"pump": "7"}, "Cannot hold pump"),
        (None, {"pump/voltage": "14"}, "Cannot hold pump/voltage"),
        (None, {"tank": "inf"}, "a number for tank/level"),
        (None, {"tank": "1000"}, "The model knows tank/level only from"),
        (None, {"pump": "idle", "pump/current": "14"}, "held twice"),
        (None, {"pomp": "idle"}, "Did you mean 'pump'"),
    ],
)
def test_bad_questions(study, ahead, held, complaint):
    with pytest.raises(QuestionError, match=complaint):
        study.forecast("siren", ahead, held)


def test_an_edge_that_has_stopped_working_does_not_mislead():
    cut, step = 2_500, starts(PUMP, 2_700)[0] + 10
    frame = plant()[["valve/mode", "tank/level"]]
    frame["tank/level"] = plant(np.roll(PUMP, 3) * (np.arange(STEPS) < cut))["tank/level"]
    pipeline = streamlearn.Pipeline(bounded=False, live=False)
    for batch in files.frame_batches(frame, FileOptions()):
        pipeline.add(batch)
    whole = pipeline.history()
    past = opening(whole, cut)
    learned = Learned(learn_structure(past, streamlearn.Settings()), past)
    forecast = Inquiry(Situation(learned, opening(whole, step))).forecast("tank", "3m")
    assert forecast.readings["level"].median[-1] < 1.5

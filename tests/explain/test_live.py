"""Between two jobs, answers follow the latest readings, and use the live labels and names."""

import numpy as np
import pytest

from streamlearn import Pipeline, Settings, files
from streamlearn.config.files import FileOptions
from streamlearn.config.names import named
from streamlearn.errors import NotReadyError
from streamlearn.explain.histories import continued
from streamlearn.graph import State
from streamlearn.service.learning import Kept, learn_graph
from streamlearn.service.questions_job import Answerer
from tests.explain.scenes import PUMP, TIMES, plant, starts


def feed(pipeline, frame):
    return [s for batch in files.frame_batches(frame, FileOptions()) for s in pipeline.add(batch)]


def test_a_sequel_continues_a_history_exactly():
    frame, pipeline = plant()[:900], Pipeline(live=False)
    frame.iloc[810:820, 1] = "jammed"
    assert pipeline.sequel() is None
    feed(pipeline, frame[:800])
    history = pipeline.history()
    for part in frame[800:830], frame[870:]:
        feed(pipeline, part)
        history = continued(history, sequel := pipeline.sequel())
    assert len(sequel.times) < 200
    whole = pipeline.history()
    assert np.array_equal([history.times, history.starts], [whole.times, whole.starts])
    for process, [column] in whole.windows.items():
        [joined] = history.windows[process]
        np.testing.assert_array_equal(joined.values, column.values)
        assert joined.words == column.words


def test_an_earlier_model_answers_about_later_readings():
    step, frame = starts(PUMP, 900)[0], plant()[["pump/current", "valve/mode"]]
    pipeline, answerer = Pipeline(live=False), Answerer({})
    with pytest.raises(NotReadyError, match="no model yet"):
        answerer.why("valve", None)
    feed(pipeline, frame[:800])
    learn_graph(Kept(answerer), pipeline.history(), Settings())
    feed(pipeline, frame[800 : step + 4])
    shown = {
        "pump": [State("s7", "", 0.5, {"current": 13.9}), State("s4", "", 0.5, {"current": 0.1})]
    }
    answerer.update(pipeline.sequel(), shown, 0.0)
    origin = answerer.why("valve", None).causes[0].path[0]
    assert origin.time == TIMES[step]
    assert origin.summary == "pump went from s4 (current 0) to s7 (current 14)"
    assert answerer.forecast("pump", 60, None).states["s7"][0] > 0.8

    assert answerer.review().faults == []
    answerer.update(None, shown, idle_s=600.0)
    assert [(a.kind, a.process) for a, _ in answerer.review().faults] == [
        ("silent", "pump"),
        ("silent", "valve"),
    ]


def test_live_states_go_by_their_names():
    settings = Settings(names={"pump": {"running": {"current": 14.0}, "idle": {"current": 0.0}}})
    pipeline, frame = Pipeline(settings), plant()[["pump/current"]]
    feed(pipeline, frame[:200])
    for step in range(200, 300, 5):
        for state in feed(pipeline, frame[step : step + 5]):
            assert state.state == ("idle", "running")[PUMP[TIMES.get_loc(state.time)]]
    assert pipeline.live_states()[0].time > TIMES[250]
    assert {state.label for state in pipeline.states()["pump"]} == {"idle", "running"}


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ({"fast": {"load": 19}, "off": "s1"}, ["off", "s2", "fast"]),
        ({"near": {"load": 11}, "nearer": {"load": 10.5}}, ["s1", "nearer", "s3"]),
        ({"on": {"mode": "run", "load": 10}}, ["s1", "on", "s3"]),
        ({"unseen": {"load": 60}, "typo": {"laod": 0}, "gone": "s9"}, ["s1", "s2", "s3"]),
    ],
)
def test_a_name_goes_to_the_state_that_it_describes(names, labels):
    readings = {"s1": (0.0, "idle"), "s2": (10.0, "run"), "s3": (20.0, "run")}
    states = [
        State(s, "", 0.3, {"load": load, "mode": mode}) for s, (load, mode) in readings.items()
    ]
    assert [state.label for state in named(states, names)] == labels

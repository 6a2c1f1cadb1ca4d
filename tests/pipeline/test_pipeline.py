"""The pipeline as its users call it, with the real decoder and the real HMMs."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

from streamlearn.errors import InputError
from streamlearn.pipeline import SensorSurvey
from streamlearn.readings import Message, Reading
from tests.window.sensors import every, on_change, readings_of, smooth, switching
from tests.window.timelines import assert_same, at, drawn, pipeline, stream, timed, untimed


def running(step):
    return step // 20 % 2 == 1


def pump(steps, name="pump"):
    return [
        timed(name, at(step), at(step) + 0.1, mode="run" if running(step) else "idle")
        for step in steps
    ]


def one_by_one(taker, messages):
    return [state for message in messages for state in taker.add_messages([message])]


def test_a_state_is_told_when_it_changes_and_only_then():
    taker = pipeline(live=True)
    one_by_one(taker, pump(range(210)))
    told = one_by_one(taker, pump(range(210, 290)))
    assert [state.time.timestamp() for state in told] == [at(220), at(240), at(260), at(280)]
    assert ["run" in state.meaning for state in told] == [True, False, True, False]
    assert {state.state for state in told} == {state.label for state in taker.states()["pump"]}


def test_a_few_idle_seconds_flush_the_open_step():
    taker = pipeline(live=True)
    one_by_one(taker, pump(range(221)))
    assert taker.tick(at(220) + 0.2) == taker.tick(at(220) + 1) == []
    (state,) = taker.tick(at(220) + 4)
    assert state.time.timestamp() == at(220)
    assert taker.tick(at(220) + 5) == taker.tick(at(230)) == taker.flush() == []


def test_states_do_not_wait_for_the_opening_run():
    taker = pipeline(live=True)
    quick = [timed("pump", at(0) + n / 10, at(0) + n / 10, on=running(n)) for n in range(200)]
    assert len(one_by_one(taker, quick)) >= 4
    assert not taker.survey().decided


def test_ticks_and_flushes_leave_the_history_alone():
    quiet, ticking = pipeline(), pipeline(live=True)
    quiet.add_messages(pump(range(300)))
    for message in pump(range(300)):
        ticking.add_messages([message])
        ticking.tick(message.received + 1)
        ticking.tick(message.received + 30)
    assert_same(pickle.loads(pickle.dumps(ticking.history())), quiet.history())


def test_a_process_keeps_its_history_and_states_when_a_namesake_appears():
    def on_site(site, steps):
        return [Message(f"{site}/pump", m.payload, m.received) for m in pump(steps)]

    taker = pipeline(live=True)
    taker.add_messages(on_site("site1", range(210)))
    labels = [state.label for state in taker.states()["pump"]]
    told = taker.add_messages(on_site("site1", [210]) + on_site("site2", [210]))
    history = taker.history()
    assert list(history.windows) == ["site1/pump", "site2/pump"]
    assert not np.isnan(history.windows["site1/pump"][0].values).any()
    assert taker.take_retired() == ["pump"]
    assert [state.process for state in told] == ["site1/pump"]
    assert [state.label for state in taker.states()["site1/pump"]] == labels


def test_a_process_that_has_left_the_history_is_retired_and_may_return():
    taker = pipeline(live=True, history=100)
    taker.add_messages(sorted(pump(range(100), "old") + pump(range(100)), key=lambda m: m.received))
    taker.add_messages(pump(range(100, 900)))
    assert taker.take_retired() == ["old"]
    assert list(taker.states()) == ["pump"]
    taker.add_messages(pump([900], "old") + pump([900]))
    assert drawn(taker.history())["old"].strip("-") == "run"


def test_a_message_that_cannot_be_read_is_counted_and_stops_nothing():
    taker = pipeline()
    taker.add_messages([*pump([0]), Message("plant/pump", b'{"mode": \xff', at(0)), *pump([1])])
    assert taker.counts["readings"] == 2
    assert taker.counts.total() == 3


def test_a_survey_describes_each_sensor_from_the_first_readings():
    taker = pipeline()
    for step in range(8):
        taker.add_messages([timed("pump", at(step), at(step) + 2, current=step * 1.5, mode="run")])
        if step in (0, 1, 6):
            taker.add_messages([untimed("door", at(step) + 2, "ON" if step == 1 else "OFF")])
    survey = taker.survey()
    assert (survey.step_s, survey.decided) == (60, False)
    assert survey.sensors == [
        SensorSurvey("door", "s", "switch", 300, True, None, 3, False),
        SensorSurvey("pump", "current", "number", 60, False, -2, 8, 10.5),
        SensorSurvey("pump", "mode", "category", 60, False, -2, 8, "run"),
    ]


def test_a_survey_gives_the_interval_of_a_sensor_that_is_quicker_than_the_step():
    taker = pipeline(step="60s")
    taker.add_readings([Reading("p", "s", float(n), at(n / 12)) for n in range(1_200)])
    assert taker.survey().sensors[0].interval_s == pytest.approx(5, rel=0.02)


def test_a_graph_is_learned_from_switches_that_report_on_change():
    rng = np.random.default_rng(0)
    valve = switching(rng, 3_000)
    flow = smooth(rng, 3_000) / 10 + 5 * np.roll(valve, 4)
    taker = pipeline()
    taker.add_readings(readings_of(valve=on_change(valve), flow=every(1, flow)))
    graph = taker.learn()
    assert [(e.source, e.target, e.delay_s) for e in graph.edges] == [("valve", "flow", 240)]
    assert graph.about.readings == taker.counts["readings"]


def test_learning_from_nothing_says_where_the_readings_went():
    taker = pipeline(inputs={"exclude": ["pump"]})
    taker.add_readings(stream(pump="123"))
    assert taker.history() is taker.step_s is None
    with pytest.raises(InputError, match="left out by the settings: 3"):
        taker.learn()


def test_river_is_not_loaded_without_live_models():
    program = (
        "import sys; from streamlearn.pipeline import Pipeline;"
        "Pipeline(live=False).flush(); sys.exit('river' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0

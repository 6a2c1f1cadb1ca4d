import json

import numpy as np
import pytest
from typer.testing import CliRunner

import streamlearn
from streamlearn.cli.app import app
from streamlearn.errors import ConfigError, NotReadyError, QuestionError
from tests.brokers import free_port
from tests.explain.scenes import FAN, PUMP, STEPS, TIMES, plant, starts


def test_a_response_is_the_mean_around_the_source_s_changes(study):
    response = study.response("valve", "tank")
    assert response.outcome == "tank level"
    valve = np.roll(PUMP, 3) if "open" in response.cause else 1 - np.roll(PUMP, 3)
    offsets = (np.array(response.delays_s) / 60).astype(int)
    cues = [s for s in starts(valve) if s + offsets[0] >= 0 and s + offsets[-1] < STEPS]
    level = plant()["tank/level"].to_numpy()
    assert response.occasions == len(cues)
    assert response.curve.mean == pytest.approx(
        level[np.add.outer(cues, offsets)].mean(0), abs=0.01
    )
    with pytest.raises(QuestionError, match="no edge from 'fan' to 'tank'"):
        study.response("fan", "tank")


def test_recent_readings_and_states(study):
    recent = study.recent("pump", 100)
    assert recent.sensors == {"current": plant()["pump/current"][-100:].tolist()}
    shaded = [next(s.state for s in recent.spells if s.start <= t < s.end) for t in recent.times]
    assert shaded == [("idle", "running")[on] for on in PUMP[-100:]]
    assert {state.process: state.state for state in study.states()}["pump"] == shaded[-1]
    assert study.recent("valve", 1).sensors == {"mode": [plant()["valve/mode"].iloc[-1]]}


def test_progress_counts_what_is_still_needed():
    progress = streamlearn.study(plant()[:25]).progress()
    assert [arrival.steps for arrival in progress.processes] == [25] * 5
    assert progress.summary.endswith("15 more, or about 15 min.")


def test_what_changed_in_a_recording():
    early, unmeasured = np.arange(STEPS) < 1_500, PUMP[::-1]
    frame = plant(np.where(early, np.roll(PUMP, 3), unmeasured))
    frame = frame[["pump/current", "valve/mode", "fan/speed"]]
    frame = frame.assign(lamp=np.where(early, FAN[::-1], np.roll(FAN, 5)))
    study = streamlearn.study(frame, max_delay=10)
    difference = study.changes(TIMES[1_400])
    assert [(edge.source, edge.target) for edge in difference.added] == [("fan", "lamp")]
    assert [(edge.source, edge.target) for edge in difference.removed] == [("pump", "valve")]
    assert study.changes("1h").summary.endswith("no change.")
    with pytest.raises(QuestionError, match="too few readings"):
        study.changes("2020-01-01")


def test_the_command_line_asks_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hostile = "[red]valve\x1b[2J"
    plant()[:600][["pump/current", "valve/mode"]].rename(columns={"valve/mode": hostile}).to_csv(
        "a.csv"
    )
    (tmp_path / "config.yaml").write_text("names: {pump: {on: {current: 14}}}")

    def ask(*words):
        result = CliRunner().invoke(app, [*words, "a.csv"], catch_exceptions=False)
        assert result.exit_code == 0 and "\x1b[2J" not in result.stdout
        return result.stdout

    assert r"pump -(3 min)-> [red]valve\x1b[2J" in ask("why", hostile)
    assert "In 20 min, with pump held at on" in ask(
        "forecast", hostile, "--ahead", "20m", "--if", "pump=on"
    )
    assert json.loads(ask("changes", "--since", "1h", "--json"))["added"] == []
    assert ask("alerts") == "No alerts.\n"
    assert ["pump", "on", "current", "14"] in [
        line.split()[:4] for line in ask("states").split("\n")
    ]
    assert CliRunner().invoke(app, ["forecast", "pump", "--if", "valve"]).exit_code == 2


def test_a_service_that_is_not_there():
    with pytest.raises(NotReadyError, match="No service answers at 127"):
        streamlearn.RemoteService(f"http://127.0.0.1:{free_port()}/").graph()
    with pytest.raises(ConfigError, match="no service's address"):
        streamlearn.RemoteService("off")


def test_a_drift_s_last_reading_is_told_as_low_normal_or_high():
    frame = plant()[["tank/level"]]
    for step, label in (
        (frame[2_000:].idxmin().iloc[0], "low"),
        (frame[2_000:].idxmax().iloc[0], "high"),
    ):
        [state] = streamlearn.study(frame[:step]).states()
        assert (state.process, state.state, state.time) == ("tank", label, step)
        assert float(state.meaning.split()[1]) == pytest.approx(frame["tank/level"][step], abs=0.1)

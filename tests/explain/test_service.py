"""Questions and alerts through a real broker and a real service."""

import json
import subprocess
from contextlib import suppress

import numpy as np
import pytest

from streamlearn import RemoteService
from streamlearn.errors import NotReadyError, QuestionError
from streamlearn.graph import dated
from tests.brokers import free_port
from tests.service.rig import COMMAND, START, Device, Service

STEPS, CUT, SILENT = 2_000, 1_800, 1_900
PUMP = np.cumsum(np.random.default_rng(0).random(STEPS) < 0.08) % 2


def messages(first, end):
    """The valve follows the pump by three steps until it sticks. The fan falls silent."""
    steps, noise = np.arange(STEPS), np.random.default_rng(1).normal(0, 0.3, (3, STEPS))
    valve = np.roll(PUMP, 3) * (steps < CUT)
    loads = np.add(noise, [14 * PUMP, 5 * valve, 3 * (np.cumsum(noise[0] > 0.5) % 2)])
    return [
        (f"plant/{name}", json.dumps({"time": START + 60 * step, "load": load[step]}).encode())
        for step in range(first, end)
        for name, load in zip(("pump", "valve", "fan"), loads, strict=True)
        if name != "fan" or step < SILENT
    ]


def once_ready(service, question):
    def answered():
        with suppress(NotReadyError):
            return question()

    return service.wait(answered)


def test_a_service_answers_alerts_and_remembers(mosquitto, observe, tmp_path):
    (tmp_path / "config.yaml").write_text("names: {pump: {running: {load: 14}, idle: {load: 0}}}")
    observer, address = observe("streamlearn/#"), f"127.0.0.1:{free_port()}"
    remote = RemoteService(address)

    def alerts():
        """One that was in flight at a crash may come twice."""
        return [*map(json.loads, dict.fromkeys(observer.payloads("streamlearn/alerts")))]

    with Service(tmp_path, mosquitto.url) as service, Device(mosquitto.port) as device:
        service.start("--http", address)
        assert once_ready(service, remote.progress).readings == 0
        device.publish(messages(0, CUT - 10))
        once_ready(service, lambda: remote.graph().about.readings == 3 * (CUT - 10))
        assert {state.process: state.state for state in remote.states()}["pump"] in (
            "running",
            "idle",
        )

        device.publish(messages(CUT - 10, CUT))
        last = dated(START + 60 * (CUT - 1))
        service.wait(lambda: remote.recent("valve").times[-1] == last)
        why = remote.why("valve")
        assert (why.causes[0].process, why.causes[0].delays_s) == ("pump", [180])
        assert "running (load 14" in why.summary
        forecast = remote.forecast("valve", "6m", {"pump": "running"})
        assert forecast.data_until == last
        assert forecast.readings["load"].median[-1] == pytest.approx(5, abs=0.3)
        [node] = (node for node in remote.graph().nodes if node.id == "valve")
        opened = max(node.states, key=lambda state: state.values["load"])
        assert forecast.states[opened.label][-1] > 0.95
        assert remote.response("pump", "valve").occasions > 50
        with pytest.raises(QuestionError, match="Did you mean 'valve'"):
            remote.why("valv")
        asked = subprocess.run([*COMMAND, "why", "valve", "--http", address], capture_output=True)
        assert b"pump -(3 min)-> valve" in asked.stdout
        assert not alerts()

        device.publish(messages(CUT, STEPS))
        service.wait(lambda: {"missed_response", "silent"} <= {alert["kind"] for alert in alerts()})
        told = {(alert["kind"], alert["process"], alert["source"]) for alert in alerts()}
        assert told == {("missed_response", "valve", "pump"), ("silent", "fan", None)}
        timeline = remote.timeline()
        service.kill(everything=True)

        service.start("--http", address)
        resumed = once_ready(service, remote.timeline)
        assert resumed.alerts == timeline.alerts
        assert resumed.changes[: len(timeline.changes)] == timeline.changes
        device.publish(
            [("plant/fan", json.dumps({"time": START + 60 * STEPS, "load": 0}).encode())]
        )
        service.wait(lambda: len(alerts()) > 2)
        assert [(alert["process"], alert["active"]) for alert in alerts()[2:]] == [("fan", False)]
        assert remote.changes(dated(START + 60 * STEPS)).added == []
        assert "Traceback" not in service.log

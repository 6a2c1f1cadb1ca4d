"""One service's life: a full disk, killed helpers, and a restart beside a broker that forgot."""

import json
import resource

from streamlearn.config.loading import load_settings
from streamlearn.store import StateDirectory
from tests.brokers import wait_until
from tests.service.rig import Device, Service, edges, plant


def labels(graph):
    return {node["id"]: {state["label"] for state in node["states"]} for node in graph["nodes"]}


def limit_files(process, size_bytes):
    """To a process, a limit on the size of its files is a full disk."""
    process.rlimit(resource.RLIMIT_FSIZE, (size_bytes, resource.RLIM_INFINITY))


def test_it_carries_on_through_all_of_them(mosquitto, observe, tmp_path):
    messages = plant(1_000, pairs=1)
    flags = "--log-format", "json", "--relearn-every", "1s"
    with (
        Service(tmp_path, mosquitto.url, *flags).start() as service,
        Device(mosquitto.port) as device,
    ):

        def graph_of(readings):
            service.wait(
                lambda: (graph := service.graph()) and graph["graph"]["readings"] == readings
            )
            return service.graph()

        service.wait_until_healthy()
        device.publish(messages[:1_000])
        graph_of(1_000)

        for end in 1_500, 2_000:
            limit_files(service.parts()["link"], 20_000)
            device.publish(messages[end - 500 : end - 250])
            service.wait(lambda: "Nothing is acknowledged" in str(service.health()))
            device.publish(messages[end - 250 : end])
            assert not service.health()["healthy"]
            assert service.health()["readings"] <= end - 250
            if end == 1_500:
                limit_files(service.parts()["link"], resource.RLIM_INFINITY)
            else:  # What the link holds is lost with it, but it has not acknowledged that.
                service.parts()["job"].kill()
                service.parts()["link"].kill()
            service.wait_for_readings(end)
        before = graph_of(len(messages))
        assert edges(before) == {("pump0", "valve0", 180)}
        service.wait_until_healthy()
        service.stop()

        mosquitto.stop()
        mosquitto.start()
        observer = observe("streamlearn/#")
        service.start()
        wait_until(lambda: len(observer.payloads("streamlearn/graph")) >= 2)
        again, after = map(json.loads, observer.payloads("streamlearn/graph")[:2])
        service.stop()

    assert again["graph"]["version"] >= before["graph"]["version"]
    assert after["graph"]["version"] == again["graph"]["version"] + 1
    assert (edges(after), labels(after)) == (edges(before), labels(before))
    assert after["edges"][0]["since"] == before["edges"][0]["since"]
    assert observer.payloads("streamlearn/graph/changes") == []
    [state] = map(json.loads, observer.payloads("streamlearn/state/pump0"))
    assert state["state"] in labels(before)["pump0"]
    assert {json.loads(line)["level"] for line in service.log.splitlines()} >= {"info", "error"}


def test_events_in_flight_at_a_crash_are_sent_at_the_next_start(mosquitto, observe, tmp_path):
    settings = load_settings(overrides={"state_dir": str(tmp_path / "state")})
    with StateDirectory(settings) as state:
        state.write(
            "fact", b"", [("streamlearn/alerts", b"first"), ("streamlearn/alerts", b"last")]
        )
    observer = observe("streamlearn/alerts")
    with Service(tmp_path, mosquitto.url).start() as service:
        wait_until(lambda: len(observer.messages) == 2)
        service.stop()
    assert observer.payloads("streamlearn/alerts") == [b"first", b"last"]
    with StateDirectory(settings) as state:
        assert state.events == []

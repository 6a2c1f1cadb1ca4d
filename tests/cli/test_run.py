"""The whole service, as a user runs it, against a real mosquitto."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import networkx as nx
import pytest

from tests.brokers import wait_until
from tests.service.rig import Service, edges


def graphs(observer):
    return [json.loads(payload) for payload in observer.payloads("streamlearn/graph")]


def wait_for_graph(observer, service, like):
    def arrived():
        assert service.poll() is None, service.output()
        alike = (g for g in graphs(observer)[-1:] if edges(g) == edges(like))
        return any(g["graph"]["readings"] == like["graph"]["readings"] for g in alike)

    wait_until(arrived)


def children(process):
    listed = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    if not listed.exists():
        pytest.skip("this system does not list a process's children")
    return [int(child) for child in listed.read_text().split()]


def is_running(process_id):
    try:
        return "State:\tZ" not in Path(f"/proc/{process_id}/status").read_text()
    except OSError:
        return False


def test_a_replay_settles_to_the_graph_of_learn_and_a_restart_counts_on(
    mosquitto, observe, cli, start, plant_csv
):
    learned = json.loads(cli("learn", plant_csv, "--json").stdout)
    assert edges(learned) == {("pump", "valve", 180)}
    observer = observe("streamlearn/#")
    run = "run", "--broker", mosquitto.url, "--state-dir", "state"
    service = start(*run, "--http", "127.0.0.1:0")
    wait_until(lambda: observer.payloads("streamlearn/status") == [b"online"])
    cli("replay", plant_csv, "--broker", mosquitto.url, "--speed", "max")
    wait_for_graph(observer, service, like=learned)

    subscribe = f"mosquitto_sub -h 127.0.0.1 -p {mosquitto.port} -t streamlearn/graph -C 1 -W 60"
    retained = json.loads(subprocess.check_output(subscribe.split()))
    assert list(nx.node_link_graph(retained, edges="edges").edges) == [("pump", "valve")]
    address = re.search(r"http://[\d.:]+", service.output())[0]
    with build_opener(ProxyHandler({})).open(f"{address}/graph") as response:
        assert edges(json.load(response)) == edges(learned)
    [pump] = (node for node in retained["nodes"] if node["id"] == "pump")
    live = json.loads(observer.payloads("streamlearn/state/pump")[-1])
    assert live["state"] in {state["label"] for state in pump["states"]}
    changes = [json.loads(change) for change in observer.payloads("streamlearn/graph/changes")]
    assert any(edge["target"] == "valve" for change in changes for edge in change["added"])

    service.terminate()
    assert service.wait() == 0
    wait_until(lambda: observer.payloads("streamlearn/status")[-1] == b"offline")
    before = len(graphs(observer))
    service = start(*run, "--http", "off", "--warm-start", plant_csv)
    wait_until(lambda: len(graphs(observer)) > before + 1 or service.poll() is not None)
    wait_for_graph(observer, service, like=learned)
    versions = [graph["graph"]["version"] for graph in graphs(observer)]
    assert versions == sorted(versions)
    assert versions[before + 1] > versions[before] == versions[before - 1]


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_however_it_ends_it_goes_offline_and_leaves_no_process(
    mosquitto, observe, start, how, status
):
    observer = observe("streamlearn/status")
    service = start("run", "--broker", mosquitto.url, "--http", "off")
    wait_until(lambda: observer.payloads("streamlearn/status") == [b"online"])
    helpers = children(service)
    assert len(helpers) == 2
    os.killpg(service.pid, how)  # As a terminal does.
    assert service.wait() == status
    wait_until(lambda: observer.payloads("streamlearn/status") == [b"online", b"offline"])
    wait_until(lambda: not any(map(is_running, helpers)))
    assert "Traceback" not in service.output()


def test_a_wrong_password_ends_it_with_the_cause(stopped_mosquitto, cli, monkeypatch):
    server = stopped_mosquitto.start(stopped_mosquitto.require_password("me", "hunter2"))
    monkeypatch.setenv("STREAMLEARN_USERNAME", "me")
    monkeypatch.setenv("STREAMLEARN_PASSWORD", "hunter3")
    done = cli("run", "--broker", server.url, "--http", "off", status=1)
    assert "refused the user name and password" in done.stderr
    assert "hunter" not in done.stderr


def test_it_logs_in_with_a_certificate_and_a_password_that_it_never_shows(
    stopped_mosquitto, tmp_path
):
    server = stopped_mosquitto
    server.start(server.require_certificate() + server.require_password("me", "hunter2"))
    (tmp_path / "password").write_text("hunter2\n")
    login = "--username me --password-file password --cert-file client.pem --key-file client.key"
    with Service(tmp_path, server.url.replace("mqtt", "mqtts"), *login.split()) as service:
        assert service.start("--ca-file", "stranger.pem").process.wait() == 1
        assert "is not trusted" in service.log
        service.start("--ca-file", "ca.pem").wait_until_healthy()
        shown = service.log + str(service.health())
        service.stop()
    assert "hunter2" not in shown
    assert not any(b"hunter2" in path.read_bytes() for path in service.state.iterdir())

import json
import re
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import msgspec
import networkx as nx
import pytest

from streamlearn.cli import options
from streamlearn.config.loading import load_settings
from streamlearn.graph import About, Changes, Edge, Graph, Node
from streamlearn.simulate import plant_names
from tests.brokers import wait_until

HOSTILE = "[bold]:fire:\x1b[2J\n"
SHOWN = r"[bold]:fire:\x1b[2J\n"


def heavy_imports(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "streamlearn", *arguments]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "typer" in imported
    return imported & {"numpy", "pandas", "numba", "scipy", "river", "networkx"}


def write_recording(path, *messages):
    lines = (
        json.dumps({"received": 1.7e9 + at, "topic": topic, "payload": payload, "retain": False})
        for at, topic, payload in messages
    )
    path.write_text("\n".join(lines))
    return path


def test_help_and_watch_load_no_numeric_stack(mosquitto):
    assert heavy_imports("--help") == set()
    assert heavy_imports("watch", "--broker", mosquitto.url, "--seconds", "1") == set()


def test_learn_prints_the_graph_alone_as_json_or_a_table(cli, plant_csv, tmp_path):
    graph = nx.node_link_graph(json.loads(cli("learn", plant_csv, "--json").stdout), edges="edges")
    assert list(graph.edges(data="delay_s")) == [("pump", "valve", 180)]

    printed = cli("learn", plant_csv, "--out", "graph.graphml").stdout
    assert any("pump -> valve" in line and "3 min" in line for line in printed.splitlines())
    assert list(nx.read_graphml(tmp_path / "graph.graphml").edges) == [("pump", "valve")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("learn absent.csv --json", "absent.csv"),
        ("learn absent.csv --step soon", "step: 'soon' is no length of time"),
        ("learn absent.csv --config absent.yaml", "Cannot read absent.yaml"),
        ("simulate traffic", "either --out FILE or --broker URL"),
    ],
)
def test_an_error_is_one_plain_line(cli, arguments, message):
    done = cli(*arguments.split(), status=1)
    assert done.stdout == ""
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_the_config_in_the_working_directory_is_read(cli, tmp_path):
    (tmp_path / "config.yaml").write_text("stepp: 1s")
    assert 'did you mean "step"?' in cli("learn", "any.csv", status=1).stderr


def test_inspect_shows_sensors_and_skips_and_writes_a_config_that_works(cli, tmp_path):
    name = json.dumps(HOSTILE)
    recording = write_recording(
        tmp_path / "traffic.jsonl",
        *((at, "plant/pump", f'{{"time": {1.7e9 + at - 7}, "a": 9.5}}') for at in range(0, 600, 5)),
        (600, "plant/door", f"{{{name}: true}}"),
        (601, "plant/pump", "{broken"),
    )
    printed = cli("inspect", recording, "--write-config", "starter.yaml").stdout
    rows = [" ".join(line.split()) for line in printed.splitlines()]
    assert "pump a number 120 5 s 7 s behind 9.5" in rows
    assert any(row.startswith(f"door {SHOWN} switch 1") and "true" in row for row in rows)
    assert "The step would be 5 s." in printed
    assert any(row.startswith("1 ") for row in rows[rows.index("Skipped Because") :])

    starter = tmp_path / "starter.yaml"
    assert load_settings(starter) == load_settings()
    starter.write_text(starter.read_text().replace("# - ", "- "))
    assert load_settings(starter).inputs.resolve("door", HOSTILE) is None
    assert "already exists" in cli("inspect", recording, "--write-config", starter, status=1).stderr


def test_inspect_prints_readings_under_their_final_names(cli, tmp_path):
    recording = write_recording(
        tmp_path / "traffic.jsonl", (0, "site1/pump", '{"a": 1}'), (1, "site2/pump", '{"a": 2}')
    )
    printed = cli("inspect", recording, "--readings").stdout
    assert [json.loads(line) for line in printed.splitlines()] == [
        {"process": "site1/pump", "sensor": "a", "value": 1, "time": "2023-11-14T22:13:20Z"},
        {"process": "site2/pump", "sensor": "a", "value": 2, "time": "2023-11-14T22:13:21Z"},
    ]


def test_record_and_inspect_hear_what_simulate_sends(mosquitto, observe, cli, start, tmp_path):
    broker = "--broker", mosquitto.url
    recorder = start("record", *broker, "--subscribe", "#", "--subscribe", "a", "--out", "r.jsonl")
    inspector = start("inspect", *broker, "--readings", "--seconds", "600")
    wait_until(lambda: "Connected" in recorder.output() and "Connected" in inspector.output())
    assert "feeder -> press" in cli("simulate", "production-line", *broker, "--steps", "20").stdout
    observe().publish("a", b"\xff\0")
    observe().publish("last/one", b"42")
    recording = tmp_path / "r.jsonl"
    wait_until(lambda: "last/one" in recording.read_text() and '"one"' in inspector.output())
    for process in recorder, inspector:
        process.terminate()
        assert process.wait() == 0

    lines = [json.loads(line) for line in recording.read_text().splitlines()]
    assert [line["payload_base64"] for line in lines if line["topic"] == "a"] == ["/wA="]
    assert sum(line["topic"] == "plant/feeder" for line in lines) == 20
    assert inspector.output().count('"process":"feeder"') == 20


def test_commands_log_in_with_the_flags_of_run(stopped_mosquitto, cli, tmp_path):
    stopped_mosquitto.start(stopped_mosquitto.require_password("gate", "sesame"))
    (tmp_path / "password").write_text("sesame\n")
    login = "--broker", stopped_mosquitto.url, "--username", "gate", "--password-file", "password"
    assert "Connected" in cli("record", "--out", "r.jsonl", "--seconds", "2", *login).stderr


def test_the_help_names_every_built_in_plant():
    assert all(name in options.PLANTS for name in plant_names())


def test_watch_shows_the_graph_and_its_changes_as_text(mosquitto, observe, start):
    edge = Edge(HOSTILE, "tank", True, 180, (120, 240), 0.3, 0.99, ["ddin"])
    nodes = [Node(HOSTILE, "ready", []), Node("tank", "ready", [])]
    service = observe()
    graph = Graph(about=About(step_s=60), nodes=nodes, edges=[edge])
    service.publish("site/graph", graph.to_json(), retain=True)
    watcher = start("watch", "--broker", mosquitto.url, "--prefix", "site")
    wait_until(lambda: f"{SHOWN} -> tank" in watcher.output())
    changes = msgspec.json.encode(Changes(2, None, [], [edge], []))
    service.publish("site/graph/changes", b"garbage", changes)
    wait_until(lambda: f"- {SHOWN} -> tank, 3 min" in watcher.output())
    assert "Cannot read site/graph/changes" in watcher.output()
    assert "\x1b" not in watcher.output()


def test_the_demo_finds_true_edges(start):
    pytest.importorskip("amqtt")
    demo = start("demo", "--seconds", "300")
    wanted = [f"found {n} of 7 true edges" for n in (6, 7)]
    wait_until(lambda: demo.poll() is not None or any(line in demo.output() for line in wanted))
    address = re.search(r"http://127\.0\.0\.1:\d+/", demo.output())[0]
    with build_opener(ProxyHandler({})).open(address) as page:
        assert b"<title>streamlearn</title>" in page.read()
    demo.terminate()
    assert demo.wait() == 0, demo.output()
    assert any(line in demo.output() for line in wanted)
    assert "Learned edge" in demo.output()
    assert "Traceback" not in demo.output()

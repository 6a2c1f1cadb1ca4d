import json
import random
from datetime import UTC, datetime
from xml.etree import ElementTree

import networkx as nx
import pydot
import pytest

from streamlearn import files
from streamlearn.batch import Batch
from streamlearn.errors import InputError
from streamlearn.files import writing
from streamlearn.files.placement import place
from streamlearn.graph import About, Driver, Edge, Graph, Node
from streamlearn.readings import Reading


def irregular_readings():
    rng = random.Random(0)
    sensors = [("site/pump", "current"), ("pump", "value"), ("a,b", "mode"), ("tank", "time")]
    readings = [
        Reading(
            *rng.choice(sensors),
            rng.choice([rng.gauss(0, 1e3), 1.234, True, False, 'say "hi", twice', None]),
            1.7e9 + rng.choice([rng.randrange(20), rng.uniform(0, 20)]),
        )
        for _ in range(200)
    ]
    return sorted(readings, key=lambda r: (r.time, r.process, r.sensor))


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.csv.gz", "a.parquet"])
def test_readings_read_back_the_same(tmp_path, monkeypatch, name):
    monkeypatch.setattr(writing, "_CELLS_AT_ONCE", 300)
    readings = irregular_readings()
    files.write_readings([Batch.of(readings[:90]), Batch.of(readings[90:])], tmp_path / name)
    back = [reading for batch in files.read([tmp_path / name]) for reading in batch]
    assert list(map(repr, back)) == list(map(repr, readings))


def test_regular_readings_make_a_plain_table(tmp_path):
    readings = [Reading("tank", "level", 2.5, 60.0), Reading("pump", "on", True, 60.0)]
    files.write_readings([Batch.of(readings)], tmp_path / "a.csv")
    lines = (tmp_path / "a.csv").read_text().splitlines()
    assert lines == ["time,pump/on,tank/level", "1970-01-01T00:01:00Z,true,2.5"]


def test_a_failed_write_leaves_the_old_file(save):
    path = save("old")
    with pytest.raises(InputError, match="no readings"):
        files.write_readings([], path)
    assert [(file, file.read_text()) for file in path.parent.iterdir()] == [(path, "old")]


def edge(source, target, delay_s=180.0):
    return Edge(source, target, bool(delay_s), delay_s, (delay_s, delay_s), 0.3, 0.9, ["ddin"])


HOSTILE = ['a" -> "b', "$\\frac{$", "<b>&amp;</b>", "end\\", "bell\x07\n", "泵"]
GRAPH = Graph(
    about=About(
        step_s=60, data_until=datetime(2026, 1, 1, tzinfo=UTC), drivers=[Driver(HOSTILE, 1)]
    ),
    nodes=[Node(name, "ready", ["value"]) for name in ["pump", "tank", "fan", *HOSTILE]],
    edges=[
        *(edge("pump", "tank"), edge("tank", "pump", 30.0), edge("fan", "tank", 0.0)),
        *(edge("fan", name) for name in HOSTILE),
    ],
)


@pytest.fixture
def written(tmp_path):
    def written(suffix, graph=GRAPH):
        files.write_graph(graph, tmp_path / f"graph{suffix}")
        return tmp_path / f"graph{suffix}"

    return written


def test_json(written):
    text = written(".json").read_text(encoding="utf-8")
    assert Graph.from_json(text) == GRAPH
    assert nx.node_link_graph(json.loads(text), edges="edges").has_edge("tank", "pump")


def test_graphml(written):
    loaded = nx.read_graphml(written(".graphml"))
    assert (len(loaded.nodes), len(loaded.edges)) == (9, 9)
    assert loaded.has_edge("fan", "<b>&amp;</b>")
    assert loaded["pump"]["tank"]["delay_s"] == 180
    assert loaded["fan"]["tank"]["directed"] is False
    assert json.loads(loaded["pump"]["tank"]["methods"]) == ["ddin"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # pydot's use of pyparsing
def test_dot(written):
    [loaded] = pydot.graph_from_dot_data(written(".dot").read_text(encoding="utf-8"))
    edges = {(e.get_source(), e.get_destination()): e.get_attributes() for e in loaded.get_edges()}
    assert len(loaded.get_edges()) == 9
    assert edges['"pump"', '"tank"']["label"] == '"3 min"'
    assert edges['"fan"', '"tank"']["dir"] == "none"


def test_names_stay_text_in_a_picture(written):
    texts = {text.text for text in ElementTree.parse(written(".svg")).iterfind(".//{*}text")}
    assert {*HOSTILE[:4], "bell\\x07\\n", "泵", "3 min", "30 s"} <= texts


@pytest.mark.parametrize(("suffix", "start"), [(".PNG", b"\x89PNG"), (".pdf", b"%PDF")])
def test_pictures(written, suffix, start):
    assert written(suffix).read_bytes().startswith(start)
    empty = Graph(about=About(), nodes=[], edges=[])
    assert written(suffix, empty).read_bytes().startswith(start)


@pytest.mark.parametrize("seed", range(5))
def test_processes_never_overlap(seed):
    links = nx.gnm_random_graph(30, 35, seed=seed, directed=True)
    placement = place([edge(str(a), str(b)) for a, b in links.edges])
    names = [spot for spot in placement.row if isinstance(spot, str)]
    for a, b in ((a, b) for a in names for b in names if a < b):
        apart = abs(placement.row[a] - placement.row[b])
        assert placement.column[a] != placement.column[b] or apart > 0.999


def test_causes_are_to_the_left():
    chain = place([edge("c", "b"), edge("b", "a"), edge("c", "a")])
    assert [chain.column[name] for name in "cba"] == [0, 1, 2]


@pytest.mark.parametrize(("name", "cause"), [("a.txt", r"\.graphml"), ("no/a.json", "no folder")])
def test_a_bad_path_is_refused_beforehand(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        files.check_graph_path(tmp_path / name)

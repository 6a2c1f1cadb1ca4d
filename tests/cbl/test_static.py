from pathlib import Path
from statistics import median

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from benchmarks.known_networks import distance, marks, random_network, read_bif, read_published
from streamlearn.config.inputs import Inputs, SensorRule
from streamlearn.config.learning import Cbl, Knowledge, Link
from streamlearn.config.settings import Settings
from streamlearn.errors import ConfigError, InputError
from streamlearn.graph import Graph
from streamlearn.structure.static import learn_static
from tests.cbl.oracle import FIGURE_1

NETWORKS = Path(__file__).parents[3] / "shared" / "data" / "networks"
needs_networks = pytest.mark.skipif(not NETWORKS.exists(), reason="no published networks")
TABLE = FIGURE_1.sample(10_000, seed=0)
AS_NUMBERS = Inputs(sensors={"*": SensorRule(kind="number")})


def learn(table, **settings):
    return learn_static(table, Settings(**settings))


def links(*pairs):
    return tuple(Link(*pair) for pair in pairs)


@needs_networks
@pytest.mark.parametrize(("name", "most"), [("alarm", 4), ("child", 2), ("hepar2", 40)])
def test_published_samples(name, most):
    table, arcs = read_published(NETWORKS / name)
    assert distance(marks(learn(table)), arcs) <= most


@needs_networks
def test_fresh_samples_of_alarm():
    alarm = read_bif(NETWORKS / "alarm" / "alarm.bif.gz")
    found = [marks(learn(alarm.sample(10_000, seed))) for seed in range(5)]
    assert median(distance(each, alarm.arcs) for each in found) <= 2


@pytest.mark.parametrize("missing", [0, 0.2])
def test_random_networks(missing):
    for seed in range(3):
        network = random_network(15, 22, seed)
        table = network.sample(10_000, seed)
        table = table.mask(np.random.default_rng(seed).random(table.shape) < missing)
        assert distance(marks(learn(table)), network.arcs) <= 1


@pytest.mark.parametrize(
    ("rows", "columns", "levels"), [(5000, 60, 2), (80, 30, 3), (1000, 30, 20)]
)
def test_unrelated_columns_have_no_edge(rows, columns, levels):
    assert not learn(
        pd.DataFrame(np.random.default_rng(0).integers(levels, size=(rows, columns)))
    ).edges


@pytest.mark.parametrize("score_pass", [False, True])
def test_the_order_of_the_columns_does_not_matter(score_pass):
    table = random_network(15, 25, seed=0).sample(500, seed=0)
    table = table.assign(copy=table["v1"]).mask(np.random.default_rng(0).random((500, 16)) < 0.05)
    cbl = Cbl(score_pass=score_pass)
    assert learn(table, cbl=cbl) == learn(table.iloc[:, ::-1], cbl=cbl)


def test_an_edge_says_how_strong_how_sure_and_what_happens():
    rows = [("dry", "no")] * 720 + [("dry", "yes")] * 80 + [("wet", "yes")] * 200
    table = pd.DataFrame(rows, columns=["road", "slow"])
    graph = learn(table, knowledge=Knowledge(uninfluenced=("road",)))
    [edge] = Graph.from_json(graph.to_json()).edges

    def entropy(p):
        return -p * np.log(p) - (1 - p) * np.log(1 - p)

    assert (edge.source, edge.target, edge.directed, edge.confidence) == ("road", "slow", True, 1)
    assert edge.strength == pytest.approx(1 - 0.8 * entropy(0.1) / entropy(0.28), abs=0.002)
    assert edge.summary == "when road is wet, slow is yes in 100.0% of rows, against 28.0% overall"
    assert [(s.label, s.share) for s in graph.nodes[0].states] == [("dry", 0.8), ("wet", 0.2)]
    assert graph.about.readings == 2000


def test_a_required_edge_that_the_data_does_not_support_says_so():
    graph = learn(TABLE, knowledge=Knowledge(required=links("AE")))
    [edge] = [edge for edge in graph.edges if (edge.source, edge.target) == ("A", "E")]
    assert edge.directed
    assert edge.strength < 0.002
    assert edge.confidence < 0.1


@pytest.mark.parametrize("score_pass", [False, True])
def test_knowledge_is_obeyed_however_wrong_it_is(score_pass):
    for seed in range(30):
        table = random_network(8, 12, seed).sample(1000, seed)
        a, b, c, d, e, f, *_ = table.columns
        knowledge = Knowledge(
            required=links((a, b), (b, c), (f, c)),
            forbidden=links((c, d), (d, c), (e, a), (a, c), (d, e)),
            uninfluenced=(f,),
        )
        graph = learn(table, knowledge=knowledge, cbl=Cbl(score_pass=score_pass))
        found = marks(graph)
        assert all(knowledge.allows(*arc) for arc in found)
        for link in knowledge.required:
            assert (link.source, link.target) in found
            assert (link.target, link.source) not in found
        assert nx.is_directed_acyclic_graph(graph.to_networkx())


@pytest.mark.parametrize("score_pass", [False, True])
def test_a_known_ordering_directs_every_edge(score_pass):
    names = dict(zip("ABCDE", "QZMAK", strict=True))
    graph = learn(
        TABLE.rename(columns=names), cbl=Cbl(ordering=tuple("QZMAK"), score_pass=score_pass)
    )
    assert marks(graph) == {(names[a], names[b]) for a, b in FIGURE_1.arcs}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"knowledge": Knowledge(uninfluenced=("Bee",))}, "'Bee', which is no column.*'B'"),
        ({"knowledge": Knowledge(required=links("AB", "BC", "CA"))}, "cycle, . -> . -> . -> ."),
        ({"cbl": Cbl(ordering=tuple("ABCDEF"))}, "cbl.ordering names 'F'"),
        ({"cbl": Cbl(ordering=tuple("ABCD"))}, "'E' 0 times"),
        ({"cbl": Cbl(ordering=tuple("ABCDEA"))}, "'A' 2 times"),
        (
            {"cbl": Cbl(ordering=tuple("ABCDE")), "knowledge": Knowledge(required=links("BA"))},
            "B -> A goes against",
        ),
    ],
)
def test_contradictions_are_refused(settings, message):
    with pytest.raises(ConfigError, match=message):
        learn(TABLE, **settings)


@pytest.mark.parametrize(
    ("table", "message"),
    [(TABLE[:0], "nothing to learn"), (TABLE[[]], "nothing"), (TABLE[["A", "A"]], "named 'A'")],
)
def test_unusable_tables_are_refused(table, message):
    with pytest.raises(InputError, match=message):
        learn(table)


def test_identifiers_constants_and_empty_columns_stay_out_of_the_way():
    table = TABLE.sort_values("A").assign(
        row=range(10_000),
        name=[f"unit {n}" for n in range(10_000)],
        when=pd.date_range("2020", periods=10_000, freq="min"),
        empty=np.nan,
        same="x",
    )
    graph = learn(table)
    assert distance(marks(graph), FIGURE_1.arcs) == 0
    statuses = {node.id: node.status for node in graph.nodes if node.status != "ready"}
    assert statuses == dict.fromkeys(["row", "name", "when", "empty"], "learning") | {
        "same": "constant"
    }


@pytest.mark.parametrize("dtype", ["bool", "boolean", "Int8", "float32", "str", "category", object])
def test_any_type_of_column_gives_the_same_edges(dtype):
    assert distance(marks(learn(TABLE.astype(dtype))), FIGURE_1.arcs) == 0


def test_many_measurements_are_binned_only_on_request():
    walk = pd.DataFrame(
        np.random.default_rng(0).normal(size=(5000, 4)).cumsum(1), columns=[*"abcd"]
    )
    walk.loc[0, "a"] = np.inf
    with pytest.raises(InputError, match="4 columns, such as 'a', hold measurements"):
        learn(walk)
    assert (
        distance(marks(learn(walk, inputs=AS_NUMBERS)), {("a", "b"), ("b", "c"), ("c", "d")}) == 0
    )


def test_a_common_value_has_a_bin_to_itself():
    power = np.r_[np.zeros(950), np.linspace(1, 2, 50)]
    [node] = learn(pd.DataFrame({"power": power})).nodes
    assert [(s.label, s.share) for s in node.states] == [("0", 0.95), ("1 to 2", 0.05)]


def test_inputs_leave_columns_out_and_mark_numbers_as_codes():
    table = pd.DataFrame({"zone": np.arange(6000) % 300, "note": 0})
    inputs = Inputs(exclude=("note",), sensors={"zone": SensorRule(kind="category")})
    [node] = learn(table, inputs=inputs).nodes
    assert (len(node.states), node.states[-1].label, node.states[-1].share) == (
        256,
        "(other)",
        0.15,
    )


def test_one_row_is_no_error():
    assert not learn(TABLE[:1]).edges


@pytest.mark.parametrize("score_pass", [False, True])
@pytest.mark.parametrize("noise", [0.1, 0.03])
def test_a_tight_chain_of_measurements_gains_no_shortcut(noise, score_pass):
    steps = np.random.default_rng(0).normal(size=(10_000, 4)) * [1, noise, noise, noise]
    table = pd.DataFrame(steps.cumsum(1), columns=[*"abcd"])
    graph = learn(table, inputs=AS_NUMBERS, cbl=Cbl(score_pass=score_pass))
    assert distance(marks(graph), {("a", "b"), ("b", "c"), ("c", "d")}) == 0


def test_a_measurement_in_two_units_keeps_its_edge():
    celsius, noise = np.random.default_rng(0).normal(size=(2, 10_000))
    table = pd.DataFrame({"c": celsius, "f": celsius * 1.8 + 32, "fan": celsius + noise > 0})
    graph = learn(table).to_networkx()
    assert nx.is_tree(graph)

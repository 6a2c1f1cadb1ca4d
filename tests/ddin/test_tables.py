"""The paper's family model, against plain counting."""

import math
from collections import Counter
from itertools import product

import msgspec
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import streamlearn
from streamlearn.config.durations import Span
from streamlearn.config.learning import Ddin, Knowledge, Link
from streamlearn.config.settings import Settings
from streamlearn.errors import ConfigError
from streamlearn.structure.ddin.tables import learn_tables
from streamlearn.structure.ddin.tables.family import parent
from tests.ddin.plants import fitted, follower, history_of, switch, works

A, B, C, D = range(4)
STEPS, RUN = 2_000, 5


@pytest.fixture(scope="module")
def signals():
    """a acts on b after one step and on c after two. d is alone."""
    rng = np.random.default_rng(0)
    a = switch(rng, STEPS, 0.4)
    values = [a, follower(rng, a, 1), follower(rng, a, 2), switch(rng, STEPS)]
    return fitted(history_of({f"{p}/on": v for p, v in zip("abcd", values, strict=True)}, RUN))[1]


def tables(signals, knowledge=Knowledge(), **ddin):  # noqa: B008
    settings = Settings(ddin=Ddin(family="tables", **ddin), knowledge=knowledge)
    return learn_tables(signals, settings, 60)


def arcs(network):
    return {(term.source, child) for child, terms in network.parents.items() for term in terms}


def cells(signals, child, sources, alpha):
    """(row, outcome) for each step. A row holds only what is within its run."""
    columns = [(child, 1), *product(sources, range(alpha + 1))]
    return [
        (
            tuple(signals[s].path[t - delay] if delay <= t % RUN else None for s, delay in columns),
            signals[child].path[t],
        )
        for t in range(STEPS)
    ]


def plain_log_likelihood(seen):
    rows = Counter(row for row, _ in seen)
    return sum(n * math.log(n / rows[row]) for (row, _), n in Counter(seen).items())


@pytest.mark.parametrize("alpha", [0, 1, 2, 4])
@pytest.mark.parametrize("sources", [(), (A,), (A, D)])
def test_the_likelihood_is_that_of_plain_counts(signals, alpha, sources):
    family = tables(signals, alpha=alpha, structure="required").families[C]
    expected = plain_log_likelihood(cells(signals, C, sources, alpha))
    assert family.log_likelihood(frozenset(map(parent, sources))) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("settings", "price"),
    [({}, math.log(STEPS) / 2), ({"bic_constant": 5}, math.log(STEPS) / 5), ({"score": "aic"}, 1)],
)
def test_the_score_charges_for_each_parameter(signals, settings, price):
    family = tables(signals, structure="required", **settings).families[C]
    parameters = 2 + 2 * 2**2 + 2 * 2**3  # at a run's first step, its second, and the rest
    expected = plain_log_likelihood(cells(signals, C, [A], 2)) - price * parameters
    assert family.score(frozenset({parent(A)})) == pytest.approx(expected)


@pytest.mark.parametrize("prior", [0.5, 5])
def test_a_table_is_the_dirichlets_posterior_mean(signals, prior):
    network = tables(signals, dirichlet_prior=prior)
    table, seen = network.families[C].table(network.parents[C]), cells(signals, C, [A], 2)
    counts = Counter(seen)
    expected = [
        (counts[row, 1] + prior) / (counts[row, 0] + counts[row, 1] + 2 * prior) for row, _ in seen
    ]
    assert table.lookup(network.data.keys(table.columns))[:, 1] == pytest.approx(expected)
    assert table.lookup(np.array([12_345], np.uint64)).tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize("score", ["bic", "aic"])
def test_the_search_finds_the_best_of_all_structures(signals, score):
    network = tables(signals[:3], score=score, tabu_length=10, restarts=5)
    pairs, scored = [(s, c) for s in range(3) for c in range(3) if s != c], []
    for chosen in product([False, True], repeat=len(pairs)):
        edges = {pair for pair, kept in zip(pairs, chosen, strict=True) if kept}
        if nx.is_directed_acyclic_graph(nx.DiGraph(list(edges))):
            parents = [frozenset(parent(s) for s, c in edges if c == child) for child in range(3)]
            scored.append((sum(network.families[c].score(parents[c]) for c in range(3)), edges))
    assert arcs(network) == max(scored)[1] == {(A, B), (A, C)}


def test_alpha_bounds_the_delays_that_are_seen(signals):
    edges = tables(signals, alpha=2).influences()
    assert [(e.source, e.target, e.term.delay) for e in edges] == [("a", "b", 1), ("a", "c", 2)]
    assert (A, C) not in arcs(tables(signals, alpha=1))
    assert tables(signals, alpha=10**9).data.alpha == RUN - 1
    by_time = Settings(max_delay=Span("3m"), ddin=Ddin(family="tables"))
    assert learn_tables(signals, by_time, 60).data.alpha == 3


def test_a_link_within_the_step_has_no_direction():
    rng = np.random.default_rng(1)
    a = switch(rng, STEPS, 0.5)
    _, pair = fitted(history_of({"a/on": a, "b/on": follower(rng, a, 0)}))
    [edge] = tables(pair, alpha=0).influences()
    assert (edge.term.delay, edge.directed) == (0, False)


def test_the_limits_hold(signals):
    assert arcs(tables(signals, max_parameters=16)) == {(A, B), (A, C)}
    assert arcs(tables(signals, max_parameters=15)) == set()
    assert arcs(tables(signals, max_parents=0)) == set()
    crowded = tables(signals, structure="random", max_parents=1)
    assert max(map(len, crowded.parents.values())) == 1


def test_the_tree_is_the_heaviest_that_spans(signals):
    network = tables(signals, structure="tree")

    def weight(edges):
        score = {c: family.score for c, family in network.families.items()}
        return sum(score[c](frozenset({parent(s)})) - score[c](frozenset()) for s, c in edges)

    choices = ({(s, c) for c, s in enumerate(of) if s != c} for of in product(range(4), repeat=4))
    trees = [e for e in choices if len(e) == 3 and nx.is_arborescence(nx.DiGraph(list(e)))]
    assert arcs(network) == max(trees, key=weight)


def test_a_random_structure_is_as_dense_as_the_papers_and_acyclic(signals):
    edges = arcs(tables(signals, structure="random"))
    assert len(edges) == 6
    assert nx.is_directed_acyclic_graph(nx.DiGraph(list(edges)))


@pytest.mark.parametrize("structure", ["search", "tree", "random", "required"])
def test_knowledge_is_obeyed_however_wrong(signals, structure):
    knowledge = Knowledge((Link("d", "a"),), (Link("a", "b"),), uninfluenced=("c",))
    edges = arcs(tables(signals, knowledge, structure=structure, restarts=3, tabu_length=3))
    assert (D, A) in edges
    assert (A, B) not in edges
    assert all(child != C for _, child in edges)


def test_a_cycle_of_required_edges_is_refused(signals):
    with pytest.raises(ConfigError, match="b -> a closes a cycle"):
        tables(signals, Knowledge((Link("a", "b"), Link("b", "a"))))


@pytest.mark.parametrize("setting", [{"alpha": 1}, {"structure": "tree"}])
def test_the_tables_settings_are_refused_for_another_family(setting):
    with pytest.raises(msgspec.ValidationError, match="set family: tables"):
        msgspec.convert(setting, Ddin)


@pytest.mark.parametrize(
    ("child", "other"), [("valve/open", "tank/level"), ("tank/level", "valve/open")]
)
def test_learn_gives_a_graph_from_a_config_that_selects_tables(tmp_path, child, other):
    (config := tmp_path / "config.yaml").write_text("ddin: {family: tables, alpha: 3}")
    times = pd.date_range("2026-01-05", periods=6_000, freq="min", tz="UTC")
    frame = pd.DataFrame(works(0, 6_000), times).drop(columns=other)
    [edge], (process, sensor) = streamlearn.learn(frame, config=config).edges, child.split("/")
    assert (edge.source, edge.target, edge.delay_range_s) == ("pump", process, (0, 180))
    assert edge.delay_s == {"valve": 120, "tank": 180}[process]
    assert sensor in edge.summary

"""Jobs and published graphs as drawings, one character a job: a digit is the delay of the edge
from a to b in steps, and "." is no edge."""

import itertools
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamlearn.config.durations import Span
from streamlearn.graph import About, Edge, Graph, Node, State
from streamlearn.pipeline import Publisher

START = datetime(2026, 3, 2, tzinfo=UTC)


def edge(delay, confidence=0.99, ends="ab", spread=0):
    span = (60.0 * (delay - spread), 60.0 * (delay + spread))
    return Edge(
        *ends, delay > 0, 60.0 * delay, span, 0.3, confidence, ["ddin"], None, f"{delay} min"
    )


def job(number, edges, nodes="abc", status="ready"):
    about = About(data_until=START + timedelta(minutes=number), step_s=60, readings=number)
    return Graph(about=about, nodes=[Node(name, status, ["s"]) for name in nodes], edges=edges)


def published(jobs, **options):
    publisher, line = Publisher(), ""
    for number, mark in enumerate(jobs):
        edges = [] if mark == "." else [edge(int(mark), **options)]
        graph, _ = publisher.update(job(number, edges), {})
        line += f"{graph.edges[0].delay_s / 60:g}" if graph.edges else "."
    return line


@pytest.mark.parametrize(
    ("options", "jobs", "expected"),
    [
        ({"confidence": 0.5}, "3", "3"),
        ({}, "..3333......", "...33333...."),
        ({}, "..3.3.3.....", "............"),
        ({}, "33.33..33.33", "333333333333"),
        ({"confidence": 0.6}, ".333333." + "3" * 14, "." * 21 + "3"),
        ({}, "333777777", "333337777"),
        ({}, "3334434444333", "3333333333333"),
        ({}, "3" + "4" * 13, "3" * 12 + "44"),
        ({"spread": 1}, "3" + "4" * 30, "3" * 31),
        ({}, "3...333333", "333......3"),
    ],
)
def test_edges_follow_the_jobs_once_a_difference_has_lasted(options, jobs, expected):
    assert published(jobs, **options) == expected


def test_a_borderline_edge_that_comes_and_goes_changes_at_most_twice_in_100_jobs():
    changes = []
    for seed in range(50):
        flips = np.random.default_rng(seed).random(100) < 0.25
        line = published(["3" if on else "." for on in np.cumsum(flips) % 2], confidence=0.6)
        changes.append(sum(one != other for one, other in itertools.pairwise(line)))
    assert np.mean(np.array(changes) <= 2) >= 0.9


def test_jobs_on_nearly_the_same_data_count_for_little():
    publisher = Publisher(history=Span(6_400))
    publisher.update(job(100_000, [edge(3)]), {})
    lingered = [publisher.update(job(100_000 + n, []), {})[0].edges != [] for n in range(1, 300)]
    assert sum(lingered) == pytest.approx(0.03 * 6_400, abs=1)


def test_changes_version_and_since():
    publisher = Publisher()
    first, changes = publisher.update(job(0, [edge(3)]), {})
    assert (first.about.version, changes.version, changes.added) == (1, 1, first.edges)

    results = [publisher.update(job(n, [edge(7), edge(2, ends="bc")]), {}) for n in (1, 2, 3)]
    assert [graph.about.version for graph, _ in results] == [2, 3, 4]
    assert results[0][1] is None
    assert results[0][0].edges[0].summary == "3 min"
    assert [(e.source, e.delay_s) for e in results[1][1].added] == [("b", 120)]
    assert [(e.source, e.delay_s) for e in results[2][1].changed] == [("a", 420)]
    assert [e.since for e in results[2][0].edges] == [START, START + timedelta(minutes=2)]


def test_processes_that_have_just_become_ready_or_have_gone_are_not_damped():
    publisher = Publisher()
    publisher.update(job(0, [], status="learning"), {})
    assert publisher.update(job(1, [edge(3, confidence=0.6)]), {})[0].edges
    assert not publisher.update(job(2, [], nodes="ac"), {})[0].edges


def test_a_link_with_no_direction_is_the_same_either_way_round():
    publisher = Publisher()
    publisher.update(job(0, [edge(0)]), {})
    assert publisher.update(job(1, [edge(0, ends="ba")]), {})[1] is None
    assert publisher.settled


def test_the_live_models_states_replace_the_jobs():
    states = {"a": [State("s1", "current 14", 1.0)], "b": []}
    graph, _ = Publisher().update(job(0, []), states)
    assert [node.states for node in graph.nodes] == [states["a"], [], []]


PAIRS = [[], [edge(0)], [edge(0, ends="ba")], [edge(2)], [edge(3, 0.6)], [edge(5, ends="ba")]]


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from([*PAIRS, PAIRS[3] + PAIRS[5]]), min_size=1, max_size=30))
def test_changes_add_up_to_the_graph_which_settles_when_the_stream_is_quiet(jobs):
    def outline(edges):
        return {
            (frozenset((e.source, e.target)), e.directed and e.source, e.delay_s) for e in edges
        }

    publisher, followed = Publisher(), {}
    for number, edges in [*enumerate(jobs), (len(jobs) - 1, jobs[-1])]:
        graph, changes = publisher.update(job(number, edges), {})
        if changes:
            followed |= {(e.source, e.target): e for e in changes.added + changes.changed}
            for removed in changes.removed:
                del followed[removed.source, removed.target]
        assert outline(followed.values()) == outline(graph.edges)
        assert len(graph.edges) == 1 or all(e.directed for e in graph.edges)
        assert publisher.settled == (outline(graph.edges) == outline(edges))
    assert publisher.settled

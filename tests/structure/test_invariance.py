"""The graph depends on the readings, and not on how they are named, sent or worked on."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from streamlearn import Pipeline, Settings, files, learn
from streamlearn.structure import learn_structure
from tests.structure.plants import loggers, responses, wiring


@pytest.fixture(scope="module")
def frame():
    """Machines, smooth readings, words, gaps, a loop and a same-step link."""
    rng = np.random.default_rng(0)
    plants = (
        loggers.lost_readings,
        responses.words,
        wiring.same_step_pair,
        wiring.smooth_loop_of_three,
    )
    frames = [make(rng).frame.rename(columns=f"{n}_{{}}".format) for n, make in enumerate(plants)]
    return pd.concat(frames, axis=1)[:1_500]


@pytest.fixture(scope="module")
def graph(frame):
    graph = learn(frame)
    assert len(graph.edges) == 8
    return graph


def outline(graph, name=str):
    """An undirected link may be written either way round."""
    return {
        (tuple if e.directed else frozenset)((name(e.source), name(e.target))): e.delay_s
        for e in graph.edges
    }


def filled(frame, pieces=1, rng=None, live=False):
    pipeline = Pipeline(live=live)
    for batch in files.frame_batches(frame):
        cuts = sorted(rng.integers(len(batch), size=pieces - 1)) if rng else []
        for start, end in pairwise([0, *cuts, len(batch)]):
            pipeline.add_readings(batch[start:end])
    pipeline.flush()
    return pipeline


def test_the_order_of_columns_makes_no_difference(frame, graph, rng):
    assert learn(frame[rng.permutation(frame.columns)]) == graph


def test_names_make_no_difference(frame, graph):
    old = [node.id for node in graph.nodes]
    new = dict(zip(old, (f"unit{99 - n}" for n in range(len(old))), strict=True))
    renamed = learn(frame.rename(columns=lambda c: "/".join(new.get(p, p) for p in c.split("/"))))
    assert outline(renamed) == outline(graph, new.get)
    for figure in "strength", "confidence":
        before, after = (sorted(getattr(e, figure) for e in g.edges) for g in (graph, renamed))
        assert after == pytest.approx(before, abs=0.02)


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e15, 0), (-1, 0), (1, 1e9)])
def test_units_make_no_difference(frame, graph, scale, offset):
    converted = frame.assign(**(frame.select_dtypes("number") * scale + offset))
    assert outline(learn(converted)) == outline(graph)


def test_a_shift_by_whole_weeks_makes_no_difference(frame, graph):
    assert learn(frame.shift(freq=pd.Timedelta(weeks=30))).edges == graph.edges


@pytest.mark.parametrize(("pieces", "live"), [(3, True), (300, False)])
def test_any_chunking_gives_the_same_graph(frame, graph, rng, pieces, live):
    assert filled(frame, pieces, rng, live).learn() == graph


def test_threads_give_the_graph_of_a_plain_map(frame):
    history = filled(frame).history()
    with ThreadPoolExecutor(4) as pool:
        threaded = learn_structure(history, Settings(), pool.map)
    assert threaded.graph == learn_structure(history, Settings(), map).graph


def test_progress_completes_each_stage_and_changes_nothing(frame, graph):
    calls = []
    assert filled(frame).learn(progress=lambda *call: calls.append(call)) == graph
    assert all(0 <= done <= total for _, done, total in calls)
    last = {stage: done == total for stage, done, total in calls}
    assert last and all(last.values())

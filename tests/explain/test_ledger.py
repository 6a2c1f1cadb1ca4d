import msgspec
import numpy as np

from streamlearn.answers import Alert
from streamlearn.explain import ledger as module
from streamlearn.explain.ledger import Fault, Ledger
from streamlearn.graph import About, Edge, Graph, dated

ALL = "silent", "unfamiliar", "missed_response"


def graph(version, delays):
    edges = [
        Edge(*pair, True, delay, (delay, delay), 0.5, 0.9, ["ddin"])
        for pair, delay in delays.items()
    ]
    return Graph(about=About(version=version, data_until=dated(version)), nodes=[], edges=edges)


def test_differences_agree_with_the_graphs_themselves_as_far_back_as_is_kept(monkeypatch):
    monkeypatch.setattr(module, "MOST_VERSIONS", 10)
    random, ledger, versions = np.random.default_rng(0), Ledger(), {}
    for version in range(1, 40):
        versions[version] = {
            p: float(random.integers(2)) for p in ("ab", "ba", "ac", "cd") if random.random() < 0.6
        }
        ledger = ledger.with_graph(graph(version, versions[version]))
        ledger = msgspec.json.decode(msgspec.json.encode(ledger), type=Ledger)
    assert len(ledger.changes) == 10
    for since in range(45):
        found, now = ledger.difference(dated(since), graph(39, versions[39])), versions[39]
        assert found.since == max(dated(since), ledger.base_time)
        then = versions[min(int(found.since.timestamp()), 39)]
        assert {e.source + e.target for e in found.added} == now.keys() - then.keys()
        assert {e.source + e.target for e in found.removed} == then.keys() - now.keys()
        moved = {(p, then[p], now[p]) for p in now.keys() & then.keys() if now[p] != then[p]}
        assert {(a.source + a.target, a.delay_s, b.delay_s) for a, b in found.changed} == moved


def test_large_changes_are_bounded_by_their_edges(monkeypatch):
    monkeypatch.setattr(module, "MOST_EDGES", 5)
    ledger = Ledger()
    for version in range(1, 9):
        ledger = ledger.with_graph(graph(version, dict.fromkeys(("ab", "bc"), version)))
    assert [change.version for change in ledger.changes] == [6, 7, 8]
    assert ledger.with_graph(graph(9, dict.fromkeys(("ab", "bc"), 8))) is ledger


def test_each_fault_is_told_once_however_often_it_is_found():
    ledger, last = Ledger(), 0

    def review(now, *spans, kinds=ALL):
        nonlocal ledger, last
        faults = [
            Fault(Alert("unfamiliar", "pump", dated(a), ""), b and dated(b)) for a, b in spans
        ]
        ledger, news = ledger.with_faults(faults, kinds, dated(last), dated(now))
        last = now
        return [(alert.time.timestamp(), alert.active) for alert in news]

    assert review(10, (5, None)) == [(5, True)]
    assert review(20, (6, None)) == []
    assert review(25, kinds=["silent"]) == []
    assert review(30, (5, 28)) == [(28, False)]
    assert review(40, (1, 2), (5, None)) == []
    assert review(50, (5, 28), (42, 44), (48, None)) == [(42, True), (44, False), (48, True)]
    assert review(60) == [(60, False)]
    assert ledger.active == []
    assert len(ledger.timeline().alerts) == 6

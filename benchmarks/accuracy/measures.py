"""Each measure: the trials that it needs, and the rows that it makes of their results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf, isnan
from statistics import fmean, median
from typing import Any

from msgspec.structs import replace

from benchmarks.accuracy import recordings, streams
from benchmarks.accuracy.recordings import Outcome
from benchmarks.accuracy.table import Row
from benchmarks.accuracy.yardstick import Yardstick
from streamlearn.graph import Graph
from streamlearn.simulate import plant_names

_SEEDS = range(3)
_SCENARIOS = [
    "machines",
    "noisy",
    "shifts",
    "gaps",
    "quick",
    "distant",
    "flows",
    "weather",
    "building",
]
_PUBLIC = ["lathe", "danube", "telecom", "antivirus", "ingestion"]
_STEADY = ["machines", "building"]
_CHANGING = [("machines", 0), ("machines", 1), ("traffic", 0)]

Trial = tuple[Any, ...]
"""A function, and its arguments after the yardstick. Measures share equal trials."""


@dataclass(frozen=True)
class Measure:
    trials: Sequence[Trial]
    rows: Callable[[Yardstick, list[Any]], Iterator[Row]]


def _f1_row(measure: str, outcomes: Sequence[Outcome], least: float | None) -> Row:
    f1 = fmean(outcome.score["f1"] for outcome in outcomes)
    missing, false, true = (sum(o.score[k] for o in outcomes) for k in ("missing", "false", "true"))
    figure = f"{f1:.3f} ({missing:g} of {true:g} missing, {false:g} false)"
    if least is None:
        return Row(measure, "", figure)
    return Row(measure, f"≥ {least:.3g}", figure, round(f1 - least, 9) >= 0)


def _share_row(measure: str, part: float, whole: float, least: float) -> Row:
    share = part / whole if whole else 0
    return Row(measure, f"≥ {least:.0%}", f"{share:.1%} of {whole:g}", share >= least)


def _right(score: dict[str, float]) -> float:
    return score["true"] - score["missing"]


def _scenario(name: str, yardstick: Yardstick, outcomes: list[Outcome]) -> Iterator[Row]:
    least = 0.9 if name == "distant" else min(0.97, (1 + yardstick.best_peer(name)) / 2)
    yield _f1_row(f"`{name}`, F1 over {len(outcomes)} seeds", outcomes, least)


def _unrelated(_: Yardstick, outcomes: list[Outcome]) -> Iterator[Row]:
    empty = sum(not outcome.graph.edges for outcome in outcomes)
    yield Row("`unrelated`, seeds with no edge", "≥ 19", f"{empty} of {len(outcomes)}", empty >= 19)


def _delays(_: Yardstick, outcomes: list[Outcome]) -> Iterator[Row]:
    on_time = sum(outcome.score["delays_right"] for outcome in outcomes)
    found = sum(_right(outcome.score) for outcome in outcomes)
    yield _share_row("Delay within one step, of the true edges found", on_time, found, 0.95)
    covered, widths = 0, []
    for outcome in outcomes:
        step_s = outcome.truth["step_seconds"]
        true = {(e["source"], e["target"]): e["delay_steps"] for e in outcome.truth["edges"]}
        for edge in outcome.graph.edges:
            if (delay := true.get((edge.source, edge.target))) is not None:
                least, most = edge.delay_range_s
                covered += least <= delay * step_s <= most
                widths.append((most - least) / step_s)
    yield _share_row("`delay_range_s` covers the true delay", covered, len(widths), 0.9)
    width = median(widths or [inf])
    yield Row("Median width of `delay_range_s`, in steps", "≤ 3", f"{width:g}", width <= 3)


def _confidence(yardstick: Yardstick, outcomes: list[Outcome]) -> Iterator[Row]:
    right, false = 0.0, 0.0
    for outcome in outcomes:
        confident = [edge for edge in outcome.graph.edges if edge.confidence >= 0.9]
        score = yardstick.score(replace(outcome.graph, edges=confident), outcome.truth)
        right, false = right + _right(score), false + score["false"]
    found = sum(_right(outcome.score) for outcome in outcomes)
    yield _share_row("Edges with confidence ≥ 0.9 that are true", right, right + false, 0.9)
    yield _share_row("True edges found that have confidence ≥ 0.9", right, found, 0.8)


def _public(yardstick: Yardstick, outcomes: list[Outcome]) -> Iterator[Row]:
    peers = [yardstick.best_peer(name) for name in _PUBLIC]
    for name, outcome, peer in zip(_PUBLIC, outcomes, peers, strict=True):
        yield _f1_row(f"`{name}`, F1 (best peer {peer:.2f})", [outcome], peer - 0.05)
    f1, least = fmean(outcome.score["f1"] for outcome in outcomes), 1.5 * fmean(peers)
    yield Row("Those five recordings, mean F1", f"≥ {least:.3f}", f"{f1:.3f}", f1 >= least)


def _danube(_: Yardstick, outcomes: list[Outcome]) -> Iterator[Row]:
    f1 = outcomes[0].score["pairs_f1"]
    yield Row("`danube`, F1 without direction", "≥ 0.85", f"{f1:.3f}", f1 >= 0.85)


def _ctown(_: Yardstick, outcomes: list[Outcome]) -> Iterator[Row]:
    rules, edges = _right(outcomes[0].score), len(outcomes[0].graph.edges)
    figure, met = f"{rules:g} in {edges} edges", rules >= 8 and edges <= 45
    yield Row("`ctown`, control rules found", "≥ 8 of 9, in ≤ 45 edges", figure, met)


def _office(_: Yardstick, graphs: list[Graph]) -> Iterator[Row]:
    edges = graphs[0].edges
    links = [
        f"{edge.source} {'→' if edge.directed else 'with'} {edge.target}"
        for edge in edges
        if {edge.source, edge.target} == {"Occupancy", "Light"}
    ]
    figure = f"{', '.join(links) or 'no link'}, among {len(edges)} edges"
    yield Row("The office recording", "Links occupancy with light", figure, bool(links))


def _on_change(_: Yardstick, outcomes: list[Outcome]) -> Iterator[Row]:
    yield _f1_row(f"`building` logged on change, F1 over {len(outcomes)} seeds", outcomes, 0.9)


def _simulators(_: Yardstick, outcomes: list[Outcome]) -> Iterator[Row]:
    for name, outcome in zip(plant_names(), outcomes, strict=True):
        yield _f1_row(f"`simulate {name}`, F1", [outcome], None)


def _flapping(_: Yardstick, counts: list[int]) -> Iterator[Row]:
    for name, count in zip(_STEADY, counts, strict=True):
        measure = f"Steady {_title(name)}, changes published in {streams.STEADY_JOBS} jobs"
        yield Row(measure, "≤ 2", str(count), count <= 2)


def _change(_: Yardstick, results: list[dict[str, float]]) -> Iterator[Row]:
    kinds = {"added": "An edge added", "removed": "An edge removed", "moved": "A delay changed"}
    for kind, title in kinds.items():
        waits = [result[kind] for result in results]
        each = (f"{_title(name)} {_wait(w)}" for (name, _), w in zip(_CHANGING, waits, strict=True))
        measure = f"{title}: share of the history until it is published"
        yield Row(measure, "≤ 25%", ", ".join(each), all(wait <= 0.25 for wait in waits))


def _title(name: str) -> str:
    return f"`{name}`" if name == "machines" else f"`simulate {name}`"


def _wait(share: float) -> str:
    if isnan(share):
        return "wrong beforehand"
    longest = streams.JOBS_AFTER_A_CHANGE / streams.JOBS_A_HISTORY
    return f"over {longest:.0%}" if share == inf else f"{share:.0%}"


def _runs(names: Sequence[str], seeds: range = _SEEDS) -> list[Trial]:
    return [(recordings.scenario, name, seed) for name in names for seed in seeds]


MEASURES = {
    **{name: Measure(_runs([name]), partial(_scenario, name)) for name in _SCENARIOS},
    "unrelated": Measure(_runs(["unrelated"], range(20)), _unrelated),
    "delays": Measure(_runs(_SCENARIOS), _delays),
    "confidence": Measure(_runs([*_SCENARIOS, "unrelated"]), _confidence),
    "on-change": Measure([(recordings.building_on_change, seed) for seed in _SEEDS], _on_change),
    "plants": Measure([(recordings.public_plant, name) for name in _PUBLIC], _public),
    "danube": Measure([(recordings.public_plant, "danube")], _danube),
    "ctown": Measure([(recordings.public_plant, "ctown")], _ctown),
    "office": Measure([(recordings.office,)], _office),
    "simulators": Measure([(recordings.simulator, name, 0) for name in plant_names()], _simulators),
    "flapping": Measure([(streams.flapping, name) for name in _STEADY], _flapping),
    "change": Measure([(streams.noticing, *case) for case in _CHANGING], _change),
}

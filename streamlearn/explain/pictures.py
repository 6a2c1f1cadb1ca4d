"""What the web view draws: an edge's response, a process's latest readings, and progress."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from streamlearn.answers import Arrival, Curve, EdgeResponse, Progress, Recent, Spell
from streamlearn.config.durations import spoken
from streamlearn.errors import QuestionError
from streamlearn.explain.guesses import cues
from streamlearn.explain.situation import Situation
from streamlearn.explain.traces import StateTrace, Trace
from streamlearn.graph import Edge, LiveState, dated
from streamlearn.history import Column, History
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.learner import LEAST_STEPS
from streamlearn.structure.series import Steps

MOST_RECENT_STEPS = 20_000
_MOST_OCCASIONS = 1_000
_NINE_IN_TEN = 1.645  # standard errors


def response(situation: Situation, edge: Edge) -> EdgeResponse:
    """Of all that the source does, it shows what the target answers most clearly."""
    step_s = situation.history.step_s
    delay = round(edge.delay_s / step_s)
    offsets = np.arange(-max(delay // 2, 3), max(2 * delay, delay + 10) + 1)
    options = [
        option
        for source in situation.leading(edge.source)
        for target in situation.leading(edge.target)
        for option in _options(source, target, delay, offsets)
    ]
    if not options:
        raise QuestionError(
            f"{edge.source} has changed too seldom to show how {edge.target} responds."
        )
    _, cause, outcome, series, cued = max(options, key=lambda option: option[0])
    around = series[cued[:, None] + offsets]
    mean, error = around.mean(axis=0), _NINE_IN_TEN * around.std(axis=0, ddof=1) / len(cued) ** 0.5
    bands = np.clip([mean, mean - error, mean + error], series.min(), series.max())
    curve = Curve(*([float(f"{value:.5g}") for value in band] for band in bands))
    delays_s, usual = (offsets * step_s).round(6).tolist(), float(f"{series.mean():.5g}")
    return EdgeResponse(edge.source, edge.target, cause, outcome, len(cued), delays_s, curve, usual)


def _options(
    source: Trace, target: Trace, delay: int, offsets: Steps
) -> Iterator[tuple[float, str, str, Floats, Steps]]:
    runs, outcomes = np.cumsum(source.starts), _outcomes(target)
    for cue in cues(source, target, delay):
        cued = cue.steps(source)
        cued = cued[(cued + offsets[0] >= 0) & (cued + offsets[-1] < len(runs))]
        cued = cued[
            (runs[cued + offsets[0]] == runs[cued + offsets[-1]]) & target.seen[cued + delay]
        ]
        if len(cued := cued[-_MOST_OCCASIONS:]) < 2:
            continue
        for outcome, series in outcomes.items():
            after = series[cued[:, None] + delay + np.arange(3)].mean(axis=1)
            moves = (after - series[cued + delay - 2]) / (series.std() or 1)
            # Of two mirror images, the one that rises is easier to read.
            clarity = (
                max(moves.mean(), -0.9 * moves.mean()) * len(cued) ** 0.5 / (moves.std() + 0.5)
            )
            yield float(clarity), cue.told(source), outcome, series, cued


def _outcomes(target: Trace) -> dict[str, Floats]:
    if isinstance(target, StateTrace):
        return {
            f"chance that {target.process} is in {target.phrase(state)}": 1.0
            * (target.values == state)
            for state in range(len(target.states))
        }
    knots = np.linspace(target.values.min(), target.values.max(), 256)
    numbers = [target.sensor.number(knot) for knot in knots]
    return {target.title: np.interp(target.values, knots, numbers)}


def recent(history: History, situation: Situation | None, process: str, steps: int) -> Recent:
    if not 0 < steps <= MOST_RECENT_STEPS:
        raise QuestionError(f"Cannot show {steps} steps. Ask for 1 to {MOST_RECENT_STEPS:,}.")
    times, spells = history.times[-steps:], []
    for trace in situation.traces(process) if situation else ():
        if isinstance(trace, StateTrace):
            labels = np.array([*(state.label for state in trace.states), ""])
            path = labels[np.where(trace.seen, trace.values, -1)[-steps:]]
            ends = np.flatnonzero((path[1:] != path[:-1]) | history.starts[-steps:][1:]) + 1
            spells = [
                Spell(str(path[first]), dated(times[first]), dated(times[end - 1] + history.step_s))
                for first, end in pairwise([0, *ends, len(path)])
                if path[first]
            ]
    sensors = {column.sensor: _last(column, steps) for column in history.windows[process]}
    states = {state.label: state for state in situation.states(process)} if situation else {}
    return Recent(process, [dated(time) for time in times], sensors, spells, list(states.values()))


def _last(column: Column, steps: int) -> list[float | str | None]:
    return [
        None if value != value else column.words[int(value)] if column.words else value
        for value in column.values[-steps:].tolist()
    ]


def last_state(trace: Trace, history: History) -> LiveState:
    """A drift has none, so it is told by the third of its readings that its last is in."""
    step = np.flatnonzero(trace.present)[-1]
    value, time = trace.values[step], dated(history.times[step])
    if isinstance(trace, StateTrace):
        state = trace.states[value]
        return LiveState(trace.process, state.label, trace.sureness, state.meaning, time)
    low, high = np.quantile(trace.values[trace.present], [1 / 3, 2 / 3])
    label = "low" if value < low else "high" if value > high else "normal"
    return LiveState(trace.process, label, 1.0, trace.sensor.phrase(trace.number(value)), time)


def progress(history: History) -> Progress:
    arrivals = [
        Arrival(
            process,
            [column.sensor for column in window],
            int(np.count_nonzero(~np.isnan([column.values for column in window]).all(axis=0))),
        )
        for process, window in history.windows.items()
    ]
    counts = sorted(arrival.steps for arrival in arrivals)
    if len(counts) < 2:
        summary = "Only one process has sent readings. An edge needs two."
    elif (needed := LEAST_STEPS - counts[-2]) > 0:
        summary = (
            f"Edges are sought once two processes each have readings in {LEAST_STEPS} steps: "
            f"{needed} more, or about {spoken(needed * history.step_s)}."
        )
    else:
        ready = sum(count >= LEAST_STEPS for count in counts)
        summary = f"{ready:,} of {len(counts):,} processes have enough readings to learn from."
    return Progress(history.readings, history.step_s, LEAST_STEPS, arrivals, summary)

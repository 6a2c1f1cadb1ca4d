"""What a process will do next, from many runs of the model that go on from the latest readings."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from streamlearn.answers import Band, Forecast
from streamlearn.config.durations import spoken
from streamlearn.errors import QuestionError
from streamlearn.explain.asking import known_process
from streamlearn.explain.situation import Situation
from streamlearn.explain.traces import SmoothTrace
from streamlearn.graph import State, dated
from streamlearn.hmm.sensors import Floats, Sensor
from streamlearn.structure.ddin.distribution import Sample

STEPS = 10
MOST_STEPS = 2_000
_RUNS, _LEAST_RUNS = 1_000, 100
_AFFORDABLE_VALUES, _AFFORDABLE_MOVES = 4_000_000, 200_000
"""Readings drawn, and steps of one variable. They keep an answer to some seconds."""
_BAND = 0.05, 0.5, 0.95


def forecast(
    situation: Situation, process: str, ahead_s: float | None, held: Mapping[str, str]
) -> Forecast:
    history, step_s = situation.history, situation.history.step_s
    model = situation.learned.distribution.upstream(process)
    most = min(max(_AFFORDABLE_MOVES // (len(model.variables) or 1), STEPS), MOST_STEPS)
    if ahead_s and ahead_s > most * step_s:
        raise QuestionError(
            f"A forecast of {process} reaches at most {most:,} steps, or {spoken(most * step_s)}."
        )
    steps = max(math.ceil(round(ahead_s / step_s, 6)), 1) if ahead_s else STEPS
    forced = dict(_forced(situation, name, str(value)) for name, value in held.items())
    if len(forced) < len(held):
        raise QuestionError(f"One process is held twice among {', '.join(held)}. Give it once.")
    acting = {name: value for name, value in forced.items() if name in model.variables}
    runs = _AFFORDABLE_VALUES // (steps * sum(map(len, model.sensors.values())))
    runs = min(max(runs, _LEAST_RUNS), _RUNS)
    sample = model.sample(steps, runs, after=history, held=acting, only=process)
    states = _chances(situation.states(process), sample.states.get(process))
    readings = {
        sensor.name: _band(sensor, _readings(situation, sample, process, sensor))
        for sensor in model.sensors[process]
        if not sensor.words
    }
    summary = _told(process, steps * step_s, held, states, readings, model.sensors[process])
    if len(acting) < len(forced):
        idle = [n for n, name in zip(held, forced, strict=True) if name not in acting]
        summary += f" No path of edges leads to it from {' or '.join(idle)}."
    times = [dated(time) for time in history.times[-1] + step_s * np.arange(1, steps + 1)]
    return Forecast(process, dated(history.times[-1]), dict(held), times, states, readings, summary)


def _forced(situation: Situation, name: str, value: str) -> tuple[str | tuple[str, str], float]:
    """`name` is a process, or process/sensor."""
    process, sensor = name, None
    if name not in situation.learned.nodes and name.rpartition("/")[0] in situation.learned.nodes:
        process, _, sensor = name.rpartition("/")
    known_process(process, situation.learned.nodes)
    states = situation.states(process)
    if len(states) > 1 and (state := _state_meant(states, sensor, value)) is not None:
        return process, state
    traces = situation.traces(process) if sensor else situation.leading(process)
    drifts = {
        t.sensor.name: t.sensor for t in traces if isinstance(t, SmoothTrace) and not t.wanders
    }
    if drifts and sensor in (None, *drifts) and math.isfinite(number := _number(value)):
        drift = drifts[sensor or next(iter(drifts))]
        low, high = drift.fence
        if not low <= number <= high:
            raise QuestionError(
                f"The model knows {process}/{drift.name} only from {drift.rounded(low):.10g} to "
                f"{drift.rounded(high):.10g}, so it cannot say what {number:.10g} would do."
            )
        return (process, drift.name), number
    options = [f"{s.label} ({s.meaning})" for s in states if len(states) > 1]
    options += [f"a number for {process}/{drift}" for drift in drifts]
    advice = (
        f"Give one of: {'; '.join(options)}." if options else "The model knows no change in it."
    )
    raise QuestionError(f"Cannot hold {name[:200]} at {value[:200]!r}. {advice}")


def _state_meant(states: Sequence[State], sensor: str | None, value: str) -> int | None:
    """By its label, or by what a sensor reads in it. Of several, the commonest."""
    number = {"true": 1.0, "false": 0.0}.get(value.lower(), _number(value))
    readings = [[v for s, v in state.values.items() if sensor in (None, s)] for state in states]
    fitting = [place for place, state in enumerate(states) if state.label == value and not sensor]
    fitting = fitting or [p for p, own in enumerate(readings) if value in own or number in own]
    if fitting:
        return max(fitting, key=lambda place: states[place].share)
    levels = [own[0] for own in readings if len(own) == 1 and not isinstance(own[0], str)]
    if len(levels) == len(states):
        apart = np.abs(np.subtract(levels, number))
        return int(apart.argmin()) if apart.min() < np.ptp(levels) / 4 else None
    return None


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _chances(states: Sequence[State], paths: np.ndarray | None) -> dict[str, list[float]]:
    """What no run showed is unlikely, and not impossible."""
    if paths is None:
        return {}
    chances: dict[str, Floats] = defaultdict(lambda: np.zeros(paths.shape[1]))
    for place, state in enumerate(states):
        chances[state.label] += ((paths == place).sum(axis=0) + 1 / len(states)) / (len(paths) + 1)
    return {label: chance.round(4).tolist() for label, chance in chances.items()}


def _readings(situation: Situation, sample: Sample, process: str, sensor: Sensor) -> Floats:
    readings = sample.readings(process, sensor.name)
    if not sensor.counter:
        return readings
    window = situation.history.windows.get(process, ())
    counts = np.concatenate([[0], *(c.values for c in window if c.sensor == sensor.name)])
    return np.diff(readings, prepend=counts[~np.isnan(counts)][-1])


def _band(sensor: Sensor, readings: Floats) -> Band:
    quantiles = np.quantile(readings, _BAND, axis=0, method="nearest")
    return Band(
        *([v if sensor.levels else sensor.rounded(v) for v in q] for q in quantiles.tolist())
    )


def _told(
    process: str,
    ahead_s: float,
    held: Mapping[str, str],
    states: Mapping[str, list[float]],
    readings: Mapping[str, Band],
    sensors: Sequence[Sensor],
) -> str:
    holding = " and ".join(f"{name} held at {value}" for name, value in held.items())
    opening = f"In {spoken(ahead_s)}{holding and f', with {holding}'}, {process}"
    if states:
        label = max(states, key=lambda label: states[label][-1])
        return f"{opening} is likeliest to be in {label} ({states[label][-1]:.0%})."
    ranges = []
    for sensor in sensors:
        if band := readings.get(sensor.name):
            low, high = band.low[-1], band.high[-1]
            ranges.append(sensor.phrase(low if low == high else f"{low:.10g} to {high:.10g}"))
    if not ranges:
        return f"{opening} will read as it has so far."
    return f"{opening} will read {', '.join(ranges)}, nine times in ten."

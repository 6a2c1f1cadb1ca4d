"""The rules that hold between the parts of a plant. Each fault comes with its path."""

import graphlib
import math
from collections.abc import Collection, Iterator

from streamlearn.config.converting import suggest
from streamlearn.simulate.description import Description, Influence, Process, Sensor, State

LONGEST_DELAY_STEPS = 100_000

Faults = Iterator[str]


def faults(plant: Description) -> Faults:
    if not any(process.sensors for process in plant.processes.values()):
        yield "processes: nothing is measured; give a process some sensors"
    yield from _whole_steps("duration", plant.duration, plant)
    for name, process in plant.processes.items():
        path = f"processes.{name}"
        for key, state in process.states.items():
            yield from _state(f"{path}.states.{key}", state, process, plant)
        for index, influence in enumerate(process.influences):
            yield from _source(f"{path}.influences[{index}]", influence, name, plant)
            yield from _effect(f"{path}.influences[{index}]", influence, process, plant)
        for key, sensor in process.sensors.items():
            yield from _sensor(f"{path}.sensors.{key}", sensor, process, plant)
    try:
        graphlib.TopologicalSorter(plant.same_step_sources()).prepare()
    except graphlib.CycleError as error:
        loop = " -> ".join(error.args[1])
        yield f"processes: the loop {loop} takes no time; give one of its influences an after"


def _state(path: str, state: State, process: Process, plant: Description) -> Faults:
    if state.lasts and state.lasts < plant.step:
        yield f"{path}.lasts: this is less than a step; lengthen it, or shorten step"
    for name in [state.then] if isinstance(state.then, str) else state.then or ():
        yield from _known(f"{path}.then", "state", name, process.states)


def _source(path: str, influence: Influence, target: str, plant: Description) -> Faults:
    source = plant.processes.get(influence.source)
    if source is None:
        yield from _known(f"{path}.source", "process", influence.source, plant.processes)
    elif influence.source == target:
        yield f"{path}.source: a process cannot influence itself; use inertia or lasts"
    elif source.level and influence.when:
        yield f'{path}.when: "{influence.source}" has a level, not states; use above or below'
    elif source.states and influence.follows_level:
        yield f'{path}: "{influence.source}" has states, not a level; use when'
    else:
        for name in influence.source_states:
            yield from _known(f"{path}.when", "state", name, source.states)


def _effect(path: str, influence: Influence, target: Process, plant: Description) -> Faults:
    yield from _whole_steps(f"{path}.after", influence.after, plant)
    if plant.steps_in(influence.after) > LONGEST_DELAY_STEPS:
        yield f"{path}.after: this is over {LONGEST_DELAY_STEPS:,} steps; use a longer step"
    if influence.state is None:
        if target.states:
            yield f"{path}: this process has states, not a level; use holds or starts"
    elif target.level:
        yield f"{path}: this process has a level, not states; use adds, gain or curve"
    else:
        key = "starts" if influence.holds is None else "holds"
        yield from _known(f"{path}.{key}", "state", influence.state, target.states)


def _sensor(path: str, sensor: Sensor, process: Process, plant: Description) -> Faults:
    yield from _whole_steps(f"{path}.every", sensor.every, plant)
    if process.level:
        if sensor.reads:
            yield f"{path}.reads: this process has a level, not states; use scale and offset"
        return
    for name in sensor.reads:
        yield from _known(f"{path}.reads", "state", name, process.states)
    if sensor.reads and (missing := [name for name in process.states if name not in sensor.reads]):
        yield f'{path}.reads: give a value for the state "{missing[0]}" too'
    if sensor.needs_numbers and not any(isinstance(v, float) for v in sensor.reads.values()):
        yield f"{path}: these settings suit only a number; give one for each state in reads"


def _known(path: str, kind: str, name: str, names: Collection[str]) -> Faults:
    if name not in names:
        yield f'{path}: there is no {kind} "{name}"; {suggest(name, names)}'


def _whole_steps(path: str, seconds: float | None, plant: Description) -> Faults:
    if seconds and not math.isclose(plant.steps_in(seconds) * plant.step, seconds):
        yield f"{path}: {seconds:g} s must be a whole number of steps of {plant.step:g} s"

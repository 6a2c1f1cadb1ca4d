"""Simulated plants with their hidden truth: the shipped ones, and random ones of any size."""

import numpy as np
from msgspec.structs import replace

from streamlearn import Pipeline, Settings
from streamlearn.config.converting import convert
from streamlearn.history import History
from streamlearn.simulate import Plant
from streamlearn.simulate.description import Description, Influence, Process, Sensor
from streamlearn.structure import learn_structure

_TRUTH = "truth"
_STATES = "idle", "running", "boosting"


def random_plant(seed: int, size: int = 20) -> Description:
    """Two in three are machines, the rest levels. Most have a parent or two among the earlier."""
    random, processes = np.random.default_rng([seed, size]), {}
    for index in range(size):
        make = _level if index > 1 and random.random() < 1 / 3 else _machine
        count = min(index, random.choice(3, p=[0.15, 0.55, 0.3]))
        parents = random.choice(list(processes)[-8:], count, replace=False) if count else []
        processes[f"{make.__name__[1:]}{index}"] = make(
            random, {str(p): processes[p] for p in parents}
        )
    return convert({"processes": processes}, Description, "the random plant")


def _machine(random, parents):
    names = _STATES[: random.choice([2, 2, 3])]
    lasts = [random.integers(*((150, 600) if parents else (30, 120))), *random.integers(8, 40, 2)]
    states = {name: {"lasts": f"{minutes}m"} for name, minutes in zip(names, lasts, strict=False)}
    reads = dict(zip(names, (0, 10, 17), strict=False))
    sensors = {"load": {"reads": reads, "noise": random.uniform(0.3, 1.5), "loss": 0.01}}
    if random.random() < 0.3:
        sensors["mode"] = {"reports": "on_change"}
    influences = [
        _link(random, source, parent)
        | {str(random.choice(["holds", "starts"])): "running"}
        | {"chance": float(random.choice([0.9, 0.9, 1.0, 0.7]))}
        for source, parent in parents.items()
    ]
    return {"states": states, "sensors": sensors, "influences": influences}


def _level(random, parents):
    influences = []
    for source, parent in parents.items():
        link, sign = _link(random, source, parent), int(random.choice([1, 1, -1]))
        if link.pop("above", None):
            influences.append(link | {"gain": sign * random.uniform(0.5, 1)})
        else:
            influences.append(link | {"adds": sign * random.uniform(5, 10)})
    level = {"inertia": f"{random.integers(2, 15)}m", "noise": random.uniform(0.3, 1)}
    sensors = {"level": {"noise": random.uniform(0.03, 0.15), "loss": 0.01}}
    return {"level": level, "sensors": sensors, "influences": influences}


def _link(random, source, parent):
    condition = {"when": "running"} if "states" in parent else {"above": 3}
    return {"source": source, "after": f"{random.integers(1, 9)}m", **condition}


def with_process(plant: Description, name: str, process: Process) -> Description:
    return replace(plant, processes=plant.processes | {name: process})


def with_influences(plant: Description, name: str, influences: list[Influence]) -> Description:
    return with_process(plant, name, replace(plant.processes[name], influences=influences))


def run(plant: Description, seed: int, steps: int) -> tuple[History, dict[str, np.ndarray]]:
    """What a service would see, and each measured process's true state or level at each step."""
    for name, process in plant.processes.items():
        if process.sensors:
            exact = Sensor({s: float(i) for i, s in enumerate(process.states)}, decimals=6)
            plant = with_process(
                plant, name, replace(process, sensors=process.sensors | {_TRUTH: exact})
            )
    pipeline, truth = Pipeline(Settings(step=plant.step), bounded=False, live=False), {}
    for batch in Plant("trial", plant).run(seed, steps):
        hidden = [at for at, (_, sensor) in enumerate(batch.sensors) if sensor == _TRUTH]
        pipeline.add(batch[~np.isin(batch.sensor, hidden)])
        for at in hidden:
            truth.setdefault(batch.sensors[at][0], []).append(batch.number[batch.sensor == at])
    return pipeline.history(), {name: np.concatenate(parts) for name, parts in truth.items()}


def learn(history: History):
    return learn_structure(history, Settings())

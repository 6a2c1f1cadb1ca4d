"""Trials in which one file is learned whole, as `streamlearn learn` does it."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.accuracy.yardstick import STEPS, Truth, Yardstick, read_truth
from streamlearn import files, learn
from streamlearn.graph import Graph
from streamlearn.simulate import Plant, load_plant

_DEADBANDS = {"lux": 50, "co2": 15, "power": 10, "temperature": 0.2, "occupied": 0.5, "on": 0.5}


@dataclass(frozen=True)
class Outcome:
    graph: Graph
    truth: Truth
    score: dict[str, float]


def _learned(yardstick: Yardstick, folder: Path, truth: Truth) -> Outcome:
    graph = learn(folder / "readings.csv")
    return Outcome(graph, truth, yardstick.score(graph, truth))


def scenario(yardstick: Yardstick, name: str, seed: int) -> Outcome:
    with TemporaryDirectory() as folder:
        truth = yardstick.write(yardstick.scenario(name, seed), Path(folder))
        return _learned(yardstick, Path(folder), truth)


def public_plant(yardstick: Yardstick, name: str) -> Outcome:
    folder = yardstick.shared / "data" / "plants" / name
    return _learned(yardstick, folder, read_truth(folder))


def office(yardstick: Yardstick) -> Graph:
    return learn(yardstick.shared / "data" / "exports" / "office-occupancy.txt")


def simulator(yardstick: Yardstick, name: str, seed: int) -> Outcome:
    """At most a week, because `traffic` changes its graph after that."""
    plant = load_plant(name)
    steps = min(plant.steps, STEPS)
    with TemporaryDirectory() as folder:
        files.write_readings(plant.run(seed, steps), Path(folder) / "readings.csv")
        return _learned(yardstick, Path(folder), _truth_of(plant, steps - 1))


def _truth_of(plant: Plant, step: int) -> Truth:
    edges = [
        {"source": source, "target": target, "delay_steps": delay_s / plant.step_s}
        for source, target, delay_s in plant.true_edges(step)
    ]
    return {"edges": edges, "step_seconds": plant.step_s}


def building_on_change(yardstick: Yardstick, seed: int) -> Outcome:
    """A row for each move past a sensor's deadband, at a random moment of its step."""
    rng = np.random.default_rng(seed)
    with TemporaryDirectory() as folder:
        truth = yardstick.write(yardstick.scenario("building", seed), Path(folder))
        path = Path(folder) / "readings.csv"
        logs = []
        for name, column in pd.read_csv(path, index_col=0, parse_dates=True).items():
            sent = column[_moves(column.to_numpy(), _DEADBANDS[str(name).split("/")[1]])]
            late = pd.to_timedelta(rng.integers(1000 * truth["step_seconds"], size=len(sent)), "ms")
            logs.append(pd.DataFrame({"time": sent.index + late, "sensor": name, "value": sent}))
        log = pd.concat(logs, ignore_index=True).sort_values("time")
        log.to_csv(path, index=False, date_format="%Y-%m-%dT%H:%M:%S.%fZ")
        return _learned(yardstick, Path(folder), truth)


def _moves(values: NDArray[np.float64], deadband: float) -> NDArray[np.bool_]:
    moved, last = np.zeros(len(values), bool), np.inf
    for step, value in enumerate(values):
        if abs(value - last) > deadband:
            moved[step], last = True, value
    return moved

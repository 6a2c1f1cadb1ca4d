"""One process, fitted to a window: the sensors that show its states, and those that drift."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamlearn.graph import State
from streamlearn.history import Window
from streamlearn.hmm.emissions import MEAN, VARIANCE
from streamlearn.hmm.encoding import Observations
from streamlearn.hmm.inference import Posterior
from streamlearn.hmm.model import Hmm
from streamlearn.hmm.selection import select
from streamlearn.hmm.sensors import Floats, Sensor, examine

_DRIFT_LAG = 8
_MOST_SENSORS_IN_A_MEANING = 3


@dataclass(frozen=True)
class ProcessFit:
    sensors: list[Sensor]
    data: Observations
    """Of all the sensors."""
    modelled: NDArray[np.bool_]
    """The sensors that `hmm` is about."""
    smooth: NDArray[np.bool_]
    """The numbers that move by themselves, whatever the state."""
    hmm: Hmm
    """With one state, it is an autoregressive regime, or a constant."""
    posterior: Posterior

    @property
    def modelled_sensors(self) -> list[Sensor]:
        return [self.sensors[s] for s in np.flatnonzero(self.modelled)]


def fit_process(window: Window, starts: NDArray[np.bool_], states: int | None = None) -> ProcessFit:
    sensors = [examine(column, starts) for column in window]
    data = Observations.of(sensors, np.array([column.values for column in window]), starts)
    varying = np.array([not sensor.constant for sensor in sensors])
    drifting = np.array([not states and _drifts(values) for values in data.values]) & data.numeric
    modelled = varying & ~drifting
    if modelled.any():
        hmm, posterior = select(data.only(modelled), states)
        if hmm.states > 1:
            smooth = drifting.copy()
            smooth[modelled] = data.numeric[modelled] & (_contrast(hmm) < 0.5)
            return ProcessFit(sensors, data, modelled, smooth, hmm, posterior)
    everything = np.ones(len(sensors), np.bool_)
    return ProcessFit(sensors, data, everything, data.numeric, *select(data, states=1))


def _drifts(values: Floats) -> bool:
    """Whether a standardised number is always on the move, or creeps further than it jumps."""
    seen = values[~np.isnan(values)]
    if len(seen) < 3 * _DRIFT_LAG:
        return False
    moves = np.diff(seen)
    energy = np.mean(moves**2)
    if np.mean(moves[1:] * moves[:-1]) > 0.15 * energy and np.mean(abs(moves)) ** 2 > energy / 3:
        return True
    jumped = np.concatenate([[0], np.cumsum(np.where(np.abs(moves) > 0.6, moves, 0))])
    near, far, by_jumps = (
        np.mean((series[lag:] - series[:-lag]) ** 2)
        for series, lag in [(seen, 1), (seen, _DRIFT_LAG), (jumped, _DRIFT_LAG)]
    )
    return bool(near < 0.2 and by_jumps < (far - near) / 2)


def _contrast(hmm: Hmm) -> Floats:
    """How far each number's level moves between states, in standard deviations of its noise."""
    noise = np.sqrt(hmm.shares @ hmm.emission[:, :, VARIANCE]) + 1e-12
    contrast: Floats = np.ptp(hmm.emission[:, :, MEAN], axis=0) / noise
    return contrast


def describe(hmm: Hmm, sensors: list[Sensor], labels: list[str]) -> list[State]:
    """Each state in its sensors' own values. Its meaning names the most telling of them."""
    values = [
        {s.name: _typical(s, fields) for s, fields in zip(sensors, emission, strict=True)}
        for emission in hmm.emission
    ]
    values = [{name: v for name, v in typical.items() if v == v} for typical in values]
    telling = [
        10.0 * (len({typical.get(sensor.name) for typical in values}) - 1)
        if sensor.levels
        else contrast
        for sensor, contrast in zip(sensors, _contrast(hmm), strict=True)
    ]
    named = [sensors[s] for s in np.argsort(np.negative(telling), kind="stable")]
    while len(named) > _MOST_SENSORS_IN_A_MEANING and _tells_apart(named[:-1], values):
        named.pop()
    return [
        State(label, _meaning(named, typical), round(float(share), 4), typical)
        for label, share, typical in zip(labels, hmm.shares, values, strict=True)
    ]


def _tells_apart(sensors: list[Sensor], values: list[dict[str, float | str]]) -> bool:
    return len({_meaning(sensors, typical) for typical in values}) == len(values)


def _typical(sensor: Sensor, fields: Floats) -> float | str:
    if sensor.levels:
        return sensor.level(fields)
    return sensor.rounded(sensor.number(fields[MEAN]))


def _meaning(sensors: list[Sensor], typical: dict[str, float | str]) -> str:
    return ", ".join(s.phrase(typical[s.name]) for s in sensors if s.name in typical)

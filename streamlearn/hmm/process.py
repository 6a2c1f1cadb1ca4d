"""One process, fitted to a window: the sensors that show its states, and those that drift."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.graph import State
from streamlearn.history import Window
from streamlearn.hmm.basis import Basis
from streamlearn.hmm.emissions import MEAN, VARIANCE
from streamlearn.hmm.encoding import Observations, encode, nothing_carried, tabulate
from streamlearn.hmm.inference import Posterior
from streamlearn.hmm.model import Hmm
from streamlearn.hmm.selection import select, single
from streamlearn.hmm.sensors import Floats, Sensor, examine

_DRIFT_LAG = 8
_MOST_SENSORS_IN_A_MEANING = 3
_MOST_UPDATES = 128  # A full history stops growing, but still turns over.


@dataclass(frozen=True)
class ProcessModel:
    """The part of a fit that does not grow with the window. A later fit can start from it."""

    sensors: list[Sensor]
    modelled: NDArray[np.bool_]
    """The sensors that `hmm` is about."""
    smooth: NDArray[np.bool_]
    """The numbers that move by themselves, whatever the state."""
    hmm: Hmm
    """With one state, it is an autoregressive regime, or a constant."""
    basis: Basis
    """When the states were last chosen."""
    updates: int
    """The fits since then."""

    @property
    def modelled_sensors(self) -> list[Sensor]:
        return [self.sensors[s] for s in np.flatnonzero(self.modelled)]

    @property
    def numeric(self) -> NDArray[np.bool_]:
        return np.array([not sensor.levels for sensor in self.sensors])

    @cached_property
    def rarer_states(self) -> NDArray[np.intp]:
        """All but the commonest."""
        return np.delete(np.arange(self.hmm.states), self.hmm.shares.argmax())

    @cached_property
    def states(self) -> list[State]:
        labels = [f"s{state + 1}" for state in range(self.hmm.states)]
        return describe(self.hmm, self.modelled_sensors, labels)

    def observed(
        self, places: NDArray[np.intp], window: Window, starts: NDArray[np.bool_]
    ) -> Observations:
        """Some of the sensors' readings, in the window that it was fitted to."""
        raw = np.array([window[s].values for s in places])
        return Observations.of([self.sensors[s] for s in places], raw, starts)

    def fitted(self, data: Observations, posterior: Posterior) -> "ProcessFit":
        return ProcessFit(*self._parts, data, posterior)

    @property
    def _parts(self) -> tuple[list[Sensor], NDArray[np.bool_], NDArray[np.bool_], Hmm, Basis, int]:
        return self.sensors, self.modelled, self.smooth, self.hmm, self.basis, self.updates


@dataclass(frozen=True)
class ProcessFit(ProcessModel):
    data: Observations
    """Of all the sensors."""
    posterior: Posterior

    @cached_property
    def model(self) -> ProcessModel:
        return ProcessModel(*self._parts)


def fit_process(
    window: Window,
    starts: NDArray[np.bool_],
    previous: ProcessModel | None = None,
    *,
    states: int | None = None,
) -> ProcessFit:
    """Choose the states and fit them. While `previous` still suits the window, update that."""
    raw = np.array([column.values for column in window])
    if previous and (updated := _update(previous, window, raw, starts)):
        return updated
    sensors = [examine(column, starts) for column in window]
    data = Observations.of(sensors, raw, starts)
    varying = np.array([not sensor.constant for sensor in sensors])
    drifting = np.array([not states and _drifts(values) for values in data.values]) & data.numeric
    modelled, smooth = varying & ~drifting, drifting.copy()
    fitted = select(data.only(modelled), states) if modelled.any() else None
    if fitted and fitted[0].states > 1:
        smooth[modelled] = data.numeric[modelled] & (_contrast(fitted[0]) < 0.5)
    else:
        modelled, smooth, fitted = np.ones(len(sensors), np.bool_), data.numeric, single(data)
    basis = Basis.of(fitted, sensors, raw, data.only(modelled))
    return ProcessFit(sensors, modelled, smooth, fitted[0], basis, 0, data, fitted[1])


def _update(
    previous: ProcessModel, window: Window, raw: Floats, starts: NDArray[np.bool_]
) -> ProcessFit | None:
    """One pass of EM, unless the window calls for choosing the states afresh."""
    sensors, modelled, hmm = previous.sensors, previous.modelled, previous.hmm
    same = [(c.sensor, c.words) for c in window] == [(s.name, s.words) for s in sensors]
    if not same or previous.updates >= _MOST_UPDATES:
        return None
    table = tabulate(sensors)
    values, before, news = encode(table, raw, starts, nothing_carried(len(sensors)))
    data = Observations(table, values, before, starts)
    shown = data.only(modelled)
    found = hmm.smooth(shown)
    if news or not Basis.of((hmm, found), sensors, raw, shown).resembles(previous.basis):
        return None
    kept = sensors, modelled, previous.smooth, hmm.updated(shown, found), previous.basis
    return ProcessFit(*kept, previous.updates + 1, data, found)


@kernel
def _drifts(values: Floats) -> bool:
    """Whether a standardised number is always on the move, or creeps further than it jumps."""
    seen, jumped, count = np.empty(len(values)), np.empty(len(values)), 0
    for value in values:
        seen[count] = value
        count += not math.isnan(value)
    if count < 3 * _DRIFT_LAG:
        return False
    near = travel = momentum = move = total = jumped[0] = 0.0
    for t in range(1, count):
        move, earlier = seen[t] - seen[t - 1], move
        near, travel, momentum = near + move * move, travel + abs(move), momentum + move * earlier
        jumped[t] = total = total + move * (abs(move) > 0.6)
    if momentum > 0.15 * near and travel**2 > (count - 1) * near / 3:
        return True
    far = by_jumps = 0.0
    for t in range(count - _DRIFT_LAG):
        far += (seen[t + _DRIFT_LAG] - seen[t]) ** 2 / (count - _DRIFT_LAG)
        by_jumps += (jumped[t + _DRIFT_LAG] - jumped[t]) ** 2 / (count - _DRIFT_LAG)
    near /= count - 1
    return near < 0.2 and by_jumps < (far - near) / 2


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
    return sensor.rounded(sensor.typical(fields[MEAN]))


def _meaning(sensors: list[Sensor], typical: dict[str, float | str]) -> str:
    return ", ".join(s.phrase(typical[s.name]) for s in sensors if s.name in typical)

"""Stable state labels: after a refit, a state that was seen before gets its old label back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from streamlearn.hmm.emissions import MEAN, VARIANCE
from streamlearn.hmm.model import Hmm
from streamlearn.hmm.sensors import Floats, Sensor

_MOST_REMEMBERED = 64
_SAME_STATE = 2.0  # standard deviations, on average over the sensors


@dataclass(frozen=True)
class _Look:
    """What one sensor reads in a state, in its own values."""

    typical: float | str
    spread: float

    @classmethod
    def of(cls, sensor: Sensor, fields: Floats) -> "_Look":
        if sensor.levels:
            return cls(sensor.level(fields), 0.0)
        level, above = (sensor.number(fields[MEAN] + n * fields[VARIANCE] ** 0.5) for n in (0, 1))
        return cls(sensor.typical(fields[MEAN]), above - level)

    def distance(self, other: "_Look") -> float:
        if self.typical == other.typical:
            return 0.0
        spread = max(self.spread, other.spread)
        if isinstance(self.typical, str) or isinstance(other.typical, str) or not spread:
            return 100.0
        return float(np.fmin(abs(self.typical - other.typical) / spread, 100.0))


class Labels:
    """Remembers states even while they are out of use, such as a pump's night-time standstill."""

    def __init__(self) -> None:
        self._known: dict[str, dict[str, _Look]] = {}
        self._issued = 0

    def remember(self, labels: list[str], hmm: Hmm, sensors: list[Sensor]) -> None:
        for label, looks in zip(labels, _looks(hmm, sensors), strict=True):
            self._known.pop(label, None)
            self._known[label] = looks
        self._known = dict(list(self._known.items())[-_MOST_REMEMBERED:])

    def assign(self, hmm: Hmm, sensors: list[Sensor]) -> list[str]:
        known, states = list(self._known), _looks(hmm, sensors)
        costs = np.array([[_distance(s, self._known[k]) for k in known] for s in states])
        # scipy.optimize would cost the service 15 MB. Here zero is no link, and whole is safest.
        weights = csr_array(1 + np.rint(1e4 * np.minimum(costs, _SAME_STATE)))
        pairs = zip(*min_weight_full_bipartite_matching(weights), strict=True)
        old = {state: known[k] for state, k in pairs if costs[state, k] < _SAME_STATE}
        return [old.get(state) or self._issue() for state in range(len(states))]

    def snapshot(self) -> dict[str, Any]:
        known = [
            [label, [[name, look.typical, look.spread] for name, look in looks.items()]]
            for label, looks in self._known.items()
        ]
        return {"known": known, "issued": self._issued}

    def restore(self, saved: dict[str, Any]) -> None:
        self._issued = saved["issued"]
        self._known = {
            label: {name: _Look(*look) for name, *look in looks} for label, looks in saved["known"]
        }

    def _issue(self) -> str:
        self._issued += 1
        return f"s{self._issued}"


def _looks(hmm: Hmm, sensors: list[Sensor]) -> list[dict[str, _Look]]:
    return [
        {s.name: _Look.of(s, fields) for s, fields in zip(sensors, emission, strict=True)}
        for emission in hmm.emission
    ]


def _distance(one: dict[str, _Look], other: dict[str, _Look]) -> float:
    shared = [look.distance(other[name]) for name, look in one.items() if name in other]
    return float(np.mean(shared)) if shared else _SAME_STATE

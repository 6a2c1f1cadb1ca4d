"""Online EM with forgetting, after Cappé, "Online EM algorithm for hidden Markov models" (2011).

For each state that the process may be in now, it keeps the sufficient statistics expected of the
past given that state. One step updates them exactly, so no reading is ever looked at twice, and
later readings still correct what was believed of earlier ones.
"""

import math
from copy import deepcopy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.history import Window
from streamlearn.hmm import emissions, inference
from streamlearn.hmm.encoding import encode, nothing_carried, tabulate
from streamlearn.hmm.model import Hmm, maximise_transition, most_memory
from streamlearn.hmm.process import ProcessFit
from streamlearn.hmm.sensors import Floats, Sensor

_STEPS_BETWEEN_UPDATES = 8


class OnlineEm:
    """Carries a batch fit on from the last step of its window."""

    def __init__(
        self, sensors: list[Sensor], arrays: dict[str, NDArray[Any]], forgetting: float
    ) -> None:
        self._sensors, self._arrays = sensors, arrays
        self._modelled, self._carried = arrays["modelled"], arrays["carried"]
        self.filtered, self._statistics = arrays["filtered"], arrays["statistics"]
        self._transition, self._emission = arrays["transition"], arrays["emission"]
        self.sensors = [sensors[s] for s in self._modelled]
        # Sensors outside the model are still encoded, to notice a constant one come to life.
        self._all, self._table = tabulate(sensors), tabulate(self.sensors)
        self._kept, self._most_memory = 1 - forgetting, most_memory(len(self.filtered))

    @classmethod
    def after(cls, fit: ProcessFit, window: Window, forgetting: float) -> Self:
        data, hmm, found = fit.data.only(fit.modelled), fit.hmm, fit.posterior
        totals = emissions.accumulate(
            data.table, data.values, data.previous, hmm.emission, found.smoothed, found.stayed
        )
        statistics = np.concatenate([found.moves.ravel(), totals.ravel()])
        statistics /= max(1.0, forgetting * len(data.starts))
        carried = nothing_carried(len(window))
        encode(fit.data.table, np.array([c.values for c in window]), data.starts, carried)
        arrays: dict[str, NDArray[Any]] = {
            "modelled": np.flatnonzero(fit.modelled),
            "carried": carried,
            "filtered": found.filtered[:, -1].copy(),
            "statistics": np.tile(statistics, (hmm.states, 1)),
            "transition": hmm.transition.copy(),
            "emission": hmm.emission.copy(),
            "settled_shares": hmm.shares.copy(),
            "settled_emission": hmm.emission.copy(),
        }
        return cls(fit.sensors, arrays, forgetting)

    def snapshot(self) -> dict[str, Any]:
        return {"sensors": [s.snapshot() for s in self._sensors], "arrays": deepcopy(self._arrays)}

    @classmethod
    def restore(cls, saved: dict[str, Any], forgetting: float) -> Self:
        return cls(
            list(map(Sensor.restore, saved["sensors"])), deepcopy(saved["arrays"]), forgetting
        )

    def learn(
        self, raw: Floats, starts: NDArray[np.bool_], first: int, last: int, listen_from: int
    ) -> tuple[int, float, bool]:
        """Learn steps `first` to `last` of the rings `raw` (steps, sensors) and `starts`.

        From step `listen_from` on, it stops early at news: a new sensor, or a category's new value.
        Returns the step reached, the total misfit, and whether there was news.
        """
        return _learn(
            raw, starts, first, last, listen_from,
            self._all, self._table, self._modelled, self._carried, self._kept, self._most_memory,
            self.filtered, self._statistics, self._transition, self._emission,
        )  # fmt: skip

    def foresee(self, raw: Floats, start: bool) -> tuple[Floats, float]:
        """The state probabilities after `raw` (steps, sensors), and its log-likelihood."""
        starts = (np.arange(len(raw)) == 0) & start
        known = raw[:, self._modelled].T.copy()
        values, previous, _ = encode(self._table, known, starts, self._carried[self._modelled])
        stay, enter, log_scale = emissions.likelihoods(
            self._table, values, previous, self._emission
        )
        if not start:  # A step with no reading, whose `initial` is what is believed now.
            stay, enter = (np.vstack([np.ones(len(self.filtered)), a]) for a in (stay, enter))
        initial, starts = self.hmm.shares if start else self.filtered, np.zeros(len(stay), np.bool_)
        found = inference.smooth(initial, self._transition, stay, enter, starts)
        stretch = sum(s.log_stretch(row) for s, row in zip(self.sensors, values, strict=True))
        return found.filtered[:, -1], found.log_likelihood + log_scale + stretch

    def settle(self) -> None:
        hmm = self.hmm
        self._arrays |= {"settled_shares": hmm.shares, "settled_emission": hmm.emission.copy()}

    @property
    def settled(self) -> Hmm:
        """The states as they were at the last call of `settle`, or else at the batch fit."""
        shares, emission = self._arrays["settled_shares"], self._arrays["settled_emission"]
        return Hmm(shares, self._transition, emission)

    @property
    def hmm(self) -> Hmm:
        states = len(self.filtered)
        moves = (self.filtered @ self._statistics)[: states * states].reshape(states, states)
        visits = moves.sum(axis=0) + 1e-9
        return Hmm(visits / visits.sum(), self._transition, self._emission)


@kernel
def _learn(
    raw: Floats,
    starts: NDArray[np.bool_],
    first: int,
    last: int,
    listen_from: int,
    all_sensors: Floats,
    table: Floats,
    modelled: NDArray[np.intp],
    carried: Floats,
    kept: float,
    memory: float,
    filtered: Floats,
    statistics: Floats,
    transition: Floats,
    emission: Floats,
) -> tuple[int, float, bool]:
    states, known = len(filtered), len(all_sensors)
    values, previous = np.empty((len(table), 1)), np.empty((len(table), 1))
    joint, stayed = np.empty((states, states)), np.empty((states, 1))
    stay, enter = np.empty((states, 1)), np.empty((states, 1))
    everywhere, misfit = np.ones((states, 1)), 0.0
    for step in range(first, last):
        slot = step % len(starts)
        readings, start = raw[slot, :known].reshape(known, 1), starts[slot : slot + 1]
        now, before, news = encode(all_sensors, readings, start, carried)
        for s in range(known, raw.shape[1]):
            news |= not math.isnan(raw[slot, s])
        for s in range(len(table)):
            values[s, 0], previous[s, 0] = now[modelled[s], 0], before[modelled[s], 0]
        emissions.fill_likelihoods(table, values, previous, emission, stay, enter)
        for i in range(states):
            for j in range(states):
                moving = transition[i, j] * (stay[j, 0] if i == j else enter[j, 0])
                joint[i, j] = filtered[i] * (enter[j, 0] if start[0] else moving)
        _condition(joint, filtered)
        misfit += emissions.misfit(table, values, emission, filtered)
        for j in range(states):
            stayed[j, 0] = joint[j, j]
        seen = emissions.accumulate(table, values, previous, emission, everywhere, stayed)
        _remember(joint, seen.reshape(states, -1), not start[0], kept, statistics)
        if step % _STEPS_BETWEEN_UPDATES == 0:
            _maximise(table, filtered, statistics, memory, transition, emission)
        if news and step >= listen_from:
            return step + 1, misfit, True
    return last, misfit, False


@kernel
def _condition(joint: Floats, filtered: Floats) -> None:
    """Set `filtered` from `joint`, and turn that into where each state was come from."""
    states, total = len(filtered), 0.0
    for j in range(states):
        filtered[j] = 0.0
        for i in range(states):
            filtered[j] += joint[i, j]
        for i in range(states):
            joint[i, j] /= filtered[j]
        total += filtered[j]
    for j in range(states):
        filtered[j] /= total


@kernel
def _remember(
    came_from: Floats, seen: Floats, moved: bool, kept: float, statistics: Floats
) -> None:
    """Cappé's recursion. A row of `statistics` holds the moves, then each state's totals."""
    states, width = seen.shape
    earlier = statistics.copy()
    for j in range(states):
        for n in range(statistics.shape[1]):
            statistics[j, n] = 1e-30  # Or an empty state's totals would fade into slow denormals.
        for i in range(states):
            weight = kept * came_from[i, j]
            for n in range(statistics.shape[1]):
                statistics[j, n] += weight * earlier[i, n]
            statistics[j, i * states + j] += moved * came_from[i, j]
        for n in range(width):
            statistics[j, states * states + j * width + n] += seen[j, n]


@kernel
def _maximise(
    table: Floats,
    filtered: Floats,
    statistics: Floats,
    memory: float,
    transition: Floats,
    emission: Floats,
) -> None:
    expected = np.zeros(statistics.shape[1])
    for j in range(len(filtered)):
        for n in range(len(expected)):
            expected[n] += filtered[j] * statistics[j, n]
    maximise_transition(expected[: transition.size].reshape(transition.shape), transition)
    emissions.maximise(table, expected[transition.size :].reshape(emission.shape), memory, emission)

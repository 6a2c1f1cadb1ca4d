"""How each kind of process moves from one step to the next.

A process is handed a block of steps, and yields one value a step. So the engine can move all of
them together, as feedback needs, while noise and rhythms are worked out for the whole block.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from streamlearn.simulate.description import Level, Rhythm, State
from streamlearn.simulate.influences import Effect, Push

_DAY_S = 86_400
_EPOCH_WEEKDAY = 3  # 1 January 1970 was a Thursday.
_SATURDAY = 5


class Switching:
    """A process with states. Its value is the index of its state."""

    def __init__(
        self,
        states: Mapping[str, State],
        pushes: Sequence[tuple[Push, str]],
        step_s: float,
        random: np.random.Generator,
    ) -> None:
        self._names, self._states = list(states), list(states.values())
        self._pushes = [(push, self._names.index(name)) for push, name in pushes]
        self._step_s, self._random = step_s, random
        self._enter(0)

    def run(self, steps: range, times: NDArray[np.float64]) -> Iterator[float]:
        paces = [rhythm_at(state, times, otherwise=1.0).tolist() for state in self._states]
        for index, step in enumerate(steps):
            # Every push is asked, since each follows its own condition. The first listed wins.
            pushed = [state for push, state in self._pushes if push.acts(step)]
            if not pushed:
                self._steps_left -= paces[self._state][index]
                if self._steps_left <= 0:
                    self._enter(self._successor())
            elif pushed[0] != self._state:
                self._enter(pushed[0])
            yield self._state

    def _enter(self, index: int) -> None:
        self._state = index
        self._steps_left = self._draw_length(self._states[index])

    def _draw_length(self, state: State) -> float:
        """One step plus a gamma-distributed rest, rounded at random so that the mean is kept."""
        if state.lasts is None:
            return math.inf
        rest = state.lasts / self._step_s - 1
        if variance := state.spread**2:
            rest *= self._random.gamma(1 / variance, variance)
        return 1 + math.floor(rest + self._random.random())

    def _successor(self) -> int:
        then = self._states[self._state].then
        if not then:
            return (self._state + 1) % len(self._states)
        if isinstance(then, str):
            return self._names.index(then)
        odds = np.array([then.get(name, 0.0) for name in self._names])
        return int(self._random.choice(len(odds), p=odds / odds.sum()))


class Smooth:
    """A process with a level: level = keep * level + take * (all that is added) + noise."""

    def __init__(
        self, level: Level, effects: Sequence[Effect], step_s: float, random: np.random.Generator
    ) -> None:
        self._level, self._effects, self._random = level, effects, random
        self._value = level.typical
        if level.accumulates:
            self._keep, self._take, self._base = 1.0, step_s / level.accumulates, 0.0
            self._noise = level.noise * math.sqrt(self._take)
        else:
            self._keep = math.exp(-step_s / level.inertia) if level.inertia else 0.0
            self._take, self._base = 1 - self._keep, level.typical
            self._noise = level.noise * math.sqrt(1 - self._keep**2)

    def run(self, steps: range, times: NDArray[np.float64]) -> Iterator[float]:
        unforced = self._take * (self._base + rhythm_at(self._level, times, otherwise=0.0))
        unforced += self._random.normal(0, self._noise, len(steps))
        low, high = self._level.limits
        for step, change in zip(steps, unforced.tolist(), strict=True):
            for effect in self._effects:
                change += self._take * effect.at(step)
            self._value = min(max(self._keep * self._value + change, low), high)
            yield self._value


def rhythm_at(rhythm: Rhythm, times: NDArray[np.float64], otherwise: float) -> NDArray[np.float64]:
    days, seconds = np.divmod(times, _DAY_S)

    def along(profile: Mapping[float, float]) -> NDArray[np.float64]:
        profile = profile or {0: otherwise}
        return np.interp(seconds / 3_600, list(profile), list(profile.values()), period=24)

    weekend = (days + _EPOCH_WEEKDAY) % 7 >= _SATURDAY
    return np.where(weekend, along(rhythm.weekend or rhythm.daily), along(rhythm.daily))

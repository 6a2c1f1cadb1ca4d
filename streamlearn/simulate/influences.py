"""An influence at work: what its source did a delay ago, and what that does to its target."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from streamlearn.simulate.description import Description, Influence

Past = deque[float]
"""A process's latest levels, or the indices of its latest states. The newest is last."""


class Effect:
    """What an influence adds to a level. For a push it is 1 while the condition is met."""

    def __init__(self, influence: Influence, plant: Description, past: Past, back: int) -> None:
        """`past[-back]` is the source's value one delay ago."""
        self._respond = _response(influence, plant)
        self._first, self._end = plant.active_steps(influence)
        self._past, self._back = past, back

    def at(self, step: int) -> float:
        return self._respond(self._past[-self._back]) if self._first <= step < self._end else 0.0


class Push:
    """Decides, each time that its condition comes true, whether and when the target responds."""

    def __init__(
        self, influence: Influence, effect: Effect, step_s: float, random: np.random.Generator
    ) -> None:
        self._influence, self._effect, self._random = influence, effect, random
        self._chance_a_step = step_s / (step_s + (influence.within or 0))
        self._due: float | None = None

    def acts(self, step: int) -> bool:
        if not self._effect.at(step):
            self._due = None
            return False
        if self._due is None:
            responds = self._random.random() < self._influence.chance
            wait = self._random.geometric(self._chance_a_step) - 1
            self._due = step + wait if responds else math.inf
        return step == self._due if self._influence.holds is None else step >= self._due


def _response(influence: Influence, plant: Description) -> Callable[[float], float]:
    source = plant.processes[influence.source]
    size = 1.0 if influence.adds is None else influence.adds
    if source.level is None:
        sizes = [size * (name in influence.source_states) for name in source.states]
        return lambda state: sizes[int(state)]
    if influence.gain is not None:
        gain, typical = influence.gain, source.level.typical
        return lambda level: gain * (level - typical)
    if influence.curve:
        levels, added = np.array(sorted(influence.curve.items())).T.copy()
        return lambda level: float(np.interp(level, levels, added))
    low = -math.inf if influence.above is None else influence.above
    high = math.inf if influence.below is None else influence.below
    return lambda level: size * (low < level < high)

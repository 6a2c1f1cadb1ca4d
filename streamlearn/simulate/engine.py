"""Runs a plant, a block of steps at a time.

Blocks have one size, and each process and sensor draws on random numbers of its own. So a short run
is the opening of a longer one, and editing one part leaves alone all that it does not influence.
"""

import graphlib
import itertools
from collections import deque
from collections.abc import Iterator

import numpy as np

from streamlearn.batch import Batch
from streamlearn.errors import ConfigError
from streamlearn.simulate.description import Description, Influence
from streamlearn.simulate.influences import Effect, Past, Push
from streamlearn.simulate.processes import Smooth, Switching
from streamlearn.simulate.sensors import Floats, Instrument

BLOCK_STEPS = 1_440
_RUNAWAY_LEVEL = 1e100


def batches(plant: Description, seed: int, start: float) -> Iterator[Batch]:
    """The readings of each block of steps from `start` on, without end."""
    processes = _Processes(plant, seed)
    words: dict[str | bool, int] = {}
    instruments = {
        (name, key): Instrument(sensor, process, plant.step, words, _random(seed, name, key))
        for name, process in plant.processes.items()
        for key, sensor in process.sensors.items()
    }
    for first in itertools.count(-BLOCK_STEPS, BLOCK_STEPS):
        steps = range(first, first + BLOCK_STEPS)
        times = start + np.array(steps, np.float64) * plant.step
        values = processes.advance(steps, times)
        if first < 0:
            continue  # A warm-up, or all the processes would be seen to start together.
        parts = [each.read(values[name], steps, times) for (name, _), each in instruments.items()]
        time, number, word = map(np.concatenate, zip(*parts, strict=True))
        sensor = np.arange(len(parts), dtype=np.int32).repeat([len(part[0]) for part in parts])
        batch = Batch(list(instruments), list(words), sensor, time, number, word)
        yield batch[np.argsort(time, kind="stable")]


class _Processes:
    """All of a plant's processes, wired to one another's pasts."""

    def __init__(self, plant: Description, seed: int) -> None:
        self._plant = plant
        self._order = list(graphlib.TopologicalSorter(plant.same_step_sources()).static_order())
        delays = [i.after or 0 for p in plant.processes.values() for i in p.influences]
        depth = BLOCK_STEPS + plant.steps_in(max(delays, default=0))
        self._pasts: dict[str, Past] = {
            name: deque([process.level.typical if process.level else 0] * depth, depth)
            for name, process in plant.processes.items()
        }
        self._running = {name: self._build(name, _random(seed, name)) for name in self._order}

    def advance(self, steps: range, times: Floats) -> dict[str, Floats]:
        """Each process's values over the next block."""
        runs = [(self._pasts[name], each.run(steps, times)) for name, each in self._running.items()]
        for _ in steps:
            for past, run in runs:
                past.append(next(run))
        values = {name: np.array(past, float)[-len(steps) :] for name, past in self._pasts.items()}
        for name, levels in values.items():
            if not (abs(levels) < _RUNAWAY_LEVEL).all():
                raise ConfigError(
                    f'the level of "{name}" runs away; give it limits, or weaken its influences'
                )
        return values

    def _build(self, name: str, random: np.random.Generator) -> Smooth | Switching:
        process, step_s = self._plant.processes[name], self._plant.step
        effects = [self._effect(influence, name) for influence in process.influences]
        if process.level:
            return Smooth(process.level, effects, step_s, random)
        pushes = [
            (Push(influence, effect, step_s, random), influence.state)
            for influence, effect in zip(process.influences, effects, strict=True)
            if influence.state is not None
        ]
        return Switching(process.states, pushes, step_s, random)

    def _effect(self, influence: Influence, target: str) -> Effect:
        moves_first = self._order.index(influence.source) < self._order.index(target)
        back = self._plant.steps_in(influence.after) + moves_first
        return Effect(influence, self._plant, self._pasts[influence.source], back)


def _random(seed: int, *names: str) -> np.random.Generator:
    return np.random.default_rng(list(repr((int(seed), *names)).encode()))

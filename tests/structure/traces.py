"""The pieces that test plants are made of. Nothing here imports streamlearn."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

STEPS = 3_000
STEP = np.arange(STEPS)
MONDAY = pd.Timestamp("2024-01-01", tz="UTC")


def noise(rng, size=1.0, steps=STEPS):
    return rng.normal(0, size, steps)


def with_memory(pushes, memory):
    """x[t] = memory * x[t - 1] + pushes[t]"""
    return lfilter([1], [1, -memory], pushes)


def drift(rng, memory=0.9, steps=STEPS):
    """A smooth reading with a variance of 1."""
    return with_memory(noise(rng, np.sqrt(1 - memory**2), steps), memory)


def switch(rng, dwell=25, steps=STEPS):
    """0 or 1, for `dwell` steps at a time on average."""
    return np.cumsum(rng.random(steps) < 1 / dwell) % 2


def later(values, delay):
    return np.concatenate([np.repeat(values[:1], delay), values[: len(values) - delay]])


def held(values, fresh):
    """Each value at which `fresh` is true, until the next."""
    return values[np.maximum.accumulate(np.where(fresh, np.arange(len(values)), 0))]


def follower(rng, leader, delay, chance=0.7):
    """Takes the state that `leader` had `delay` steps ago, with this chance in each step."""
    return held(later(leader, delay), rng.random(len(leader)) < chance)


def response(rng, cause, delay, memory=0.7):
    """A smooth reading that `cause` pushes, with noise of its own."""
    return with_memory(later(cause, delay) + noise(rng, 0.5, len(cause)), memory)


def table(step="1min", **processes):
    """A row a step. A process is an array, or a dict of them by sensor."""
    columns = {}
    for name, sensors in processes.items():
        several = isinstance(sensors, dict)
        columns |= {f"{name}/{s}": v for s, v in sensors.items()} if several else {name: sensors}
    frame = pd.DataFrame(columns)
    return frame.set_axis(pd.date_range(MONDAY, periods=len(frame), freq=step, name="time"))

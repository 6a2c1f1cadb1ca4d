"""Made-up sensors with known habits. Each gives the steps at which it speaks, and its values."""

import numpy as np

from streamlearn.readings import Reading
from tests.window.timelines import at


def smooth(rng, steps):
    values = rng.normal(0, 1, steps)
    for step in range(1, steps):
        values[step] += 0.95 * values[step - 1]
    return 20 + values


def switching(rng, steps, states=2, dwell=20):
    return (
        np.cumsum((rng.random(steps) < 1 / dwell) * rng.integers(1, states, steps)) % states * 1.0
    )


def lossy(rng, values, loss=0.15):
    kept = rng.random(len(values)) >= loss
    kept[len(values) // 2 : len(values) * 11 // 20] = False
    return np.flatnonzero(kept), values[kept]


def every(period, values):
    return np.arange(0, len(values), period), values[::period]


def at_random(rng, values, mean_gap=4):
    steps = np.flatnonzero(rng.random(len(values)) < 1 / mean_gap)
    return steps + rng.uniform(-0.45, 0.45, len(steps)), values[steps]


def on_change(values, deadband=0.0, heartbeat=np.inf, resent=()):
    sent = [0]
    for step in range(1, len(values)):
        changed = abs(values[step] - values[sent[-1]]) > deadband
        if changed or step - sent[-1] >= heartbeat or step in resent:
            sent.append(step)
    return np.array(sent), values[sent]


def _fan(rng, n):
    return np.round(switching(rng, n, dwell=40) * rng.normal(60, 2, n), 1)


SAMPLED = {
    "lossy number": lambda rng, n: lossy(rng, smooth(rng, n)),
    "lossy, coarsely rounded": lambda rng, n: lossy(rng, smooth(rng, n).round()),
    "lossy, finely rounded": lambda rng, n: lossy(rng, smooth(rng, n).round(1)),
    "lossy switch": lambda rng, n: lossy(rng, switching(rng, n)),
    "lossy restless mode": lambda rng, n: lossy(rng, rng.integers(0, 4, n) * 1.0),
    "lossy counter": lambda rng, n: lossy(rng, np.cumsum(rng.uniform(1, 1.2, n))),
    "lossy constant": lambda rng, n: lossy(rng, np.full(n, 3.0)),
    "half lost": lambda rng, n: lossy(rng, smooth(rng, n), loss=0.5),
    "slow number": lambda rng, n: every(15, smooth(rng, n)),
    "slow switch": lambda rng, n: every(5, switching(rng, n)),
    "irregular number": lambda rng, n: at_random(rng, smooth(rng, n)),
    "irregular, rounded": lambda rng, n: at_random(rng, smooth(rng, n).round()),
    "irregular switch": lambda rng, n: at_random(rng, switching(rng, n)),
    "irregular fan": lambda rng, n: at_random(rng, _fan(rng, n)),
}
ON_CHANGE = {
    "switch": lambda rng, n: on_change(switching(rng, n)),
    "busy switch": lambda rng, n: on_change(switching(rng, n, dwell=3)),
    "rare switch": lambda rng, n: on_change(switching(rng, n, dwell=n / 3)),
    "switch on a timer": lambda rng, n: on_change(np.arange(n) // 10 % 2 * 1.0),
    "mode": lambda rng, n: on_change(switching(rng, n, states=5)),
    "switch with a heartbeat": lambda rng, n: on_change(switching(rng, n, dwell=40), heartbeat=15),
    "switch also sent on the hour": lambda rng, n: on_change(
        switching(rng, n, dwell=80), resent=range(0, n, 60)
    ),
    "switch also sent every ten steps": lambda rng, n: on_change(
        switching(rng, n, dwell=40), resent=range(0, n, 10)
    ),
    "rare switch, often sent again": lambda rng, n: on_change(
        switching(rng, n, dwell=n / 4), resent=set(rng.integers(0, n, n // 200))
    ),
    "narrow deadband": lambda rng, n: on_change(smooth(rng, n), deadband=0.25),
    "wide deadband": lambda rng, n: on_change(smooth(rng, n), deadband=3),
    "deadband with a heartbeat": lambda rng, n: on_change(smooth(rng, n), 3, heartbeat=10),
    "deadband, sent again": lambda rng, n: on_change(
        smooth(rng, n), 2, resent=set(rng.integers(0, n, n // 200))
    ),
    "rounded number": lambda rng, n: on_change(smooth(rng, n).round()),
    "counter": lambda rng, n: on_change(np.cumsum(rng.random(n) < 0.1) * 1.0),
    "fan behind a wide deadband": lambda rng, n: on_change(_fan(rng, 2 * n)[::2], deadband=6.5),
    "fan that is noisy while on": lambda rng, n: on_change(_fan(rng, n), deadband=0.5),
}


def readings_of(**sensors):
    """One process for each (steps, values), in time order."""
    readings = [
        Reading(process, "s", value, at(step))
        for process, (steps, values) in sensors.items()
        for step, value in zip(steps.tolist(), values.tolist(), strict=True)
    ]
    return sorted(readings, key=lambda reading: reading.time)

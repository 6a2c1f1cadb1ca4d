"""A small plant whose truth is plain: pump -> valve -> tank -> siren, and a fan by itself."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

STEPS = 3_000
TIMES = pd.date_range("2026-03-02", periods=STEPS, freq="min", tz="UTC", name="time")
PUMP, FAN = (
    np.repeat(np.arange(300) % 2, np.random.default_rng(seed).integers(12, 40, 300))[:STEPS]
    for seed in (0, 1)
)


def plant(valve=None, spill=0.0):
    """The valve opens 3 minutes after the pump starts, and the tank fills 2 minutes after that."""
    noise = np.random.default_rng(2).normal(size=(4, STEPS))
    valve = np.roll(PUMP, 3) if valve is None else valve
    level = lfilter([0.2], [1, -0.8], 10 * np.roll(valve, 2) + spill + 0.3 * noise[0])
    columns = {
        "pump/current": 14 * PUMP + 0.3 * noise[1],
        "valve/mode": np.array(["shut", "open"])[valve],
        "tank/level": level + 0.02 * noise[2],
        "siren/on": np.roll(level, 4) > 6,
        "fan/speed": 900 * FAN + 20 * noise[3],
    }
    return pd.DataFrame(columns, TIMES).round(3)


def starts(series, after=0):
    """The steps at which a switch goes on."""
    steps = np.flatnonzero(np.diff(series) > 0) + 1
    return steps[steps >= after]

"""Small histories with known influence, made without the code under test."""

import numpy as np
import pandas as pd

from streamlearn.history import Column, History
from streamlearn.hmm.process import fit_process
from streamlearn.structure.signals import signals_of


def history_of(columns, run=None):
    """From {"process/sensor": values}, cut into runs of that many steps."""
    windows = {}
    for name in sorted(columns):
        process, sensor = name.split("/")
        column = Column(sensor, np.array(columns[name], float))
        windows[process] = (*windows.get(process, ()), column)
    steps = np.arange(len(column.values))
    return History(60.0, 60.0 * steps, steps % (run or len(steps)) == 0, windows)


def fitted(history, states=None):
    fits = {p: fit_process(w, history.starts, states=states) for p, w in history.windows.items()}
    return fits, [s for p, fit in fits.items() for s in signals_of(p, fit)]


def switch(rng, steps, flips=0.1):
    return np.cumsum(rng.random(steps) < flips) % 2


def follower(rng, leader, delay, slips=0.1):
    return np.roll(leader, delay) ^ (rng.random(len(leader)) < slips)


def drift(rng, pushes, memory=0.9, noise=0.2):
    values = np.zeros(len(pushes))
    for step in range(1, len(values)):
        values[step] = memory * values[step - 1] + pushes[step] + noise * rng.standard_normal()
    return values


def works(seed, steps):
    """A pump opens a valve after 2 steps, and fills a tank after 3. A door does as it likes."""
    rng = np.random.default_rng(seed)
    pump = switch(rng, steps, 0.05)
    return {
        "pump/current": 10 * pump + rng.normal(0, 0.5, steps),
        "valve/open": follower(rng, pump, 2, 0.02),
        "tank/level": 50 + drift(rng, 0.5 * np.roll(pump, 3)),
        "door/open": switch(rng, steps),
    }


def chain(seed, sequences, steps=6):
    """In each short sequence b copies a's last value, and c copies b's, with slips."""
    rng = np.random.default_rng(seed)
    values = rng.integers(2, size=(3, sequences, steps))
    for child in 1, 2:
        values[child, :, 1:] = values[child - 1, :, :-1] ^ (
            rng.random((sequences, steps - 1)) < 0.1
        )
    return [pd.DataFrame(dict(zip("abc", rows, strict=True))) for rows in values.swapaxes(0, 1)]

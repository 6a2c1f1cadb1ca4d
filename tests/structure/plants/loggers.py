"""One plant, logged in the imperfect ways that real ones are."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tests.structure.traces import STEP, STEPS, drift, follower, noise, response, switch, table
from tests.structure.truth import Plant


def workshop(rng):
    pump, sun = switch(rng), drift(rng)
    frame = table(
        pump={"current": 14 * pump + noise(rng, 0.4)},
        valve={"open": follower(rng, pump, 3).astype(float)},
        sun={"power": 500 + 100 * sun},
        roof={"temperature": 20 + response(rng, sun, 5)},
        cellar={"humidity": 60 + 5 * drift(rng)},
        fridge={"power": 80 * switch(rng) + noise(rng, 2)},
    )
    return Plant(frame, {("pump", "valve"): 3, ("sun", "roof"): 5})


def wild_values(rng):
    plant = workshop(rng)
    for name in plant.frame.columns.drop("valve/open"):
        wild = rng.random(STEPS) < 0.003
        plant.frame.loc[wild, name] = rng.choice([-127, 65_535], wild.sum())
    return plant


def wild_values_at_the_same_moments(rng):
    plant = workshop(rng)
    on_one_bus = ["roof/temperature", "cellar/humidity", "fridge/power"]
    plant.frame.loc[rng.random(STEPS) < 0.005, on_one_bus] = 65_535
    return plant


def lost_readings(rng):
    plant = workshop(rng)
    return replace(plant, frame=plant.frame.mask(rng.random(plant.frame.shape) < 0.3))


def logged_on_change(rng):
    plant = workshop(rng)
    for name, deadband in zip(plant.frame, [3, 0.5, 25, 0.5, 1.5, 20], strict=True):
        values, last = plant.frame[name].to_numpy(copy=True), np.inf
        for t, value in enumerate(values):
            last, values[t] = (value, value) if abs(value - last) > deadband else (last, np.nan)
        plant.frame[name] = values
    return plant


def _slowed(plant, names):
    plant.frame.loc[STEP % 5 > 0, names] = np.nan
    return replace(plant, edges=plant.edges | {("sun", "roof"): None})


def slow_target(rng):
    return _slowed(workshop(rng), ["roof/temperature", "cellar/humidity"])


def slow_source(rng):
    return _slowed(workshop(rng), ["sun/power", "cellar/humidity"])


def slow_sensors_polled_together(rng):
    """The logger repeats their last values, so that they all jump in the same rows."""
    plant = _slowed(workshop(rng), ["roof/temperature", "cellar/humidity", "fridge/power"])
    return replace(plant, frame=plant.frame.ffill())


def _outages(rng):
    return (STEP + rng.integers(200)) % 270 > 225


def outages_of_one_gateway(rng):
    plant = workshop(rng)
    behind_it = ["pump/current", "roof/temperature", "cellar/humidity", "fridge/power"]
    plant.frame.loc[_outages(rng), behind_it] = np.nan
    return plant


def outages_of_the_whole_plant(rng):
    plant = workshop(rng)
    return replace(plant, frame=plant.frame[~_outages(rng)])


def outages_that_freeze_the_readings(rng):
    plant = workshop(rng)
    plant.frame[_outages(rng)] = np.nan
    return replace(plant, frame=plant.frame.ffill())


def separate_runs(rng):
    """Each run starts afresh, days after the last, and with other offsets."""
    plant, run = workshop(rng), STEP // 200
    for name in "roof/temperature", "cellar/humidity":
        plant.frame[name] += 8 * np.sin(run)
    plant.frame.index += pd.to_timedelta(rng.integers(2_000, 6_000, 15).cumsum()[run], "min")
    return plant


def process_that_joins_late(rng):
    plant = workshop(rng)
    plant.frame.loc[STEP < 2_000, ["roof/temperature", "fridge/power"]] = np.nan
    return plant


def sensors_on_clocks_of_their_own(rng):
    plant = workshop(rng)
    logs = [
        column.shift(freq=pd.Timedelta(seconds=rng.integers(60)))
        for _, column in plant.frame.items()
    ]
    return replace(plant, frame=pd.concat(logs, axis=1, sort=True))


def zeros_while_a_gateway_restarts(rng):
    plant = workshop(rng)
    restarting = np.convolve(rng.random(STEPS) < 0.005, np.ones(3), "same") > 0
    plant.frame.loc[restarting, ["sun/power", "roof/temperature", "cellar/humidity"]] = 0
    return replace(plant, drivers=None)


PLANTS = [
    workshop,
    wild_values,
    wild_values_at_the_same_moments,
    lost_readings,
    logged_on_change,
    slow_target,
    slow_source,
    slow_sensors_polled_together,
    outages_of_one_gateway,
    outages_of_the_whole_plant,
    outages_that_freeze_the_readings,
    separate_runs,
    process_that_joins_late,
    sensors_on_clocks_of_their_own,
    zeros_while_a_gateway_restarts,
]

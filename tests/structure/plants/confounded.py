"""Plants whose processes move together for reasons other than influence."""

import numpy as np

from tests.structure.traces import (
    STEP,
    STEPS,
    drift,
    follower,
    held,
    later,
    noise,
    response,
    switch,
    table,
    with_memory,
)
from tests.structure.truth import Plant


def _rooms(rng, driver, delays):
    return {
        f"room{number}": rng.uniform(2, 3) * later(driver, delay) + drift(rng, 0.7)
        for number, delay in enumerate(delays)
    }


def hidden_driver(rng):
    rooms = _rooms(rng, drift(rng), [0] * 6)
    return Plant(table(**rooms, cellar=drift(rng), pump=switch(rng)), drivers=[set(rooms)])


def hidden_driver_felt_after_different_delays(rng):
    rooms = _rooms(rng, drift(rng), [0, 0, 1, 1, 2, 2, 3, 3])
    return Plant(table(**rooms), drivers=[set(rooms)])


def hidden_driver_beside_a_true_edge(rng):
    rooms, heater = _rooms(rng, drift(rng), [0] * 6), switch(rng)
    rooms["room0"] += with_memory(later(heater, 4), 0.7)
    return Plant(table(**rooms, heater=heater), {("heater", "room0"): 4}, drivers=[set(rooms)])


def hidden_driver_of_rooms_with_an_edge_between_them(rng):
    weather, own = drift(rng), drift(rng, 0.7)
    rooms = _rooms(rng, weather, [0] * 4)
    rooms |= {"kitchen": 2.5 * weather + own, "pantry": 2.5 * weather + response(rng, own / 5, 5)}
    return Plant(table(**rooms), {("kitchen", "pantry"): 5}, drivers=[set(rooms)])


def two_hidden_drivers(rng):
    north = _rooms(rng, drift(rng), [0] * 5)
    south = {f"south_{name}": room for name, room in _rooms(rng, drift(rng), [0] * 5).items()}
    return Plant(table(**north, **south), drivers=[set(north), set(south)])


def hidden_switch_that_machines_follow(rng):
    line = switch(rng, 40)
    machines = {f"machine{n}": 9 * follower(rng, line, 0, 0.6) + noise(rng) for n in range(6)}
    return Plant(table(**machines), drivers=[set(machines)])


def measured_common_cause(rng):
    sun, delays = drift(rng), {"east": 2, "south": 3, "west": 5, "roof": 7, "hall": 3}
    rooms = {name: response(rng, sun, delay) for name, delay in delays.items()}
    return Plant(table(sun=sun, **rooms), {("sun", name): delays[name] for name in rooms})


def _daily_curve(rng):
    day = 2 * np.pi * STEP / 144 + rng.uniform(-1, 1)
    return 5 * np.sin(day) + 2 * np.sin(2 * day) + drift(rng)


def daily_curves(rng):
    return Plant(table("10min", **{f"room{number}": _daily_curve(rng) for number in range(5)}))


def daily_timers(rng):
    """Each starts and stops by its own clock, half an hour after the one before."""
    hour, day = STEP % 144 / 6, STEP // 144
    timers = {}
    for number in range(4):
        start, stop = rng.normal([[7], [17]], 0.1, (2, day[-1] + 1)) + number / 2
        timers[f"timer{number}"] = 8 * ((hour > start[day]) & (hour < stop[day])) + noise(rng, 0.3)
    return Plant(table("10min", **timers))


def daily_curves_with_a_true_edge(rng):
    outside = _daily_curve(rng)
    frame = table("10min", outside=outside, wall=response(rng, outside, 3), grid=_daily_curve(rng))
    return Plant(frame, {("outside", "wall"): 3})


def working_weeks(rng):
    hour, weekday = STEP % 24, STEP // 24 % 7 < 5
    offices = {
        f"office{n}": 6 * (weekday & (hour >= 6 + n) & (hour < 16 + n)) + drift(rng, 0.6)
        for n in range(4)
    }
    return Plant(table("1h", **offices))


def trends(rng):
    age = STEP / STEPS
    shapes = {"wear": age, "battery": -age, "growth": np.exp(3 * age) / 20, "silt": np.sqrt(age)}
    return Plant(table(**{name: 40 * shape + drift(rng, 0.5) for name, shape in shapes.items()}))


def trends_with_a_true_edge(rng):
    load = drift(rng)
    frame = table(
        load=load + STEP / 100,
        heat=response(rng, load, 3) + STEP / 50,
        wear=drift(rng) + STEP / 80,
    )
    return Plant(frame, {("load", "heat"): 3})


def random_walks(rng):
    return Plant(table(**{f"walk{number}": noise(rng).cumsum() for number in range(8)}))


def random_walk_that_follows_another(rng):
    price, other = noise(rng, steps=(2, STEPS)).cumsum(axis=1)
    frame = table(price=price, bill=later(price, 4) + noise(rng).cumsum(), other=other)
    return Plant(frame, {("price", "bill"): 4})


def _counter(rate, resets):
    total = rate.cumsum()
    return total - held(total, resets)


def counters_that_reset_together(rng):
    restarts = np.isin(STEP, rng.choice(STEPS, 8))
    meters = {f"meter{n}": _counter(np.exp(0.4 * drift(rng)), restarts) for n in range(4)}
    return Plant(table(**meters))


def counter_of_a_pump(rng):
    pump = switch(rng)
    litres = _counter(later(pump, 2) * (20 + noise(rng)), STEP % 700 == 0)
    power = _counter(np.exp(0.4 * drift(rng)), STEP % 450 == 0)
    return Plant(table(pump=pump, litres=litres.round(), power=power), {("pump", "litres"): 2})


def measured_switch_that_machines_follow(rng):
    line, delays = switch(rng, 40), {f"machine{n}": 1 + n % 3 for n in range(6)}
    machines = {name: 9 * follower(rng, line, d) + noise(rng) for name, d in delays.items()}
    return Plant(table(line=line, **machines), {("line", name): delays[name] for name in delays})


def machines_with_cycles_of_their_own(rng):
    presses = {
        f"press{n}": 5 * ((STEP + 7 * n) % period < 12) + noise(rng, 0.3)
        for n, period in enumerate([30, 30, 45, 60])
    }
    return Plant(table(**presses), drivers=None)


def one_overhaul_that_shifts_every_reading(rng):
    rooms = {f"room{n}": drift(rng) + rng.uniform(5, 10) * (STEP > 1_700) for n in range(4)}
    return Plant(table(**rooms), drivers=None)


def spells_of_unrest_that_all_share(rng):
    unrest = np.exp(drift(rng, 0.99))
    masts = {f"mast{n}": with_memory(unrest * noise(rng), 0.6) for n in range(5)}
    return Plant(table(**masts), drivers=None)


def solar_yields_that_reset_at_midnight(rng):
    daylight = np.maximum(-np.cos(2 * np.pi * STEP / 144), 0)
    yields = {
        f"site{n}": _counter(daylight * np.exp(0.4 * drift(rng)), STEP % 144 == 0) for n in range(4)
    }
    return Plant(table("10min", **yields))


PLANTS = [
    hidden_driver,
    hidden_driver_felt_after_different_delays,
    hidden_driver_beside_a_true_edge,
    hidden_driver_of_rooms_with_an_edge_between_them,
    two_hidden_drivers,
    hidden_switch_that_machines_follow,
    measured_common_cause,
    daily_curves,
    daily_timers,
    daily_curves_with_a_true_edge,
    working_weeks,
    trends,
    trends_with_a_true_edge,
    random_walks,
    random_walk_that_follows_another,
    counters_that_reset_together,
    counter_of_a_pump,
    measured_switch_that_machines_follow,
    machines_with_cycles_of_their_own,
    one_overhaul_that_shifts_every_reading,
    spells_of_unrest_that_all_share,
    solar_yields_that_reset_at_midnight,
]

"""Plants that differ in what their sensors say, and in the shape of a response."""

import numpy as np

from tests.structure.traces import (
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


def switches(rng):
    door = switch(rng)
    frame = table(door=door == 1, light=follower(rng, door, 3) == 1, fridge=switch(rng) == 1)
    return Plant(frame, {("door", "light"): 3})


def switch_that_copies_another_exactly(rng):
    relay = switch(rng)
    frame = table(relay=relay == 1, motor=later(relay, 5) == 1, fridge=switch(rng) == 1)
    return Plant(frame, {("relay", "motor"): 5})


def switch_that_needs_two_others(rng):
    power, demand = switch(rng, 40), switch(rng)
    frame = table(power=power, demand=demand, motor=follower(rng, later(power, 3) & demand, 2))
    return Plant(frame, {("power", "motor"): 5, ("demand", "motor"): 2})


def _modes(rng, count):
    return held(rng.integers(count, size=STEPS), rng.random(STEPS) < 0.06)


def words(rng):
    mode = _modes(rng, 4)
    frame = table(
        washer=np.array(["idle", "fill", "wash", "spin"])[mode],
        valve=np.where(follower(rng, mode == 1, 2), "open", "shut"),
        floor=response(rng, 2 * (mode == 3), 4),
        radio=np.array(["off", "news", "music"])[_modes(rng, 3)],
    )
    return Plant(frame, {("washer", "valve"): 2, ("washer", "floor"): 4})


def one_sensor_of_several_responds(rng):
    running, valve = switch(rng), switch(rng)
    pump = {
        "current": 14 * running + noise(rng, 0.5),
        "speed": 1_400 * running + noise(rng, 30),
        "pressure": response(rng, 2 * valve, 4),
    }
    return Plant(table(pump=pump, valve=valve, other=drift(rng)), {("valve", "pump"): 4})


def _alarm(rng, chance=0.01):
    return rng.random(STEPS) < chance


def rare_alarm_that_raises_another(rng):
    jam = _alarm(rng)
    trip = later(jam, 4) & _alarm(rng, 0.8) | _alarm(rng, 0.002)
    frame = table(jam=jam, trip=trip, smoke=_alarm(rng), flood=_alarm(rng))
    return Plant(frame, {("jam", "trip"): 4})


def rare_alarm_that_stops_a_machine(rng):
    trip, running = _alarm(rng), np.ones(STEPS)
    for t in np.flatnonzero(trip):
        running[t + 2 : t + 2 + rng.geometric(1 / 15)] = 0
    frame = table(trip=trip, motor=12 * running + noise(rng, 0.4), smoke=_alarm(rng))
    return Plant(frame, {("trip", "motor"): 2})


def rare_alarm_when_a_machine_starts(rng):
    motor = switch(rng, 40)
    surge = later(np.diff(motor, prepend=0) > 0, 3) & _alarm(rng, 0.8)
    return Plant(table(motor=motor, surge=surge, smoke=_alarm(rng)), {("motor", "surge"): 3})


def counts_of_alarms(rng):
    link = rng.poisson(0.03, STEPS)
    frame = table(
        link=link, cell=rng.poisson(0.01 + 2 * later(link, 1)), fan=rng.poisson(0.03, STEPS)
    )
    return Plant(frame, {("link", "cell"): 1})


def threshold_that_trips_a_switch(rng):
    level = drift(rng, 0.95)
    frame = table(level=level, overflow=later(level > 1.3, 3), other=drift(rng))
    return Plant(frame, {("level", "overflow"): 3})


def threshold_in_a_smooth_response(rng):
    river = drift(rng)
    frame = table(river=river, meadow=response(rng, 2 * (river > 1.3), 4), other=drift(rng))
    return Plant(frame, {("river", "meadow"): 4})


def u_shaped_response(rng):
    outside = drift(rng)
    frame = table(outside=outside, power=response(rng, outside**2 / 2, 3), other=drift(rng))
    return Plant(frame, {("outside", "power"): 3})


def switch_that_is_on_at_both_extremes(rng):
    volts = drift(rng)
    frame = table(volts=volts, warning=follower(rng, np.abs(volts) > 1.2, 2), other=drift(rng))
    return Plant(frame, {("volts", "warning"): 2})


def _bursts(rng):
    return rng.standard_t(2, STEPS)


def heavy_tails(rng):
    return Plant(table(**{f"queue{n}": with_memory(_bursts(rng), 0.7) for n in range(8)}))


def heavy_tails_with_a_true_edge(rng):
    calls, other = with_memory(_bursts(rng), 0.7), with_memory(_bursts(rng), 0.7)
    load = with_memory(later(calls, 3) / 2 + _bursts(rng), 0.6)
    return Plant(table(calls=calls, load=load, other=other), {("calls", "load"): 3})


def readings_that_span_decades(rng):
    dust = drift(rng)
    logarithms = {"dust": dust, "haze": response(rng, dust, 2) / 3, "pollen": drift(rng)}
    frame = table(**{name: np.exp(1.5 * values) for name, values in logarithms.items()})
    return Plant(frame, {("dust", "haze"): 2})


def pulse_when_a_reading_jumps(rng):
    valve = switch(rng)
    hammer = response(rng, 6 * np.abs(np.diff(valve, prepend=valve[0])), 2, 0.5)
    return Plant(table(valve=valve, hammer=hammer, other=drift(rng)), {("valve", "hammer"): 2})


def coarse_thermometer(rng):
    heater = switch(rng, 60)
    room, cellar = (
        18 + with_memory(0.1 * later(heater, 3) + noise(rng, 0.03), 0.98),
        drift(rng, 0.995),
    )
    frame = table(heater=heater, room=(2 * room).round() / 2, cellar=cellar.round())
    return Plant(frame, {("heater", "room"): None})


def showers_that_fill_a_drain(rng):
    rain = switch(rng, 15) * switch(rng, 60) * switch(rng, 60) * rng.gamma(1, 2, STEPS)
    frame = table(rain=rain.round(1), drain=response(rng, rain, 6, 0.9), other=drift(rng))
    return Plant(frame, {("rain", "drain"): 6})


def _timer(starts, length):
    """On for `length` steps from each start."""
    return (np.convolve(starts, np.ones(length))[: len(starts)] > 0).astype(int)


def crossing_that_starts_a_timer(rng):
    """The pump foretells the flush almost as well as the level does."""
    pump = switch(rng, 30)
    level = with_memory(later(pump, 2) + noise(rng, 0.25), 0.9)
    rises = np.diff(level > 4, prepend=False) & (level > 4)
    frame = table(pump=pump, tank=level, flush=_timer(later(rises, 5), 12))
    return Plant(frame, {("pump", "tank"): 2, ("tank", "flush"): 5})


PLANTS = [
    switches,
    switch_that_copies_another_exactly,
    switch_that_needs_two_others,
    words,
    one_sensor_of_several_responds,
    rare_alarm_that_raises_another,
    rare_alarm_that_stops_a_machine,
    rare_alarm_when_a_machine_starts,
    counts_of_alarms,
    threshold_that_trips_a_switch,
    crossing_that_starts_a_timer,
    threshold_in_a_smooth_response,
    u_shaped_response,
    switch_that_is_on_at_both_extremes,
    heavy_tails,
    heavy_tails_with_a_true_edge,
    readings_that_span_decades,
    pulse_when_a_reading_jumps,
    coarse_thermometer,
    showers_that_fill_a_drain,
]

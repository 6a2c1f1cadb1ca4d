"""Plants that differ in how their edges are arranged: within a step, in chains and in loops."""

import numpy as np

from tests.structure.traces import (
    STEPS,
    drift,
    follower,
    later,
    noise,
    response,
    switch,
    table,
    with_memory,
)
from tests.structure.truth import Plant


def same_step_pair(rng):
    """Two Gaussian readings with no memory fit either direction equally well."""
    volts = noise(rng)
    frame = table(volts=volts, amps=volts + noise(rng), other=noise(rng))
    return Plant(frame, unordered={("volts", "amps")})


def same_step_collider(rng):
    left, right = drift(rng, 0.5), drift(rng, 0.5)
    frame = table(left=left, right=right, joined=left + right + noise(rng, 0.7))
    return Plant(frame, {("left", "joined"): 0, ("right", "joined"): 0})


def same_step_river(rng):
    flow, gauges = 0, {}
    for number in range(5):
        gauges[f"gauge{number}"] = flow = flow + drift(rng, 0.8)
    return Plant(table(**gauges), links={(f"gauge{n}", f"gauge{n + 1}") for n in range(4)})


def same_step_switch_and_reading(rng):
    lamp = switch(rng)
    frame = table(lamp=lamp == 1, lux=300 * lamp + 40 * drift(rng), door=switch(rng) == 1)
    return Plant(frame, links={("lamp", "lux")})


def same_step_echo_of_a_delayed_edge(rng):
    """Two processes that answer a third after the same delay have no link of their own."""
    pump = switch(rng)
    frame = table(pump=pump, flow=response(rng, 3 * pump, 3), hum=response(rng, 3 * pump, 3))
    return Plant(frame, {("pump", "flow"): 3, ("pump", "hum"): 3})


_CHAIN = {("first", "middle"): 2, ("middle", "last"): 3}


def _smooth_chain(rng, blur):
    first = drift(rng)
    middle = response(rng, first, 2)
    last = response(rng, middle / 2, 3)
    return Plant(table(first=first, middle=middle + noise(rng, blur), last=last), _CHAIN)


def smooth_chain(rng):
    return _smooth_chain(rng, blur=0)


def smooth_chain_through_a_noisy_middle(rng):
    return _smooth_chain(rng, blur=0.7)


def _machine_chain(rng, blur):
    first = switch(rng)
    middle = follower(rng, first, 2, 0.4)
    middle = np.where(switch(rng, 60) & switch(rng, 60), switch(rng), middle)  # Run by hand.
    last = follower(rng, middle, 3)
    frame = table(
        first=first + noise(rng, 0.1), middle=middle + noise(rng, blur), last=last + noise(rng, 0.1)
    )
    return Plant(frame, _CHAIN)


def machine_chain(rng):
    return _machine_chain(rng, blur=0.1)


def machine_chain_through_a_noisy_middle(rng):
    return _machine_chain(rng, blur=0.4)


def chain_with_a_true_shortcut(rng):
    first = drift(rng)
    middle = response(rng, first, 2)
    last = response(rng, middle / 2 + later(first, 6), 3)
    return Plant(table(first=first, middle=middle, last=last), _CHAIN | {("first", "last"): 9})


def thermostat(rng):
    room, heater = np.full(STEPS, 21.0), np.zeros(STEPS, bool)
    for t, draught in enumerate(noise(rng, 0.05)[4:], 4):
        room[t] = room[t - 1] + 0.25 * heater[t - 4] - 0.012 * (room[t - 1] - 12) + draught
        heater[t] = room[t - 2] < (22 if heater[t - 1] else 20)
    frame = table(room=room.round(2), heater=heater, cellar=drift(rng))
    return Plant(frame, {("heater", "room"): 4, ("room", "heater"): 2})


def smooth_loop_of_three(rng):
    a, b, c = noise(rng, steps=(3, STEPS))
    for t in range(5, STEPS):
        a[t] += 0.6 * a[t - 1] - 0.3 * c[t - 5]
        b[t] += 0.6 * b[t - 1] + 0.3 * a[t - 1]
        c[t] += 0.6 * c[t - 1] + 0.3 * b[t - 3]
    return Plant(table(a=a, b=b, c=c), {("a", "b"): 1, ("b", "c"): 3, ("c", "a"): 5})


def _twins(rng, blur):
    heater = switch(rng)
    air = response(rng, 2 * heater, 3, memory=0.85)
    frame = table(
        heater=heater,
        celsius=air + noise(rng, blur),
        fahrenheit=32 + 1.8 * (air + noise(rng, blur)),
        wall=response(rng, air / 3, 5),
    )
    edges = {("heater", "celsius"): 3, ("celsius", "wall"): 5}
    return Plant(frame, edges, twins={"fahrenheit": "celsius"}, drivers=None)


def twin_sensors(rng):
    return _twins(rng, blur=0.2)


def exact_twin_sensors(rng):
    return _twins(rng, blur=0)


def short_and_long_delays(rng):
    steps, delays = 5_000, {"near": 1, "midway": 35, "far": 190}
    feed, dose = switch(rng, steps=steps), drift(rng, steps=steps)
    belts = {name: follower(rng, feed, delay, 0.5) for name, delay in delays.items()}
    frame = table(feed=feed, **belts, dose=dose, outlet=response(rng, dose, 120))
    return Plant(
        frame, {("feed", name): delays[name] for name in belts} | {("dose", "outlet"): 120}
    )


def tank_between_two_pumps(rng):
    fill, drain = switch(rng), switch(rng)
    level = with_memory(later(fill, 2) - later(drain, 6) + noise(rng, 0.3), 0.999)
    frame = table(fill=fill, drain=drain, tank=level)
    return Plant(frame, {("fill", "tank"): 2, ("drain", "tank"): 6})


def six_sources_of_one_target(rng):
    loads = {f"load{n}": switch(rng) for n in range(6)}
    total = sum(later(load, n + 1) for n, load in enumerate(loads.values()))
    frame = table(**loads, mains=total + noise(rng, 0.1))
    return Plant(frame, {(name, "mains"): n + 1 for n, name in enumerate(loads)})


def same_step_meter_over_three_machines(rng):
    machines = {f"machine{n}": (3 + 2 * n) * switch(rng) + noise(rng, 0.1) for n in range(3)}
    frame = table(**machines, mains=sum(machines.values()) + noise(rng, 0.1))
    return Plant(frame, {(name, "mains"): 0 for name in machines})


def twin_sensors_on_a_machine(rng):
    pump = switch(rng)
    frame = table(
        current=14 * pump + noise(rng),
        contactor=pump == 1,
        flow=response(rng, 3 * pump, 4),
        door=switch(rng),
    )
    return Plant(frame, {("current", "flow"): 4}, twins={"contactor": "current"})


PLANTS = [
    same_step_pair,
    same_step_collider,
    same_step_river,
    same_step_switch_and_reading,
    same_step_echo_of_a_delayed_edge,
    smooth_chain,
    smooth_chain_through_a_noisy_middle,
    machine_chain,
    machine_chain_through_a_noisy_middle,
    chain_with_a_true_shortcut,
    thermostat,
    smooth_loop_of_three,
    twin_sensors,
    exact_twin_sensors,
    short_and_long_delays,
    tank_between_two_pumps,
    six_sources_of_one_target,
    same_step_meter_over_three_machines,
    twin_sensors_on_a_machine,
]

import tracemalloc
from itertools import islice

import numpy as np
import pandas as pd
import pytest

from streamlearn.simulate import load_plant, plant_names
from tests.simulate.traces import MONDAY, best_lag, stays, traces

each_plant = pytest.mark.parametrize("name", plant_names())


def readings(plant, **run):
    return [reading for batch in plant.run(**run) for reading in batch]


def test_the_shipped_plants_are_found():
    assert plant_names() == ["building", "production-line", "traffic", "water"]


@each_plant
def test_a_run_is_in_time_order_and_every_sensor_moves(name):
    plant = load_plant(name)
    times = np.concatenate([batch.time for batch in plant.run()])
    assert (np.diff(times) >= 0).all()
    assert times[0] == MONDAY
    assert (times[-1] - MONDAY) // plant.step_s == plant.steps - 1

    run = traces(plant)
    processes = plant.description.processes
    assert set(run) == {f"{key}/{sensor}" for key in processes for sensor in processes[key].sensors}
    assert [key for key, series in run.items() if series.nunique() < 2] == []
    linked = {process for edge in plant.true_edges() for process in edge[:2]}
    assert linked <= {key.split("/")[0] for key in run}


@each_plant
def test_a_seed_repeats_and_a_short_run_opens_a_longer_one(name):
    plant = load_plant(name)
    short, longer = readings(plant, seed=3, steps=500), readings(plant, seed=3, steps=1_500)
    assert longer[: len(short)] == short
    assert longer[len(short)].time >= MONDAY + 500 * plant.step_s
    assert readings(plant, seed=4, steps=500) != short


def test_moving_the_start_by_whole_weeks_changes_only_the_times():
    plant, shift = load_plant("water"), 100 * 7 * 86_400
    for first, moved in zip(plant.run(), plant.run(start=MONDAY + shift), strict=True):
        np.testing.assert_array_equal(moved.number, first.number)
        np.testing.assert_allclose(moved.time - shift, first.time, rtol=0, atol=1e-5)


def test_adding_a_process_leaves_the_others_readings_alone(plant_of):
    room = "room: {level: {noise: 1}, sensors: {x: {noise: 1}}}"
    alone = traces(plant_of(room), steps=200)
    both = traces(plant_of(room.replace("room", "hall"), room), steps=200)
    assert both["room/x"].equals(alone["room/x"])
    assert not both["hall/x"].equals(both["room/x"])


def test_a_long_run_streams_in_steady_memory(plant_of):
    run = plant_of("room: {level: {noise: 1}, sensors: {x: {}}}").run(steps=10**12)
    tracemalloc.start()
    try:
        held = [tracemalloc.get_traced_memory()[0] for _ in islice(run, 40)]
    finally:
        tracemalloc.stop()
    assert held[-1] < 1.1 * held[5]


@pytest.mark.parametrize("seed", range(3))
def test_the_production_lines_delays_show_in_2000_steps(seed):
    plant = load_plant("production-line")
    run = {
        name: series.to_numpy() for name, series in traces(plant, seed=seed, steps=2_000).items()
    }
    signal = {
        "feeder": run["feeder/blanks_per_min"],
        "press": run["press/current_a"],
        "conveyor": run["conveyor/speed_m_min"],
        "packer": run["packer/air_l_min"],
        "chiller": run["chiller/power_kw"],
        "oven": run["oven/temperature_c"],
        "coolant": run["coolant/temperature_c"],
    }
    # A source sets how fast a smooth target moves, and a thermostat sees only its threshold.
    cause = signal | {"coolant": signal["coolant"] > 30}
    effect = signal | {
        name: np.diff(signal[name], prepend=signal[name][0]) for name in ("oven", "coolant")
    }
    edges = plant.true_edges()
    assert len(edges) == 7
    for source, target, delay_s in edges:
        assert best_lag(cause[source], effect[target]) * plant.step_s == delay_s, (source, target)


def test_the_roadworks_change_three_edges():
    plant = load_plant("traffic")
    before, after = set(plant.true_edges(0)), set(plant.true_edges())
    assert before - after == {
        ("north_junction", "high_street", 300),
        ("ring_road", "south_junction", 420),
    }
    assert after - before == {
        ("north_junction", "high_street", 720),
        ("north_junction", "ring_road", 540),
    }


def test_the_water_plant_has_a_rare_alarm_a_daily_meter_and_tanks_in_control():
    run = traces(load_plant("water"))
    alarm = run["surge_alarm/active"].reindex(pd.RangeIndex(10_080).astype(float), method="ffill")
    assert set(stays(alarm, True)) == {1}
    assert 10 < alarm.sum() < 100
    meter = run["district_meter/today_m3"]
    assert list(meter.index[meter.diff() < 0]) == [day * 1_440 for day in range(1, 7)]
    assert run["tower/level_m"].between(3, 5.5).all()
    assert run["reservoir/level_m"].between(2, 3.8).all()

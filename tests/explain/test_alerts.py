import numpy as np
import pandas as pd
import pytest

import streamlearn
from tests.explain.scenes import PUMP, STEPS, TIMES, plant, starts


def alerts(frame):
    return streamlearn.study(frame, max_delay=10).timeline().alerts


def told(found):
    return [(alert.kind, alert.process, alert.source, alert.active) for alert in found]


def ignoring(cues):
    """A valve that stays shut after these starts of the pump."""
    answered = ~np.isin(
        np.cumsum(np.diff(PUMP, prepend=0) > 0), np.searchsorted(starts(PUMP), cues) + 1
    )
    return np.roll(PUMP * answered, 3)


def test_a_steady_plant_raises_none(study):
    assert study.timeline().alerts == []


def test_a_link_that_misses_one_in_ten_is_alerted_at_five_in_a_row_and_not_at_four():
    cues = starts(PUMP)
    usual = list(cues[3:40:10])
    assert alerts(plant(ignoring([*usual, *cues[-4:]]))[["pump/current", "valve/mode"]]) == []
    found = alerts(plant(ignoring([*usual, *cues[-7:]]))[["pump/current", "valve/mode"]])
    assert told(found)[0] == ("missed_response", "valve", "pump", True)
    assert found[0].time == TIMES[cues[-3] + 3]


def test_a_lucky_start_does_not_make_a_fitful_link_reliable():
    cues = starts(PUMP)[:20]
    frame = plant(ignoring([*cues[[2, 5, 9]], *cues[-6:]]))[: cues[-1] + 10]
    assert alerts(frame[["pump/current", "valve/mode"]]) == []


def test_a_link_that_is_mended_is_said_to_be():
    cues = starts(PUMP)
    found = [a for a in alerts(plant(ignoring(cues[30:37]))) if a.kind == "missed_response"]
    assert told(found) == [("missed_response", "valve", "pump", active) for active in (True, False)]
    assert found[0].time <= TIMES[cues[34] + 3] < TIMES[cues[37]] < found[1].time


def test_a_threshold_is_found_though_the_target_often_moves_for_another_reason():
    frame, cut = plant(), 2_400
    tripped = frame.pop("siren/on").to_numpy() & (np.arange(STEPS) < cut)
    tested = (np.arange(STEPS) % 9 == 0) & (np.roll(frame["tank/level"], 4) < 0.5)
    found = alerts(frame[["tank/level"]].assign(siren=tripped | tested))
    [alert] = (alert for alert in found if alert.kind == "missed_response")
    assert (alert.source, alert.process) == ("tank", "siren")
    assert TIMES[cut] < alert.time <= TIMES[starts(PUMP, cut)[4] + 15]


def test_a_drift_that_stops_following():
    frame, cut = plant(), 2_500
    frame["tank/level"] = plant(np.roll(PUMP, 3) * (np.arange(STEPS) < cut))["tank/level"]
    [alert] = alerts(frame[["valve/mode", "tank/level"]])[:1]
    assert told([alert]) == [("missed_response", "tank", "valve", True)]
    assert TIMES[cut] < alert.time <= TIMES[starts(PUMP, cut)[2] + 20]


@pytest.mark.parametrize(
    ("column", "value", "steps", "process", "words"),
    [
        ("pump/current", 40.0, 10, "pump", "reads current 40, and had kept from"),
        ("pump/current", 7.0, 10, "pump", "match none of its earlier states"),
        ("valve/mode", "jammed", 1, "valve", "reads mode jammed, which is new"),
        ("tank/level", 5.0, 100, "tank", "has given the very same level for 30 min"),
        ("fan/speed", 900.0, 400, "fan", "its longest before was 39 min"),
    ],
)
def test_unfamiliar_behaviour(column, value, steps, process, words):
    frame = plant()[[column]]
    frame.iloc[2_000 : 2_000 + steps] = value
    began, ended = alerts(frame)
    assert told([began, ended]) == [("unfamiliar", process, None, a) for a in (True, False)]
    assert words in began.summary
    assert TIMES[2_000] <= began.time < TIMES[2_000 + steps] <= ended.time


def test_a_new_word_is_told_of_once():
    frame = plant()[["valve/mode"]]
    frame.iloc[[2_000, 2_050]] = "jammed"
    assert [alert.active for alert in alerts(frame)] == [True, False]


def test_a_lone_wild_value_and_a_new_plant_s_firsts_are_not_unfamiliar():
    frame = plant()[["pump/current"]]
    frame.iloc[2_000], frame.iloc[500:510] = -127, 40
    assert alerts(frame) == []


def test_silence_is_judged_by_a_process_s_own_habits():
    frame, steps = plant()[["pump/current", "fan/speed", "tank/level"]], np.arange(STEPS)
    frame.iloc[1_000:1_020, 0] = np.nan
    frame.iloc[(steps % 15 > 0) | (steps > 2_800), 1] = np.nan
    frame.iloc[steps % 500 > 400, 2] = np.nan
    found = alerts(frame)
    assert told(found) == [
        ("silent", "pump", None, True),
        ("silent", "pump", None, False),
        ("silent", "fan", None, True),
    ]
    assert [alert.time for alert in found] == list(TIMES[[1_004, 1_020, 2_790 + 45]])


def missed(frame):
    return [alert for alert in alerts(frame) if alert.kind == "missed_response"]


def test_a_move_that_another_parent_made_does_not_restart_the_count():
    cues = starts(PUMP)
    # The fan opens the valve too, and after the cut it starts with every other start of the pump.
    fan = np.convolve(np.isin(np.arange(STEPS), [*cues[:-10] + 30, *cues[-9::2]]), [1] * 6)
    fan = fan[:STEPS]
    valve = ignoring([*cues[3:40:10], *cues[-10:]]) | np.roll(fan, 3)
    frame = plant(valve)[["pump/current", "valve/mode"]].assign(fan=fan)
    [alert] = missed(frame)
    assert (alert.source, alert.process, alert.time) == ("pump", "valve", TIMES[cues[-2] + 3])


def test_a_link_that_is_seldom_called_on_is_watched():
    steps = np.arange(STEPS)
    cues = np.cumsum(np.random.default_rng(0).integers(120, 260, 14))
    pump = (np.subtract.outer(steps, cues) // 15 == 0).any(axis=1)
    valve = np.roll(pump & (steps < cues[9]), 3)
    [alert] = missed(pd.DataFrame({"pump": pump, "valve": valve}, TIMES))
    assert alert.time == TIMES[cues[13] + 3]


def test_a_sensor_that_keeps_reading_new_names_is_not_unfamiliar():
    tools = np.array([*"abcdefgh"])[np.minimum(np.arange(STEPS) // 380, 7)]
    found = alerts(pd.DataFrame({"tool": np.where(PUMP, tools, "none")}, TIMES))
    assert found == []

"""What a step holds. See timelines.py for the drawings."""

import numpy as np
import pytest

from streamlearn.readings import WHOLE_PROCESS, Reading
from tests.window.timelines import at, drawn, history_of, pipeline, stream


def test_a_periodic_sensor_is_missing_in_its_silences_and_a_switch_holds():
    readings = stream(
        pump="1112.223..3322",
        slow="5..5..6..6..6.",
        door="0..1.....0.1..",
    )
    assert drawn(history_of(readings)) == {
        "pump": "1112-223--3322",
        "slow": "5--5--6--6--6-",
        "door": "00011111100111",
    }


def test_a_sensor_is_missing_before_its_first_reading():
    readings = stream(
        pump="11221122",
        door="....1..0",
    )
    assert drawn(history_of(readings))["door"] == "----1110"


def test_a_mark_of_unavailability_ends_a_hold():
    readings = stream(
        pump="112211221122",
        door="0.1..x...0..",
    )
    assert drawn(history_of(readings))["door"] == "00111----000"


def test_a_timeout_ends_a_hold_and_holds_a_sampled_sensor():
    readings = stream(
        pump="112211221122",
        door="1........0..",
        slow="5.5.5.5.....",
    )
    rules = {"door": {"timeout": "3m"}, "slow": {"timeout": "2m"}}
    found = drawn(history_of(readings, inputs={"sensors": rules}))
    assert found["door"] == "1111-----000"
    assert found["slow"] == "555555555---"


def test_a_last_will_reaches_a_sensor_that_was_moved_to_a_group():
    readings = stream(
        pump="11221122",
        door="1.0.....",
    )
    readings += [Reading(name, WHOLE_PROCESS, None, at(5)) for name in ("door", "stranger")]
    history = history_of(readings, inputs={"group": {"hall": ["door"]}})
    assert drawn(history) == {"hall": "11000---", "pump": "11221122"}


def test_a_long_outage_is_cut_out_and_nothing_is_held_across_it():
    before = stream(
        pump="112211",
        door="0..1..",
    )
    after = stream(
        first=500_000,
        pump="221122",
        door="...0..",
    )
    history = history_of(before + after)
    assert drawn(history) == {"door": "000111|---000", "pump": "112211|221122"}
    assert history.times[[0, 5, 6]].tolist() == [at(0), at(5), at(500_000)]


def test_a_short_outage_stays_as_missing_steps():
    assert drawn(history_of(stream(pump="112211.....221122"))) == {"pump": "112211-----221122"}


def test_a_quiet_night_among_switches_is_no_outage():
    day = "0..1.0....1..0" + "." * 200
    history = history_of(stream(door=day * 4 + "1"))
    assert drawn(history)["door"] == ("00011000001110" + "0" * 200) * 4 + "1"


def test_a_value_sent_again_after_a_restart_is_no_change():
    readings = stream(
        pump="112211221122112211221122",
        door="0.1..0...1.0.0..1..0.1..",
    )
    assert drawn(history_of(readings))["door"] == "001110000110000011100111"


def test_switches_that_are_sent_together_whenever_one_changes_are_held():
    lines = {
        "left": "0.1....1..0......0.1....1.0...",
        "right": "0.0....1..1......0.0....1.1...",
    }
    readings = [Reading("lamps", r.process, r.value, r.time) for r in stream(**lines)]
    left, right = history_of(readings).windows["lamps"]
    assert left.held and right.held


def within_steps(values_by_step, sensor="s"):
    return [
        Reading("p", sensor, value, at(step + 0.1 * place))
        for step, values in enumerate(values_by_step)
        for place, value in enumerate(values)
    ]


def test_numbers_in_one_step_average_and_words_take_the_last():
    numbers = history_of(within_steps([[2.0, 4.0], [0.0, 9.0, 0.0], [0.1, 0.1, 0.1]]))
    assert numbers.windows["p"][0].values.tolist() == [3, 3, 0.1]
    assert drawn(history_of(within_steps(["AB", "BCA", "C"]))) == {"p": "BAC"}


def test_the_last_in_a_step_is_by_time_and_not_by_arrival():
    assert drawn(history_of(within_steps(["AB", "BCA", "C"])[::-1])) == {"p": "BAC"}


def test_a_held_number_carries_on_with_its_last_value_and_not_the_mean():
    readings = within_steps([[2.0], [], [4.0, 8.0], [], [], [], [], [2.0]])
    assert drawn(history_of(readings)) == {"p": "22688882"}


def test_a_pulse_shorter_than_a_step_shows_for_one_step():
    readings = within_steps([[False], [], [True, False], [], [], [], [True], [False, True], [], []])
    assert drawn(history_of(readings + stream(pump="1122112211")))["p"] == "0010001011"


def test_stray_words_leave_a_sensor_numeric():
    line = "1234567890" * 2 + "E" + "1234567890" * 2
    assert drawn(history_of(stream(probe=line))) == {"probe": line.replace("E", "-")}


def test_booleans_and_numbers_among_words_are_words():
    values = [False] * 50 + ["heat", False, "cool", 3.0]
    (column,) = history_of(within_steps([[value] for value in values])).windows["p"]
    assert [column.words[int(i)] for i in column.values[-4:]] == ["heat", "off", "cool", "3"]


@pytest.mark.parametrize(("kind", "expected"), [("auto", 2), ("category", 3), ("counter", 3)])
def test_a_stated_kind_decides_how_a_step_is_summed_up(kind, expected):
    rules = {"sensors": {"p": {"kind": kind}}}
    (column,) = history_of(within_steps([[1.0, 3.0], [5.0]]), inputs=rules).windows["p"]
    assert (column.values[0], column.kind) == (expected, kind)


def test_the_settings_leave_out_rename_and_bound_sensors():
    inputs = {"exclude": ["junk"], "rename": {"p1": "pump"}, "sensors": {"pump": {"valid": [1, 5]}}}
    taker = pipeline(step="60s", inputs=inputs)
    taker.add_readings(stream(p1="11922", junk="11111"))
    assert drawn(taker.history()) == {"pump": "11-22"}
    assert taker.counts == {
        "readings": 4,
        "left out by the settings": 5,
        "outside the valid range": 1,
    }


def test_a_history_is_a_snapshot():
    taker = pipeline(step="60s")
    taker.add_readings(stream(pump="1122.22"))
    history = taker.history()
    taker.add_readings(stream(first=4, pump="5"))
    assert np.isnan(history.windows["pump"][0].values[4])
    assert drawn(taker.history()) == {"pump": "1122522"}

"""Local times across daylight-saving changes. The true times are what the files were made from."""

import random
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from streamlearn.errors import InputError

CHANGES = [
    ("Europe/Berlin", datetime(2026, 10, 25, 1, tzinfo=UTC)),
    ("Europe/Berlin", datetime(2026, 3, 29, 1, tzinfo=UTC)),
    ("America/Chicago", datetime(2026, 11, 1, 7, tzinfo=UTC)),
    ("America/Chicago", datetime(2026, 3, 8, 8, tzinfo=UTC)),
]


def around(change, step_s):
    return [change.timestamp() + offset for offset in range(-4 * 3_600, 4 * 3_600, step_s)]


def rows(times, zone, key=""):
    local = (datetime.fromtimestamp(time, ZoneInfo(zone)) for time in times)
    return [f"{at:%Y-%m-%d %H:%M:%S},{key}{time}\n" for at, time in zip(local, times, strict=True)]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("step_s", [420, 1_800, 3_600])
@pytest.mark.parametrize(("zone", "change"), CHANGES)
def test_a_change_is_refused_without_the_zone_and_exact_with_it(load, zone, change, step_s, order):
    times = around(change, step_s)
    table = "time,a\n" + "".join(rows(times, zone)[::order])
    with pytest.raises(InputError, match=r"daylight saving.*--timezone"):
        load(table)
    assert load(table, timezone=zone) == [("a/value", time, time) for time in times]


def test_a_table_that_goes_sensor_by_sensor(load, tiny_chunks):
    zone, change = CHANGES[0]
    times = around(change, 300)
    table = "time,tag,value\n" + "".join(rows(times, zone, "a,") + rows(times, zone, "b,"))
    expected = [(f"{name}/value", time, time) for time in times for name in "ab"]
    assert load(table, timezone=zone) == expected


@pytest.mark.parametrize("rearrange", [list.sort, random.Random(0).shuffle])
def test_a_repeated_hour_in_no_order_is_left_out_aloud(load, caplog, rearrange):
    zone, change = CHANGES[0]
    lines = rows(around(change, 300), zone)
    rearrange(lines)
    table = "time,a\n" + "".join(lines)
    with pytest.raises(InputError, match="--timezone"):
        load(table)
    readings = load(table, timezone=zone)
    assert len(readings) == len(lines) - 24
    assert all(value == time for _, value, time in readings)
    assert "left out 24 readings" in caplog.text


@pytest.mark.parametrize(("zone", "change"), CHANGES)
def test_a_clock_that_did_not_change_needs_no_flag(load, zone, change):
    times = around(change, 300)
    assert [time for _, _, time in load("time,a\n" + "".join(rows(times, "UTC")))] == times


def test_readings_two_hours_apart_skip_no_hour(load):
    times = around(CHANGES[1][1], 7_200)
    table = "time,tag,value\n" + "".join(rows(times, "UTC", "a,") + rows(times, "UTC", "b,"))
    assert len(load(table)) == 8


def test_an_hour_missing_on_another_day_is_a_gap(load):
    times = around(datetime(2026, 3, 18, 2, tzinfo=UTC), 3_600)
    del times[4]
    assert [time for _, _, time in load("time,a\n" + "".join(rows(times, "UTC")))] == times


def test_a_time_that_the_zone_skipped(load):
    table = "time,a\n2026-03-29 02:30,1\n"
    with pytest.raises(InputError, match="no 2026-03-29 02:30:00 in Europe/Berlin"):
        load(table, timezone="Europe/Berlin")
    assert load(table, timezone="+01:00") == load("time,a\n2026-03-29T01:30:00Z,1\n")


def test_local_and_zoned_files_are_not_mixed_blindly(load, save):
    local = save("time,a\n2026-03-11 09:00:00,1\n", "local.csv")
    zoned = save("time,b\n2026-03-11T08:00:00Z,1\n", "zoned.csv")
    with pytest.raises(InputError, match=r"local.csv.*zoned.csv.*--timezone"):
        load(local, zoned)
    assert {time for _, _, time in load(local, zoned, timezone="Europe/Berlin")} == {1_773_216_000}

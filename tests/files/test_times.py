from datetime import UTC, datetime

import pytest

from streamlearn.errors import InputError

THEN = datetime(2026, 3, 13, 14, 5, 6, tzinfo=UTC).timestamp()


@pytest.fixture
def times(load):
    def times(*cells, name="time", **options):
        table = f"{name},a\n" + "".join(f'"{cell}",1\n' for cell in cells)
        return [time for _, _, time in load(table, **options)]

    return times


@pytest.mark.parametrize(
    "spelt",
    [
        "2026-03-13T14:05:06Z",
        "2026-03-13 14:05:06",
        "2026-03-13T19:35:06+05:30",
        "2026-03-13T09:05:06-0500",
        "2026-03-13 15:05:06+01",
        "2026-03-13 15:05:06 +0100 CET",
        "2026-03-13T15:05:06.000000Z+0100",
        "2026-03-13 14:05:06 UTC",
        "2026-03-13 14:05:06,000",
        "2026-03-13_14-05-06",
        "20260313T140506Z",
        "20260313 14:05:06",
        "20260313140506",
        "2026/03/13 14:05:06",
        "13/03/2026 14:05:06",
        "3/13/2026 2:05:06 PM",
        "3/13/26, 2:05:06\u202fp.m.",
        "13.03.2026 14:05:06",
        "13.3.26 14.05.06",
        "14:05:06 13-03-2026",
        "13 Mar 2026 14:05:06",
        "13-MAR-26 14:05:06",
        "March 13, 2026 at 02:05:06PM",
        "Fri Mar 13 14:05:06 2026",
        "Fri, 13 Mar 2026 14:05:06 GMT",
        "Fri Mar 13 2026 15:05:06 GMT+0100 (Central European Standard Time)",
        "2026年3月13日 14:05:06",
        "1773410706",
        "1773410706000",
        "1773410706000000",
        "1773410706000000000",
        "1.773410706E+09",
        "46094.586875",
    ],
)
def test_spellings(times, spelt):
    assert times(spelt, name="Date" if spelt.startswith("46") else "time") == [THEN]


def test_midnight_and_noon(times):
    spelt = "3/13/2026 12:00 AM", "3/13/2026 12:00 PM", "3/13/2026 24:00", "3/15/2026"
    assert [(time - THEN + 50_706) / 3_600 for time in times(*spelt)] == [0, 12, 24, 48]


@pytest.mark.parametrize(
    ("name", "cells", "seconds"),
    [
        ("time", [0, 0.5], [0, 0.5]),
        ("time", ["0,5", "1,5"], [0.5, 1.5]),
        ("time", [30_600, 31_200], [30_600, 31_200]),
        ("t", [0, 2], [0, 2]),
        ("Time [ms]", [0, 100], [0, 0.1]),
        ("time_min", [1, 2], [60, 120]),
        ("time (s)", [40_000, 40_001], [40_000, 40_001]),
        ("time", ["10:00:00", "10:00:01.5"], [36_000, 36_001.5]),
        ("time", ["0 days 00:00:01", "1 days 00:00:02"], [1, 86_402]),
        ("date", [19700102, 19700103], [86_400, 172_800]),
        ("time", ["25569.0006944444", "25569.0013888889"], [60, 120]),
    ],
)
def test_numbers_and_durations(times, name, cells, seconds):
    assert times(*cells, name=name) == seconds


def test_a_date_with_two_readings_needs_the_flag(times):
    with pytest.raises(InputError, match=r"'03/04/2026' could be 03 April.*04 March.*--date-order"):
        times("03/04/2026 10:00")
    assert times("03/04/2026 10:00", date_order="dmy") == times("2026-04-03 10:00")
    assert times("03/04/2026 10:00", date_order="mdy") == times("2026-03-04 10:00")


def test_dots_put_the_day_first(times):
    assert times("03.04.2026") == times("2026-04-03")


def test_two_digit_years(times):
    right = times("2026-03-30", "2026-03-31")
    assert times("30/03/26", "31/03/26") == right
    assert times("26/03/30", "26/03/31") == right


def test_a_date_far_below_settles_the_order(times, tiny_chunks):
    assert times(*["03/04/2026"] * 100, "03/13/2026")[0] == times("2026-03-04")[0]


def test_a_few_unreadable_times_are_left_out_aloud(times, caplog):
    assert times(*["2026-03-13T14:05:06Z"] * 9, "2026-03-41") == [THEN] * 9
    assert "'2026-03-41'" in caplog.text


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["13/03/2026"] * 10 + ["03/13/2026"] * 10, "no readable time in 10.*such as '03/13/2026'"),
        (["2026-03-13"] + [""] * 10, "no readable time"),
        (["23:59:00", "00:00:00"], "pass midnight"),
        ([46_094, 46_095], "seconds or a spreadsheet"),
        (["2026-03-13T14:05:06Z", "2026-03-13T14:05:07"], "--timezone"),
    ],
)
def test_refusals(times, cells, cause):
    with pytest.raises(InputError, match=cause):
        times(*cells)


def test_the_flag_picks_the_time_column(load):
    table = "start,end,a\n2026-03-13 14:05:00,2026-03-13 14:05:06,1\n"
    with pytest.raises(InputError, match="--time-column"):
        load(table)
    assert load(table, time_column="End") == [("a/value", 1, THEN)]
    assert load("tick,a\n5,1\n", time_column="tick") == [("a/value", 1, 5)]


def test_a_last_row_that_is_still_being_written(load):
    assert (
        load("time,a\n" + "2026-03-13T14:05:06Z,1\n" * 3 + "2026-03-1")
        == [("a/value", 1, THEN)] * 3
    )


@pytest.mark.parametrize(
    "table",
    [
        "Date,Time,a\n13/03/2026,14.05.06,1\n",
        "Date,Time,a\n2026-03-13 00:00:00,2:05:06 PM,1\n",
        "elapsed,timestamp,a\n0,1773410706,1\n",
        "date,timestamp,a\n2026-03-13,1773410706,1\n",
        "a,t_stamp\n1,1773410706000\n",
    ],
)
def test_the_columns_that_say_most_about_the_time_are_used(load, table):
    assert load(table) == [("a/value", 1, THEN)]


def test_a_duration_is_no_time_of_day(load):
    table = "time,a,uptime\n2026-03-13 00:00:00,1,05:00:00\n"
    assert load(table)[0][2] == THEN - 50_706

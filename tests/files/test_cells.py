import pytest

from streamlearn.errors import InputError


def column(*cells, separator=";"):
    return f"time{separator}a\n" + "".join(f'{t}{separator}"{c}"\n' for t, c in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.5", "ON", "false", "idle", " 7 "], [1.5, True, False, "idle", 7.0]),
        (["1", "", "NaN", "n/a", "#DIV/0!", "inf", "-", "2"], [1.0, 2.0]),
        (["1", "unavailable", "unknown"], [1.0, None, None]),
        (
            ["\u22121,5", "(2,5)", "3,5-", "1,5E+02", "\uff11\uff12"],
            [-1.5, -2.5, -3.5, 150.0, 12.0],
        ),
        (["1.234", "1.234.567", "0,5"], [1234.0, 1234567.0, 0.5]),
        (["1,234", "1'234.5", "0.5"], [1234.0, 1234.5, 0.5]),
        (["950 W", "1.2 kW", "500 mW"], [950.0, 1200.0, 0.5]),
        (["3 kWh", "4.5 kWh"], [3.0, 4.5]),
        (["900", "1.5 K", "2 Mil"], [900.0, 1500.0, 2e6]),
        (["45 s", "1.5 min", "2 hours"], [45.0, 90.0, 7200.0]),
        (["21.5°C", "22 °C", "23"], [21.5, 22.0, 23.0]),
        (["45%", "50 %"], [45.0, 50.0]),
        (["$3.50", "$4"], [3.5, 4.0]),
        (["2.5 m3/h", "3 m3/h"], [2.5, 3.0]),
        (["1A", "1B", "2A"], ["1A", "1B", "2A"]),
        (["4G", "5G", "LTE"], ["4G", "5G", "LTE"]),
        (["1 Running", "2 Stopped"], ["1 Running", "2 Stopped"]),
        (["3D_PROBE", "1_2", "0x1F"], ["3D_PROBE", "1_2", "0x1F"]),
        (["0.5", "192.168.100.200"], [0.5, "192.168.100.200"]),
    ],
)
def test_values(load, cells, values):
    assert [repr(value) for _, value, _ in load(column(*cells))] == [repr(v) for v in values]


@pytest.mark.parametrize(
    ("cell", "separator", "point", "comma"),
    [("1.234", ";", 1.234, 1234), ("1,234", ";", 1234, 1.234), ("1,234", ",", 1234, 1.234)],
)
def test_a_number_with_two_readings_needs_the_flag(load, cell, separator, point, comma):
    table = column("7", cell, separator=separator)
    with pytest.raises(InputError, match=f"'{cell}' could be.*--decimal"):
        load(table)
    assert load(table, decimal="point")[1][1] == point
    assert load(table, decimal="comma")[1][1] == comma


def test_points_are_decimal_between_commas(load):
    assert load(column("1.234", separator=","))[0][1] == 1.234


def test_a_cell_far_below_settles_the_decimal_mark(load, tiny_chunks):
    assert load(column("1.234", *["7"] * 400, "0,5"))[0][1] == 1234


def test_a_unit_far_below_rescales_the_first(load, tiny_chunks):
    assert load(column(*["1.5 kW"] * 100, "900 W"))[0][1] == 1500


def test_units_that_do_not_convert_are_refused(load):
    with pytest.raises(InputError, match=r"'a/value'.*different units \(°C, °F\)"):
        load(column("21.5 °C", "70.7 °F"))


def test_none_is_a_state_among_words_and_nothing_among_numbers(load):
    readings = load("time,alarm,level\n0,None,None\n60,High,2.5\n120,,error\n")
    assert readings == [
        ("alarm/value", "None", 0),
        ("alarm/value", "High", 60),
        ("level/value", 2.5, 60),
        ("level/value", "error", 120),
    ]

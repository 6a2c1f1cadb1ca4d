import pytest

from tests.decode.wire import heard


def processes(ids, topic="site/all", **fields):
    readings = heard(*((topic, {"id": id, "t": 20, **fields}) for id in ids))
    return [reading.partition("|")[0] for reading in readings]


@pytest.mark.parametrize("ids", [["cellar", "attic", "hall"], [1, 2, 3]])
def test_devices_that_take_turns_on_a_topic_part_by_their_ids(ids):
    assert processes(ids * 5)[-3:] == ["site/all", f"site/all/{ids[1]}", f"site/all/{ids[2]}"]


@pytest.mark.parametrize(
    "ids",
    [
        pytest.param([f"m-{n}" for n in range(500)], id="messages"),
        pytest.param([*"abcabcabcdef"], id="redelivered"),
        pytest.param([n % 256 for n in range(2_000)], id="a counter that wraps"),
        pytest.param([n // 5 for n in range(50)], id="batches"),
        pytest.param([*"aaaaabbbbb"], id="a device that is replaced"),
    ],
)
def test_other_ids_name_nothing(ids):
    assert set(processes(ids)) == {"all"}


def test_a_word_under_sensor_names_a_device_unless_it_names_the_value():
    devices = heard(
        *(("site/all", {"sensor": s, "id": n, "t": 20}) for n, s in enumerate("ab" * 5))
    )
    assert {"site/all|t=20", "site/all/b|t=20"} == {r for r in devices[-4:] if "|t=" in r}
    sensors = heard(*(("site/all", {"sensor": s, "value": 20}) for s in "ab" * 5))
    assert sensors[-2:] == ["all|a=20", "all|b=20"]


def test_the_id_in_a_tables_row_stays_a_sensor():
    assert set(processes([1, 2] * 9, "plant/pump", time="2026-03-11T08:00:00Z")) == {"pump"}

import pytest

from streamlearn import files
from streamlearn.config.settings import Settings
from streamlearn.decode import Decoder
from streamlearn.errors import InputError


@pytest.mark.parametrize(
    ("name", "sensors", "readings"),
    [
        ("grafana-meter.csv", 1, 721),
        ("home-assistant-washer.csv", 1, 1_184),
        ("house-heating.csv", 5, 13_014 * 5 - 6_132),
        ("influxdb-query.csv", 3, 3 * 361),
        ("office-occupancy.txt", 6, 6 * 8_143),
        ("pump-testbed.csv", 10, 10 * 1_147),
    ],
)
def test_every_cell_is_read(load, shared_data, name, sensors, readings):
    read = load(shared_data / "exports" / name)
    assert (len({name for name, _, _ in read}), len(read)) == (sensors, readings)


def test_one_scene_in_five_formats(load, shared_data):
    scene = shared_data / "exports" / "one-scene"
    decoder = Decoder(Settings())
    messages = [m for piece in files.read([scene / "mosquitto_sub_J.jsonl"]) for m in piece]
    decoded = [(r.sensor, r.value, r.time) for message in messages for r in decoder.decode(message)]
    tables = [load(path, timezone="Europe/Berlin") for path in sorted(scene.glob("*.csv"))]
    assert len(tables) == 3
    for readings in decoded, *tables:
        pump = min(t for name, value, t in readings if "power" in name.lower() and value == 610)
        tank = min(t for name, value, t in readings if "inflow" in name and value == 42.4)
        assert (pump, tank) == pytest.approx((1_773_216_120, 1_773_216_180), rel=0, abs=0.5)
    with pytest.raises(InputError, match=r"no times.*streamlearn record"):
        load(scene / "mosquitto_sub_v.log")

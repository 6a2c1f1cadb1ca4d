import re
from pathlib import Path

import pytest
import yaml

from streamlearn.config.converting import convert
from streamlearn.config.inputs import Inputs, SensorRule
from streamlearn.errors import ConfigError
from streamlearn.values import parse_value
from tests.decode.wire import decoder_with, heard


def inputs(**written):
    return convert(written, Inputs, "inputs")


def documented(heading):
    text = (Path(__file__).parents[2] / "docs/inputs.md").read_text("utf-8")
    return yaml.safe_load(re.search(rf"## {heading}.*?```yaml(.*?)```", text, re.DOTALL)[1])


@pytest.mark.parametrize(
    ("text", "value"),
    [(" 1e3 ", 1000.0), ("On", True), ("N/A", None), ("inf", None), ("1_2", "1_2"), ("a|1", "a|1")],
)
def test_text_to_values(text, value):
    assert repr(parse_value(text)) == repr(value)


def test_the_documented_settings():
    settings = inputs(**documented("Choosing and naming")["inputs"])
    assert settings.resolve("test_rig", "force") is None
    assert settings.resolve("pump", "flow_setpoint") is None
    assert settings.resolve("0x00158d0001", "humidity") == ("cellar", "humidity")
    assert settings.resolve("plc", "AI3") == ("tank", "level")
    assert settings.resolve("plc", "AI4") == ("plc", "AI4")
    assert settings.resolve("boiler_plug", "power") == ("boiler", "boiler_plug.power")
    assert settings.rule_for("cellar", "temperature") == SensorRule("auto", (-20, 50), 7_200)


def test_exclude_beats_include_and_brackets_are_literal():
    settings = inputs(include=["pump", "tank/level [m]"], exclude="*/noise")
    kept = [("pump", "amps"), ("tank", "level [m]"), ("tank", "")]
    assert [settings.resolve(*name) for name in kept] == kept
    assert settings.resolve("pump", "noise") is settings.resolve("tank", "level m") is None


def test_one_member_going_offline_does_not_take_its_group():
    assert inputs(group={"g": ["a", "b"]}).resolve("a", "") is None


def test_the_later_sensor_rule_holds():
    settings = inputs(sensors={"*": {"kind": "number", "timeout": 5}, "a/b": {"kind": "counter"}})
    assert settings.rule_for("a", "b") == SensorRule("counter", None, 5)


def test_the_documented_profile():
    decoder = decoder_with(**documented("Writing a profile")["inputs"])
    item = {"machine": "press", "at": 1773215999, "ok": True, "data": {"force": 8, "cpu_load": 1}}
    assert heard(
        ("acme/hall1/batch", {"items": [item, item | {"machine": "saw", "ok": False}]}),
        ("acme/hall1/link", "down"),
        ("acme/hall1/admin/x", "1"),
        ("states/sensor/a/state", "1"),
        decoder=decoder,
    ) == ["press|force=8@-1", "saw|force=None@-1", "press|=None", "saw|=None", "sensor.a|state=1"]


def test_a_users_rule_comes_first_and_what_it_names_by_is_no_sensor():
    rule = {"when": {"meta.id": "*"}, "process": "m{meta.id}", "time": "meta.at"}
    decoder = decoder_with(profiles={"mine": {"rules": [rule]}})
    mine = "a/set", {"meta": {"id": 3, "at": 1773215999}, "rssi": 1}
    assert heard(mine, ("a/b", {"c": 2}), decoder=decoder) == ["m3|rssi=1@-1", "b|c=2"]


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ({"sensors": {"a": {"valid": [5, 1]}}}, r"\[lowest, highest\]"),
        ({"rename": {"a": ""}}, "is no name"),
        ({"profiles": {"p": {"roots": "x"}}}, "has no rules.*zigbee2mqtt"),
        ({"profiles": {"p": {"rules": [{"topic": "a"}]}}}, 'did you mean "topics"'),
        ({"profiles": {"p": {"rules": [{"topics": "a/x{b}"}]}}}, "is no topic level"),
        ({"profiles": {"p": {"rules": [{"topics": "{a}/{a}"}]}}}, "twice"),
        ({"profiles": {"p": {"rules": [{"topics": "~/a"}]}}}, "roots"),
        ({"profiles": {"p": {"rules": [{"process": "{a"}]}}}, "stray brace"),
        ({"profiles": {"p": {"rules": [{"offline": {"value": 0}}]}}}, "say what is offline"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(written, words):
    with pytest.raises(ConfigError, match=words):
        decoder_with(**written)

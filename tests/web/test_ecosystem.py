"""What other programs rely on: the schemas, the example, and Home Assistant's discovery."""

import json
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jsonschema import Draft202012Validator

from streamlearn.answers import Alert
from streamlearn.config.loading import load_settings
from streamlearn.decode import Decoder
from streamlearn.mqtt.home_assistant import Discovery
from streamlearn.mqtt.topics import Topics
from streamlearn.readings import Message
from streamlearn.web.schemas import MESSAGES, schema
from tests.web.plants import MARKUP, NOW

ROOT = Path(__file__).parents[2]
ALERT = Alert("missed_response", MARKUP, NOW, 'a "quoted" {{ summary }}', source="pump")
HOME_ASSISTANTS_TOPIC = re.compile(r"homeassistant/\w+/[\w-]+/[\w-]+/config", re.ASCII)


def validator(message):
    written = json.loads((ROOT / "schemas" / f"{message}.json").read_text())
    Draft202012Validator.check_schema(written)
    return Draft202012Validator(written)


def as_sent(message):
    return json.loads(msgspec.json.encode(message))


@pytest.mark.parametrize("message", MESSAGES)
def test_the_schema_files_are_current(message):
    assert validator(message).schema == schema(message), "run python -m streamlearn.web.schemas"


def test_each_message_fits_its_own_schema_and_no_other(plant):
    changes, state = plant.timeline().changes[0], plant.states()[0]
    sent = {"graph": plant.graph(), "changes": changes, "state": state, "alert": ALERT}
    for name, message in sent.items():
        assert [other for other in MESSAGES if validator(other).is_valid(as_sent(message))] == [
            name
        ]


def test_the_examples_in_the_manual_fit_the_schemas():
    examples = re.findall(r"```json\n(.*?)```", (ROOT / "docs/topics.md").read_text(), re.DOTALL)
    for message, example in zip(MESSAGES, examples, strict=True):
        validator(message).validate(json.loads(example))


def test_the_subscriber_prints_the_edges(mosquitto, observe, plant):
    observe().publish(Topics("streamlearn").graph, plant.graph().to_json(), retain=True)
    command = [sys.executable, ROOT / "examples/subscriber.py", "127.0.0.1", str(mosquitto.port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as example:
        try:
            lines = [example.stdout.readline() for _ in range(2)]
        finally:
            example.terminate()
    assert lines == ["pump -> tank after 180 s\n", "tank -> valve after 60 s\n"]


def discovery(**settings):
    return Discovery(load_settings(None, {"home_assistant": {"discovery": True}, **settings}))


def render(config, message):
    template = ImmutableSandboxedEnvironment().from_string(config["value_template"])
    return template.render(value_json=as_sent(message))


def test_discovery_is_off_by_default():
    off = Discovery(load_settings())
    assert off.announce(["pump"]) == off.withdraw(["pump"]) == []


def test_a_process_is_announced_once_and_withdrawn_from_the_same_topic():
    on = discovery()
    _, pump = on.announce(["pump", "pump"])
    assert on.announce(["pump"]) == []
    [withdrawal] = on.withdraw(["pump"])
    assert (withdrawal.topic, withdrawal.payload) == (pump.topic, b"")
    assert pump.retain and withdrawal.retain
    assert pump in on.announce(["pump"])


def test_any_names_give_topics_and_ids_that_are_allowed_and_distinct():
    names = ["a/b", "a b", "a_b", "alert", "温度", "湿度", "c++", MARKUP, "x" * 500, "x" * 501]
    sent = discovery().announce(names) + discovery(prefix="site/2").announce(names)
    assert all(HOME_ASSISTANTS_TOPIC.fullmatch(message.topic) for message in sent)
    ids = {json.loads(message.payload)["unique_id"] for message in sent}
    assert len(ids) == len({message.topic for message in sent}) == 2 * (len(names) + 1)


def test_our_own_entities_do_not_come_back_as_readings():
    decoder = Decoder(load_settings())
    ours = [(m.topic, m.payload) for m in discovery().announce(["pump"])]
    ours.append(("homeassistant/sensor/streamlearn_pump/state", b"s2"))
    theirs = "homeassistant/sensor/hall/state", b"21.5"
    readings = [decoder.decode(Message(*sent, NOW.timestamp())) for sent in [*ours, theirs]]
    assert [len(found) for found in readings] == [0, 0, 0, 1]


def test_the_templates_read_what_is_published(plant):
    event, sensor = (json.loads(message.payload) for message in discovery().announce(["c++"]))
    assert (sensor["name"], sensor["state_topic"]) == ("c++", "streamlearn/state/c%2B%2B")
    assert sensor["availability_topic"] == "streamlearn/status"
    assert render(sensor, plant.states()[0]) == "off"

    assert event["state_topic"] == "streamlearn/alerts"
    for active, event_type in (True, "missed_response"), (False, "missed_response_over"):
        alert = msgspec.structs.replace(ALERT, active=active)
        assert json.loads(render(event, alert)) == as_sent(alert) | {"event_type": event_type}
        assert event_type in event["event_types"]

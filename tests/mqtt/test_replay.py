import math
import time

import pytest

from streamlearn.batch import Batch
from streamlearn.config.loading import load_settings
from streamlearn.decode import Decoder
from streamlearn.errors import BrokerError
from streamlearn.mqtt.replay import replay, whole_week_shift
from streamlearn.readings import Message, Reading
from tests.brokers import wait_until

WEEK = 7 * 86_400
LAST_YEAR = 1_700_000_000.0
NOW = LAST_YEAR + 52 * WEEK


@pytest.fixture
def send(stopped_mosquitto):
    settings = load_settings(overrides={"broker": stopped_mosquitto.url})
    return lambda *chunks: replay(lambda: chunks, settings, "plant", math.inf)


def decoded(observer, count):
    wait_until(lambda: len(observer.messages) == count)
    decoder = Decoder(load_settings())
    messages = (Message(m.topic, m.payload, time.time()) for m in observer.messages)
    return [reading for message in messages for reading in decoder.decode(message)]


@pytest.mark.parametrize("first", [0, -3e8, NOW - 100, NOW + 1e7])
def test_untrusted_times_move_by_whole_weeks_to_end_in_the_last_one(first):
    shift = whole_week_shift(first, first + 1_000, NOW)
    assert shift % WEEK == 0
    assert NOW - WEEK < first + 1_000 + shift <= NOW


def test_trusted_times_stay():
    assert whole_week_shift(LAST_YEAR, LAST_YEAR + 1_000, NOW) == 0


def test_a_table_arrives_as_the_readings_that_it_holds(mosquitto, observe, send):
    readings = [
        Reading("pump", "current", 9.5, LAST_YEAR),
        Reading("pump", "time", 12.0, LAST_YEAR),
        Reading("flow", "value", 3.0, LAST_YEAR),
        Reading("hall/c++ #1", "mode", "eco", LAST_YEAR + 0.25),
        Reading("door", "open", True, LAST_YEAR + 1),
        Reading("door", "open", False, LAST_YEAR + 1),
    ]
    observer = observe("plant/#")
    assert send(Batch.of(readings)) == 5
    assert decoded(observer, 5) == readings


def test_seconds_from_the_start_arrive_as_trusted_times(mosquitto, observe, send):
    observer = observe("plant/#")
    send(Batch.of([Reading("pump", "current", 1.0, at) for at in (0, 60)]))
    first, second = decoded(observer, 2)
    assert (first.timed, first.time % WEEK, second.time - first.time) == (True, 0, 60)


def test_what_cannot_fit_after_2000_is_left_out_aloud(mosquitto, send, caplog):
    assert send(Batch.of([Reading("river", "flow", 1.0, at) for at in (-3e9, 0, 60)])) == 2
    assert "fall before 2000" in caplog.text


def test_a_recording_goes_byte_for_byte_but_for_reserved_topics(mosquitto, observe, send):
    observer = observe("#")
    topics = ["$SYS/load", "streamlearn/graph", "a/+", "home/door"]
    assert send([Message(topic, b"\xff\0", LAST_YEAR) for topic in topics]) == 1
    wait_until(lambda: observer.payloads("home/door") == [b"\xff\0"])


def test_a_recorded_command_is_not_given_again(mosquitto, observe, send, caplog):
    observer = observe("#")
    announcement = b'{"name": "Gate", "state_topic": "gate/is", "command_topic": "gate/do"}'
    recorded = {
        "homeassistant/switch/gate/config": announcement,
        "gate/do": b"ON",
        "zigbee2mqtt/heater/set": b'{"state": "ON"}',
        "cmnd/plug/POWER": b"ON",
        "spBv1.0/site/DCMD/node/press": b"\x18\x01",
        "gate/is": b"ON",
    }
    assert send([Message(*message, LAST_YEAR) for message in recorded.items()]) == 2
    wait_until(lambda: observer.payloads("gate/is"))
    assert [m.topic for m in observer.messages] == ["homeassistant/switch/gate/config", "gate/is"]
    assert "a device might obey: 4" in caplog.text


@pytest.mark.parametrize(
    ("payload", "speed", "waits_s", "said"),
    [
        (b"9.4", None, 600, "at its own pace"),
        (b"9.4", 10, 60, "will be wrong"),
        (b'{"ts": 1700000000, "current": 9.4}', None, 10, None),
    ],
)
def test_a_recording_with_no_times_keeps_its_delays(
    mosquitto, monkeypatch, caplog, payload, speed, waits_s, said
):
    due = []
    monkeypatch.setattr("streamlearn.mqtt.replay._wait", lambda _, until, queued: due.append(until))
    messages = [Message("plant/pump", payload, LAST_YEAR + at) for at in (0, 600)]
    replay(lambda: [messages], load_settings(overrides={"broker": mosquitto.url}), "plant", speed)
    assert due[1] - due[0] == pytest.approx(waits_s)
    assert said in caplog.text if said else "carry no time" not in caplog.text


def test_a_refusal_to_publish_is_an_error(stopped_mosquitto, tmp_path, send):
    (tmp_path / "acl").write_text("topic read #\n")
    stopped_mosquitto.start(f"allow_anonymous true\nacl_file {tmp_path / 'acl'}")
    with pytest.raises(BrokerError, match="not authorized"):
        send(Batch.of([Reading("pump", "current", 1.0, LAST_YEAR)]))

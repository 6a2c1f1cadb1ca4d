import msgspec
import pytest

from streamlearn.config.loading import load_settings
from streamlearn.mqtt.inbox import Delivery
from streamlearn.service.link import Link
from streamlearn.service.relay import Request
from streamlearn.store import StateDirectory
from tests.brokers import wait_until
from tests.service.rig import Device


@pytest.fixture
def link(mosquitto, tmp_path):
    settings = load_settings(overrides={"broker": mosquitto.url, "state_dir": str(tmp_path)})
    with StateDirectory(settings) as state, Link(settings, state, 0) as link:
        wait_until(lambda: link.exchange(Request([], 0, 0)).connected)
        yield link


def test_more_messages_than_there_are_packet_ids_survive_a_stalled_pipeline(mosquitto, link):
    sent = [b"%d" % n for n in range(70_000)]
    with Device(mosquitto.port) as device:  # Meanwhile nothing is taken.
        device.publish([("streamlearn/own", b"never journalled")])
        device.publish(("plant/pump", payload) for payload in sent)
    received, position = [], 0
    while len(received) < len(sent) and "dropped" not in mosquitto.log:
        entries, position, *_ = link.exchange(Request([], position, 0))
        for entry in entries:
            received += msgspec.msgpack.decode(entry, type=Delivery).messages
    assert [message.payload for message in received] == sent

import msgspec
import psutil
import pytest

from streamlearn.config.loading import load_settings
from streamlearn.mqtt.inbox import Delivery
from streamlearn.mqtt.outbox import Outgoing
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


def test_an_event_counts_as_delivered_only_once_the_broker_has_it(mosquitto, link):
    mosquitto.stop()
    assert not link.exchange(Request([Outgoing("streamlearn/alerts", b"{}")], 0, 0)).delivered
    mosquitto.start()
    wait_until(lambda: link.exchange(Request([], 0, 0)).delivered)


def test_a_new_link_numbers_on_from_what_was_read_even_if_that_was_not_committed(mosquitto, link):
    [process] = [child for child in psutil.Process().children() if child.cmdline()[-1:] == ["link"]]
    process.kill()
    assert link.exchange(Request([], 5, 0)) is None
    with Device(mosquitto.port) as device:
        device.publish([("plant/pump", b"next")])
    wait_until(lambda: b"next" in b"".join(link.exchange(Request([], 5, 0)).entries))

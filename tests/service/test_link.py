import math

from streamlearn.config.loading import load_settings
from streamlearn.mqtt.replay import replay
from streamlearn.mqtt.session import Session
from streamlearn.readings import Message
from streamlearn.service.link import Link
from tests.brokers import wait_until


def test_more_messages_than_there_are_packet_ids_survive_a_stalled_pipeline(mosquitto):
    settings = load_settings(overrides={"broker": mosquitto.url})
    sent = [Message("plant/pump", b"%d" % n, 1.7e9) for n in range(70_000)]
    with Link(mosquitto.broker, Session(("plant/#",), persistent=True)) as link:
        wait_until(lambda: link.exchange([]).connected)
        replay(lambda: [sent], settings, "plant", math.inf)  # Meanwhile nothing is taken.
        received = []
        while len(received) < len(sent) and "dropped" not in mosquitto.log:
            received += link.exchange([]).delivery.messages
    assert [message.payload for message in received] == [message.payload for message in sent]

import dataclasses
import socket
import threading

import pytest

from streamlearn.config.network import Broker
from streamlearn.errors import BrokerError
from streamlearn.mqtt import connection
from streamlearn.mqtt.client import Client
from streamlearn.mqtt.outbox import Outgoing
from streamlearn.mqtt.session import Session
from streamlearn.service.child import Child
from streamlearn.service.demo import _broker
from tests.brokers import wait_until


def poll_until(client, condition):
    wait_until(condition, between=lambda: client.poll(0.02))


def read_until(client, last, done=True):
    payloads = []

    def read():
        payloads.extend(message.payload for message in client.inbox.take().messages)
        if done:
            client.inbox.done()
        return last in payloads

    poll_until(client, read)
    return payloads


def test_the_session_keeps_what_was_not_dealt_with_and_what_came_meanwhile(mosquitto, observe):
    session, device = Session(("a/#",), persistent=True), observe()
    with Client(mosquitto.broker, session) as client:
        client.poll(0)
        device.publish("a/x", b"dealt with")
        read_until(client, b"dealt with")
        device.publish("a/x", b"only taken")
        read_until(client, b"only taken", done=False)
    device.publish("a/x", b"meanwhile")
    with Client(mosquitto.broker, session) as client:
        assert read_until(client, b"meanwhile") == [b"only taken", b"meanwhile"]


def test_a_dropped_filter_brings_nothing_and_is_forgotten_by_the_broker(mosquitto, observe):
    before, device = Session(("a", "b"), persistent=True), observe()
    with Client(mosquitto.broker, before) as client:
        client.poll(0)
    for dropped in ("b",), ():
        device.publish("b", b"unwanted")
        device.publish("a", b"wanted")
        session = dataclasses.replace(before, filters=("a",), dropped=dropped)
        with Client(mosquitto.broker, session) as client:
            assert read_until(client, b"wanted") == [b"wanted"]


def test_it_waits_for_a_broker_and_restores_what_a_restart_lost(stopped_mosquitto, observe, caplog):
    server = stopped_mosquitto
    with Client(server.broker, Session(("a",), status_topic="status"), patient=True) as client:
        client.poll(0)
        assert "Cannot reach the broker" in caplog.text
        client.outbox.add(Outgoing("graph", version, retain=True) for version in (b"1", b"2"))
        server.start()
        poll_until(client, lambda: not client.outbox)
        server.stop()
        poll_until(client, lambda: not client.connected)
        server.start()
        poll_until(client, lambda: client.connected and not client.outbox)
        assert client.inbox.take().reconnected is not None
        observer = observe("graph", "status")
        observer.publish("a", b"again")
        assert read_until(client, b"again") == [b"again"]
    wait_until(lambda: observer.payloads("status") == [b"online", b"offline"])
    assert observer.payloads("graph") == [b"2"]


def test_a_command_does_not_wait_for_a_broker(stopped_mosquitto):
    with pytest.raises(BrokerError, match=f"Cannot reach the broker at {stopped_mosquitto.url}"):
        Client(stopped_mosquitto.broker, Session()).poll(0)


def test_it_prefers_mqtt_5(mosquitto, caplog):
    with caplog.at_level("INFO"), Client(mosquitto.broker, Session()) as client:
        client.poll(0)
    assert "with MQTT 5." in caplog.text


def test_it_finds_out_that_a_broker_speaks_only_3_1_1(caplog, monkeypatch):
    pytest.importorskip("amqtt")
    monkeypatch.setattr(connection, "_HANDSHAKE_S", 2)
    with Child("broker", _broker) as amqtt, caplog.at_level("INFO"):
        broker = Broker.parse(amqtt.receive())
        with Client(broker, Session(("a",), persistent=True, status_topic="s")) as client:
            client.outbox.add([Outgoing("a", b"echo")])
            assert read_until(client, b"echo") == [b"echo"]
    assert "with MQTT 3.1.1." in caplog.text


@pytest.mark.parametrize(("login", "message"), [("me:hunter3@", "refused the"), ("", "needs a")])
def test_a_wrong_password_is_named_and_not_shown(stopped_mosquitto, login, message):
    server = stopped_mosquitto
    server.start(server.require_password("me", "hunter2"))
    wrong = Broker.parse(f"{login}127.0.0.1:{server.port}")
    with pytest.raises(BrokerError, match=f"{message} user name and password") as refusal:
        Client(wrong, Session(), patient=True).poll(0)
    assert "hunter" not in str(refusal.value)
    with Client(Broker.parse(f"me:hunter2@127.0.0.1:{server.port}"), Session()) as client:
        client.poll(0)
        assert client.connected


def test_a_refused_subscription_is_named():
    # mosquitto's access lists grant every subscription, so a script plays a 3.1.1 broker.
    def play(server):
        with server.accept()[0] as peer:
            peer.recv(1_000)
            peer.sendall(b"\x20\x02\x00\x01")  # CONNACK: not this version
        with server.accept()[0] as peer:
            peer.recv(1_000)
            peer.sendall(b"\x20\x02\x00\x00")  # CONNACK: accepted
            packet_id = peer.recv(1_000)[2:4]
            peer.sendall(b"\x90\x04" + packet_id + b"\x01\x80")  # SUBACK: granted, refused
            peer.recv(1_000)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=play, args=[server], daemon=True).start()
        broker = Broker.parse(f"127.0.0.1:{server.getsockname()[1]}")
        with pytest.raises(BrokerError, match=r"refused our subscription to secret/#\."):
            Client(broker, Session(("open/#", "secret/#")), patient=True).poll(0)


def test_a_message_too_large_for_the_broker_does_not_block_the_rest(stopped_mosquitto, observe):
    server = stopped_mosquitto.start("allow_anonymous true\nmax_packet_size 1000")
    observer = observe("a")
    with Client(server.broker, Session()) as client:
        client.outbox.add([Outgoing("a", bytes(2_000)), Outgoing("a", b"small")])
        poll_until(client, lambda: observer.payloads("a") == [b"small"])
        assert client.outbox.refused == {"larger than its limit of 1,000 bytes": 1}


def test_a_payload_past_the_limit_is_left_out_and_holds_nothing_up(mosquitto, observe):
    with Client(mosquitto.broker, Session(("a",), payload_bytes=100)) as client:
        client.poll(0)
        observe().publish("a", bytes(101), bytes(100_000), b"small")
        poll_until(client, lambda: client.inbox.owed == 2)
        found = [(message.payload, message.oversized) for message in client.inbox.take().messages]
    assert found == [(b"", True), (b"small", False)]


def test_a_clash_of_client_ids_is_named(mosquitto, caplog):
    session = Session(("a",), persistent=True)
    with Client(mosquitto.broker, session) as one, Client(mosquitto.broker, session) as other:
        poll_until(one, lambda: other.poll(0.02) or "another client has our id" in caplog.text)

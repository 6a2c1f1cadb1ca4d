"""TLS and WebSockets, against a real mosquitto."""

import subprocess

import pytest

from streamlearn.config.loading import load_settings
from streamlearn.errors import BrokerError, ConfigError
from streamlearn.mqtt.client import Client
from streamlearn.mqtt.outbox import Outgoing
from streamlearn.mqtt.session import Session
from tests.brokers import free_port
from tests.mqtt.test_client import poll_until, read_until

# paho drops the socket of a failed handshake.
pytestmark = pytest.mark.filterwarnings("ignore:unclosed <ssl")

GOOD = {"ca_file": "ca.pem", "cert_file": "client.pem", "key_file": "client.key"}


@pytest.fixture
def ports(stopped_mosquitto, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tls = stopped_mosquitto.require_certificate()
    ports = {"mqtts": stopped_mosquitto.port, "ws": free_port(), "wss": free_port()}
    websockets = "listener {} 127.0.0.1\nsocket_domain ipv4\nprotocol websockets\n".format
    listeners = tls + websockets(ports["ws"]) + websockets(ports["wss"]) + tls
    stopped_mosquitto.start(listeners + "allow_anonymous true")
    return ports


def broker_at(ports, scheme="mqtts", host="127.0.0.1", **files):
    return load_settings(overrides={"broker": f"{scheme}://{host}:{ports[scheme]}", **files}).broker


@pytest.mark.parametrize(("scheme", "files"), [("mqtts", GOOD), ("ws", {}), ("wss", GOOD)])
def test_messages_cross_and_are_acknowledged(ports, scheme, files):
    broker, session = broker_at(ports, scheme, **files), Session(("a",), persistent=True)
    sent = [b"%d" % n for n in range(500)] + [bytes(200_000)]
    with Client(broker, Session()) as writer:
        for payloads in sent, [b"and none of those again"]:
            with Client(broker, session) as reader:
                reader.poll(0)
                writer.outbox.add(Outgoing("a", payload) for payload in payloads)
                poll_until(writer, lambda: not writer.outbox)
                assert read_until(reader, payloads[-1]) == payloads
                reader.outbox.add([Outgoing("b", b"sent after the acknowledgements")])
                poll_until(reader, lambda: not reader.outbox)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"ca_file": None}, "is not trusted"),
        ({"ca_file": "stranger.pem"}, "is not trusted"),
        ({"host": "localhost"}, "not valid for 'localhost'"),
        ({"cert_file": None, "key_file": None}, "needs a client certificate"),
        ({"cert_file": "stranger.pem", "key_file": "stranger.key"}, "refused our client cert"),
        ({"key_file": "stranger.key"}, "not a pair"),
        ({"ca_file": "absent.pem"}, "ca_file absent.pem: No such file"),
        ({"ca_file": "client.key"}, "expected PEM"),
    ],
)
def test_a_refusal_gives_its_cause(ports, changes, cause):
    client = Client(broker_at(ports, **GOOD | changes), Session(), patient=True)
    with pytest.raises(BrokerError, match=cause):
        poll_until(client, lambda: client.connected)


def test_a_key_with_a_passphrase_is_not_asked_for(ports):
    lock = "openssl pkey -in client.key -out locked.key -aes128 -passout pass:secret"
    subprocess.run(lock.split(), check=True)
    with pytest.raises(BrokerError, match="has a passphrase"):
        Client(broker_at(ports, **GOOD | {"key_file": "locked.key"}), Session()).poll(0)


def test_certificates_with_a_plain_url_are_refused():
    with pytest.raises(ConfigError, match="is not encrypted"):
        load_settings(overrides={"broker": "mqtt://gateway", **GOOD})

"""Real brokers on free loopback ports, and a plain paho client to watch them with."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import paho.mqtt.client as paho
import pytest

from streamlearn.config.network import Broker

PATIENCE_S = 240  # Only a failing test waits this long; numba may be compiling on a busy machine.


def wait_until(condition, between=lambda: time.sleep(0.02)):
    """The first true value that `condition` returns."""
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        between()
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Mosquitto:
    """With stock limits. `settings` are further lines of its config file."""

    def __init__(self, folder):
        self._program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        if not self._program:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("mosquitto is not installed")
        self.folder, self.port = folder, free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.broker = Broker.parse(self.url)
        self._process = None

    def start(self, settings="allow_anonymous true"):
        config = self.folder / "mosquitto.conf"
        # As root it would switch to a user who cannot read the test's folder.
        config.write_text(f"listener {self.port} 127.0.0.1\nuser root\n{settings}\n")
        with (self.folder / "mosquitto.log").open("w") as log:
            self._process = subprocess.Popen([self._program, "-c", config], stderr=log)
        wait_until(lambda: self._process.poll() is not None or " running" in self.log)
        assert self._process.poll() is None, self.log
        return self

    def require_password(self, user, password):
        passwords = self.folder / "passwords"
        subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, user, password], check=True)
        return f"password_file {passwords}"

    def keep_everything(self):
        """The settings that deploy/ recommends."""
        advised = Path(__file__).parents[1] / "deploy/mosquitto/lose-nothing.conf"
        return f"allow_anonymous true\npersistence_location {self.folder}/\n{advised.read_text()}"

    def require_certificate(self):
        """Writes ca.pem, and client.pem and client.key signed by it. stranger.pem is not."""
        for name, signer in ("ca", ""), ("stranger", ""), ("broker", "ca"), ("client", "ca"):
            request = (
                "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 "
                f"-subj /CN={name} -keyout {name}.key -out {name}.pem"
            )
            if signer:
                request += f" -CA {signer}.pem -CAkey {signer}.key"
                request += " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
            else:
                request += " -addext keyUsage=keyCertSign,digitalSignature"
            subprocess.run(request.split(), cwd=self.folder, check=True, capture_output=True)
        files = {"cafile": "ca.pem", "certfile": "broker.pem", "keyfile": "broker.key"}
        lines = [f"{setting} {self.folder / name}" for setting, name in files.items()]
        return "\n".join([*lines, "require_certificate true\n"])

    def stop(self):
        if self._process:
            self._process.terminate()
            self._process.wait()

    @property
    def log(self):
        return (self.folder / "mosquitto.log").read_text()


class Observer:
    """Publishes, and keeps every message on its filters, without any of the code under test."""

    def __init__(self, port, *filters):
        self.messages = []
        subscribed = []
        self._client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        self._client.on_message = lambda _c, _u, message: self.messages.append(message)
        self._client.on_subscribe = lambda *_: subscribed.append(True)
        self._client.connect("127.0.0.1", port)
        self._client.subscribe([(topic_filter, 0) for topic_filter in filters or ["nothing"]])
        self._client.loop_start()
        wait_until(lambda: subscribed)

    def publish(self, topic, *payloads, retain=False):
        sent = [self._client.publish(topic, payload, 1, retain) for payload in payloads]
        sent[-1].wait_for_publish(PATIENCE_S)

    def payloads(self, topic):
        return [message.payload for message in self.messages if message.topic == topic]

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()
        del self._client  # paho closes its last sockets when it is collected.

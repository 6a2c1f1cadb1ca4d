"""The real service as a process, and a device to feed it. The benchmarks use them too."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from http.client import HTTPConnection
from itertools import islice

import numpy as np
import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.brokers import free_port, wait_until

START = 1_709_510_400  # A Monday in 2024.
COMMAND = [sys.executable, "-m", "streamlearn"]


class Service:
    """`streamlearn run`, with its state and its log in `folder`."""

    def __init__(self, folder, url, *flags, command=COMMAND):
        self.state, self._log, self._port = folder / "state", folder / "service.log", free_port()
        self._command = [*command, "run", "--broker", url, "--state-dir", self.state, *flags]
        self._command += ["--http", f"127.0.0.1:{self._port}"]
        self.process = None

    def start(self, *flags):
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                [*self._command, *flags], cwd=self._log.parent, stderr=log, start_new_session=True
            )
        return self

    def stop(self):
        self.process.terminate()
        assert self.process.wait() == 0, self.log

    def kill(self, everything=False):
        """kill -9: of the main process, whose children then follow, or of them all at once."""
        for process in self.parts().values() if everything else [self.process]:
            process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            self.kill()

    @property
    def log(self):
        return self._log.read_text()

    def parts(self):
        """Its processes by name: main, link and job."""
        main = psutil.Process(self.process.pid)
        found = {"main": main}
        for child in main.children():
            with suppress(psutil.Error, IndexError):
                found[child.cmdline()[-1]] = child
        return found

    def memory_mb(self):
        """Proportional set sizes."""
        return {name: part.memory_full_info().pss / 1e6 for name, part in self.parts().items()}

    def disk_bytes(self):
        sizes = []
        for entry in os.scandir(self.state):
            with suppress(FileNotFoundError):
                sizes.append(entry.stat().st_size)
        return sum(sizes)

    def health(self):
        return json.loads(self._get("/healthz") or "{}")

    def graph(self):
        graph = json.loads(self._get("/graph") or "{}")
        return graph if "edges" in graph else None

    def metrics(self):
        """By name without the prefix; what was dropped is under its reason."""
        return {
            sample.labels.get("reason", sample.name.removeprefix("streamlearn_")): sample.value
            for family in text_string_to_metric_families(self._get("/metrics"))
            for sample in family.samples
        }

    def wait(self, condition):
        def holds():
            assert self.process.poll() is None, self.log
            return condition()

        return wait_until(holds, between=lambda: time.sleep(0.1))

    def wait_until_healthy(self):
        self.wait(lambda: self.health().get("healthy"))

    def wait_for_readings(self, count):
        self.wait(lambda: self.health().get("readings", 0) >= count)

    def _get(self, path):
        connection = HTTPConnection("127.0.0.1", self._port, timeout=60)
        try:
            connection.request("GET", path)
            return connection.getresponse().read().decode()
        except ConnectionError:
            return ""
        finally:
            connection.close()


class Device:
    """Publishes at QoS 1 in plain MQTT 3.1.1, far faster than paho, and outlasts a broker."""

    _CONNECT = b"\x10\x0c\x00\x04MQTT\x04\x02\x00\x00\x00\x00"

    def __init__(self, port):
        self._port, self._socket = port, None

    def publish(self, messages):
        """Returns once the broker has acknowledged each (topic, payload)."""
        messages = iter(messages)
        while run := list(islice(messages, 200)):
            packets = b"".join(_packet(number, *sent) for number, sent in enumerate(run, 1))
            wait_until(lambda: self._send(packets, len(run)))  # noqa: B023

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._socket:
            self._socket.close()
        self._socket = None

    def _send(self, packets, answers):
        with suppress(OSError):
            if not self._socket:
                self._socket = socket.create_connection(("127.0.0.1", self._port))
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                packets, answers = self._CONNECT + packets, answers + 1
            self._socket.sendall(packets)
            if len(self._socket.recv(4 * answers, socket.MSG_WAITALL)) == 4 * answers:
                return True
        self.__exit__()
        return False


def _packet(number, topic, payload):
    body = len(topic.encode()).to_bytes(2) + topic.encode() + number.to_bytes(2) + payload
    header, length = [0x32], len(body)
    while length > 127:
        header.append(length & 127 | 128)
        length >>= 7
    return bytes([*header, length]) + body


def plant(steps, seed=0, pairs=2, start=START, every_s=60):
    """Messages with one reading each. Each valve follows its pump by three steps."""
    rng = np.random.default_rng(seed)
    pumps = np.cumsum(rng.random((pairs, steps)) < 0.08, axis=1) % 2
    levels = np.concatenate([10 * pumps, 5 * np.roll(pumps, 3, axis=1)])
    values = (levels + rng.normal(0, 0.3, levels.shape)).round(2).T.tolist()
    topics = [f"plant/{kind}{pair}" for kind in ("pump", "valve") for pair in range(pairs)]
    return [
        (topic, json.dumps({"time": stamp, "load": value}).encode())
        for stamp, row in zip(_stamps(start, every_s, steps), values, strict=True)
        for topic, value in zip(topics, row, strict=True)
    ]


def _stamps(start, every_s, steps):
    return (time.strftime("%FT%TZ", time.gmtime(start + every_s * step)) for step in range(steps))


def edges(graph):
    return {(edge["source"], edge["target"], edge["delay_s"]) for edge in graph["edges"]}

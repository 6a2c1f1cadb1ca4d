"""What the running service costs, durable and against a real mosquitto. It takes about 12 minutes.

    python -m benchmarks.service [messages] [batches] [gateway] [help]

CPU is user and system time, and memory is proportional set size. That shares a library among all
that have loaded it, so run no other numba meanwhile. See docs/deploying.md.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import numpy as np
import paho.mqtt.client as paho
import pandas as pd
import psutil

from tests.brokers import Mosquitto
from tests.service.rig import COMMAND, START, Device, Service, plant

STOCK_SUBSCRIBER = """
import json, sys, threading
import paho.mqtt.client as paho

port, protocol, left = map(int, sys.argv[1:])
done = threading.Event()

def on_message(client, userdata, message):
    global left
    json.loads(message.payload)
    left -= 1
    if not left:
        done.set()

client = paho.Client(paho.CallbackAPIVersion.VERSION2, protocol=protocol)
client.on_message = on_message
client.on_subscribe = lambda *_: print(flush=True)
client.connect("127.0.0.1", port)
client.subscribe("plant/#", 1)
client.loop_start()
done.wait()
print(flush=True)
sys.stdin.read()
"""
# The service takes MQTT 5 wherever it can, and has no setting against that.
ON_3_1_1 = [
    sys.executable,
    "-c",
    "import dataclasses; from streamlearn.config.network import Broker; parse = Broker.parse;"
    "Broker.parse = lambda url: dataclasses.replace(parse(url), try_mqtt5=False);"
    "from streamlearn.cli import main; main()",
]


def messages(scale):
    """CPU for one message: 20 processes, a reading a message, each on a new step. As a flood."""
    warm, timed = 20 * 4_200, int(100_000 * scale)
    stream = plant((warm + timed) // 20, pairs=10)
    for name, protocol, command in ("3.1.1", paho.MQTTv311, ON_3_1_1), ("5", paho.MQTTv5, COMMAND):
        with _broker() as broker:
            stock_s = _stock_cpu_s(broker, protocol, stream[warm:])
            with _service(broker, command=command) as (service, device):
                _feed(service, device, stream[:warm], warm)
                _wait_for_job(service)
                before = _cpu_s(service)
                _feed(service, device, stream[warm:], len(stream))
                used = _cpu_s(service) - before
        each = {part: f"{1e6 * used[part] / timed:.1f}" for part in ("link", "main", "job")}
        print(
            f"MQTT {name}, µs a message: stock paho {1e6 * stock_s / timed:.1f}; {_listed(each)}. "
            f"Ratio {used.total() / stock_s:.2f}, or "
            f"{(used['link'] + used['main']) / stock_s:.2f} without the job."
        )


def batches(scale):
    """Readings a second, from the first message sent to the last reading counted."""
    shapes = {
        "100 fields": lambda at, row: {"time": at, **{f"s{n}": v for n, v in enumerate(row)}},
        "100 records": lambda at, row: [
            {"time": at + n / 100, "current": v} for n, v in enumerate(row)
        ],
        "100 SenML records": lambda at, row: [
            {"n": f"s{n}", "v": v} | ({} if n else {"bt": at}) for n, v in enumerate(row)
        ],
    }
    warm, timed = 6_000, int(20_000 * scale)
    rows = np.random.default_rng(0).normal(20, 2, (warm + timed, 100)).round(2).tolist()
    for name, shape in shapes.items():
        stream = [
            (f"plant/unit{n % 10}", json.dumps(shape(START + n // 10, row)).encode())
            for n, row in enumerate(rows)
        ]
        with _broker() as broker, _service(broker, "--step", "60s") as (service, device):
            _feed(service, device, stream[:warm], 100 * warm)
            before, began = _cpu_s(service), time.monotonic()
            _feed(service, device, stream[warm:], 100 * len(stream))
            took_s, used = time.monotonic() - began, _cpu_s(service) - before
        each = {part: f"{1e4 * used[part] / timed:.2f}" for part in ("link", "main", "job")}
        print(
            f"{name} a message: {100 * timed / took_s:,.0f} readings a second. "
            f"µs each: {_listed(each)}."
        )


def gateway(scale):
    """100 processes that each report once a second, spread over it, with a full history."""
    seconds, history, pairs = int(240 * scale), 20_160, 50
    with _broker() as broker:
        now = int(time.time())
        stream = plant(history + 3_600, pairs=pairs, start=now - history, every_s=1)
        past = _as_table(stream[: 2 * pairs * history], broker.folder / "past.parquet")
        with _service(broker, "--warm-start", past) as (service, _):
            service.stop()  # The next has the history, and not the libraries that read files.
        with _service(broker) as (service, device):
            _wait_for_job(service)
            first = history + int(time.time()) + 2 - now
            heard = _listen(broker)
            live = stream[2 * pairs * first : 2 * pairs * (first + seconds + 10)]
            sent, memory, before = [], [], None
            for n, message in enumerate(live):
                due = now - history + first + n / (2 * pairs)
                time.sleep(max(due - time.time(), 0))
                sent.append(time.time())
                device.publish([message])
                if n == 10 * 2 * pairs:
                    before, written, began = _cpu_s(service), _written(service), time.time()
                if n % (2 * pairs) == pairs:
                    memory.append(service.memory_mb())
            used, metrics = _cpu_s(service) - before, service.metrics()
            written = _written(service) - written
    shares = {part: f"{100 * cpu_s / seconds:.1f}%" for part, cpu_s in used.items()}
    print(
        f"100 processes at 1 Hz, of a core: {_listed(shares)}; in all {used.total() / seconds:.1%}."
    )
    print(f"The last job took {metrics['job_seconds']:.1f} s.")
    print(f"Written to disk: {written / seconds * 86_400 / 1e9:.1f} GB a day.")
    sizes = pd.DataFrame(memory).assign(all=lambda parts: parts.sum(axis=1))
    print(f"MB, median: {_listed(sizes.median().round())}. Peak: {_listed(sizes.max().round())}.")
    # A step closes with the first reading that is stamped 1.5 s after it: half a step, and grace.
    closers = dict(
        zip(range(now - history + first - 2, now + 3_600), sent[:: 2 * pairs], strict=False)
    )
    delays_ms = [1e3 * (at - closers[step]) for step, at in heard if at > began and step in closers]
    median, tail, worst = np.percentile(delays_ms, [50, 99, 100])
    print(
        f"From the reading that closes a step to a state message, of {len(delays_ms):,}: "
        f"median {median:.0f} ms, 99% within {tail:.0f} ms, worst {worst:.0f} ms."
    )


def help(scale):
    took_s = []
    for _ in range(9):
        began = time.perf_counter()
        subprocess.run([*COMMAND, "--help"], check=True, capture_output=True)
        took_s.append(time.perf_counter() - began)
    print(f"--help: {np.median(took_s):.2f} s, the median of {len(took_s)}.")


@contextmanager
def _broker():
    with tempfile.TemporaryDirectory() as folder:
        broker = Mosquitto(Path(folder))
        try:
            yield broker.start(broker.keep_everything())
        finally:
            broker.stop()


@contextmanager
def _service(broker, *flags, command=COMMAND):
    flags = "--subscribe", "plant/#", *flags
    with (
        Service(broker.folder, broker.url, *flags, command=command).start() as service,
        Device(broker.port) as device,
    ):
        while not service.health().get("healthy"):  # A warm start can take minutes.
            assert service.process.poll() is None, service.log
            time.sleep(0.5)
        yield service, device


def _feed(service, device, stream, readings):
    device.publish(stream)
    service.wait_for_readings(readings)


def _wait_for_job(service):
    readings = service.health()["readings"]
    while not (graph := service.graph()) or graph["graph"]["readings"] < readings:
        assert "Learning failed" not in service.log, service.log
        time.sleep(0.5)


def _stock_cpu_s(broker, protocol, stream):
    numbers = map(str, (broker.port, int(protocol), len(stream)))
    command = [sys.executable, "-c", STOCK_SUBSCRIBER, *numbers]
    with (
        psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as subscriber,
        Device(broker.port) as device,
    ):
        subscriber.stdout.readline()
        before = sum(subscriber.cpu_times()[:2])
        device.publish(stream)
        subscriber.stdout.readline()
        return sum(subscriber.cpu_times()[:2]) - before


def _cpu_s(service):
    return Counter({name: sum(part.cpu_times()[:2]) for name, part in service.parts().items()})


def _written(service):
    return sum(part.io_counters().write_bytes for part in service.parts().values())


def _as_table(stream, path):
    rows = pd.DataFrame(
        {"process": topic[6:] + "/load", **json.loads(row)} for topic, row in stream
    )
    rows.pivot(index="time", columns="process", values="load").reset_index().to_parquet(path)
    return path


def _listen(broker):
    """A list that fills with each state message's step, and when the message came."""
    heard = []

    def note(_client, _userdata, message):
        step = datetime.fromisoformat(json.loads(message.payload)["time"]).timestamp()
        heard.append((round(step), time.time()))

    client = paho.Client(paho.CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
    client.on_message = note
    client.connect("127.0.0.1", broker.port)
    client.subscribe("streamlearn/state/#")
    client.loop_start()
    return heard


def _listed(figures):
    return ", ".join(f"{name} {figure}" for name, figure in figures.items())


def main() -> None:
    works = {work.__name__: work for work in (messages, batches, gateway, help)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", help=f"Of {', '.join(works)}. By default all.")
    parser.add_argument("--scale", type=float, default=1, help="Of the timed part's length.")
    arguments = parser.parse_args()
    for name in arguments.works or works:
        works[name](arguments.scale)


if __name__ == "__main__":
    main()

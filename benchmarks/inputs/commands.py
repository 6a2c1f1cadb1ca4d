"""Whole commands, start-up included, beside short scripts. The broker is a real mosquitto."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.inputs.files import SIZES, parquet, recording, table, wide_csv
from tests.brokers import Mosquitto, wait_until
from tests.service.rig import COMMAND, Device, plant

MESSAGES = 200, 40_000
READERS = {
    wide_csv: ("CSV", "pandas", "pandas.read_csv(sys.argv[1], engine='pyarrow').describe()"),
    parquet: ("Parquet", "pandas", "pandas.read_parquet(sys.argv[1]).describe()"),
    recording: ("a recording", "pandas", "pandas.read_json(sys.argv[1], lines=True).describe()"),
}
CLIENT = """
import json, sys, time
import paho.mqtt.client as paho

port, path = int(sys.argv[1]), sys.argv[2]
client = paho.Client(paho.CallbackAPIVersion.VERSION2, protocol=paho.MQTTv5)
client.connect("127.0.0.1", port)
"""
PUBLISHER = f"""{CLIENT}
client.loop_start()
for line in map(json.loads, open(path)):
    sent = client.publish(line["topic"], line["payload"], 1)
sent.wait_for_publish()
"""
RECORDER = f"""{CLIENT}
def save(client, userdata, message):
    line = dict(received=time.time(), topic=message.topic, payload=message.payload.decode())
    print(json.dumps(line), file=file, flush=message.topic == "last/one")

file = open(path, "w")
client.on_message = save
client.on_subscribe = lambda *_: print("Connected", file=sys.stderr)
client.subscribe("#", 1)
client.loop_forever()
"""


def commands():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _on_files(folder)
        broker = Mosquitto(folder)
        try:
            broker.start(broker.keep_everything())
            for count in MESSAGES:
                yield from _on_a_broker(broker, count)
        finally:
            broker.stop()


def _on_files(folder):
    for form, (name, peer, code) in READERS.items():
        for size in SIZES.values():
            path, readings, *_ = form(table(*size), folder)
            ours = _cpu_s(*COMMAND, "inspect", path)
            theirs = _cpu_s(sys.executable, "-c", f"import sys, pandas; {code}", path)
            yield f"inspect {name}: {readings:,}", ours, peer, theirs


def _on_a_broker(broker, count):
    messages, url = plant(count // 20, pairs=10), ("--broker", broker.url)
    saved, other = (broker.folder / f"{name}-{count}.jsonl" for name in ("saved", "other"))

    def hearing(path):
        def feed(process):
            while "Connected" not in process.stderr.readline():
                assert process.poll() is None
            with Device(broker.port) as device:
                device.publish([*messages, ("last/one", b"1")])
            wait_until(lambda: '"last/one"' in path.read_text()[-200:])
            process.terminate()
            assert path.read_text().count("\n") == count + 1

        return feed

    ours = _cpu_s(*COMMAND, "record", *url, "--out", saved, meanwhile=hearing(saved))
    theirs = _cpu_s(sys.executable, "-c", RECORDER, broker.port, other, meanwhile=hearing(other))
    yield f"record: {count:,}", ours, "paho", theirs

    theirs = _cpu_s(sys.executable, "-c", PUBLISHER, broker.port, saved)
    rows = broker.folder / "rows.csv"
    table(count // 20, 60).to_csv(rows)
    for name, path in ("a recording", saved), ("a table", rows):
        ours = _cpu_s(*COMMAND, "replay", path, *url, "--speed", "max")
        yield f"replay {name}: {count:,}", ours, "paho", theirs


def _cpu_s(*command, meanwhile=None):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([str(part) for part in command], **pipes) as process:
        try:
            if meanwhile:
                meanwhile(process)
            errors = process.stderr.read()
            assert process.wait() == 0 or meanwhile, errors
        finally:
            process.kill()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

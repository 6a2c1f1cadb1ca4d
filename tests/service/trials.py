"""What the service must survive, against a real mosquitto. Each trial returns what it saw.

test_trials.py runs short forms, and benchmarks/durability.py the full ones.
"""

import json
import random
import resource
import threading
import time
from contextlib import contextmanager

import numpy as np

from streamlearn.pipeline import Pipeline
from streamlearn.readings import Message
from streamlearn.store.checkpoints import Checkpoints
from tests.brokers import Observer, wait_until
from tests.service.rig import Device, Service, edges, plant
from tests.window.timelines import assert_same

_MB = 2**20
# Housekeeping that the service reads past. It fills the journal, and so brings checkpoints on.
_BALLAST = ("plant/gateway/log", b"x" * 100_000)


def kills(broker, count, seed):
    """kill -9 under load: every other time during a checkpoint, and else at a random moment."""
    rng, messages = random.Random(seed), plant(4_000 * count, seed)
    broker.start(broker.keep_everything())
    observer = Observer(broker.port, "streamlearn/graph")
    with Service(broker.folder, broker.url, "--history", "200000").start() as service:
        service.wait_until_healthy()
        partial, in_checkpoints = service.state / "checkpoint.partial", 0
        with _feeding(broker, messages, ballast=True) as sent:
            for kill in range(count):
                if kill % 2:
                    partial.unlink(missing_ok=True)
                    wait_until(partial.exists, between=lambda: time.sleep(0.0002))
                else:
                    if rng.random() < 0.7:
                        service.wait_until_healthy()
                    time.sleep(rng.uniform(0, 2))
                service.kill(everything=not kill % 2 and rng.random() < 0.5)
                in_checkpoints += kill % 2 and partial.exists()
                service.start()
        found = _settles_as_if_unbroken(service, sent)
    observer.close()
    versions = [
        json.loads(graph)["graph"]["version"] for graph in observer.payloads("streamlearn/graph")
    ]
    assert versions == sorted(versions)
    return {"kills": count, "during a checkpoint": in_checkpoints, **found}


def broker_restarts(broker, count, seed):
    """The broker is down when the service starts, and is then restarted under load."""
    rng, settings = random.Random(seed), broker.keep_everything()
    with Service(broker.folder, broker.url).start() as service:
        service.wait(lambda: "Cannot reach the broker" in str(service.health()))
        broker.start(settings)
        service.wait_until_healthy()
        with _feeding(broker, plant(5_000 * count, seed)) as sent:
            for _ in range(count):
                time.sleep(rng.uniform(0.2, 1.5))
                connections = service.log.count("Connected to")
                broker.stop()
                time.sleep(rng.uniform(0.3, 1))
                broker.start(settings)
                service.wait(lambda: service.log.count("Connected to") > connections)  # noqa: B023
        return {"restarts": count, **_settles_as_if_unbroken(service, sent)}


def bad_messages(broker, count, seed, cap_mb=1_000):
    """`count` bad messages, and as many good. No process may allocate more than the cap."""
    rng, good = random.Random(seed), plant(count // 4, seed)
    broker.start(broker.keep_everything())
    with (
        Service(broker.folder, broker.url, "--history", "40000").start() as service,
        Device(broker.port) as device,
    ):
        service.wait_until_healthy()
        for process in service.parts().values():
            process.rlimit(resource.RLIMIT_DATA, (cap_mb * _MB, cap_mb * _MB))
        device.publish([("plant/huge", bytes(40 * _MB))])
        peak_mb = 0
        for at in range(0, count, 500):
            mixed = ((_bad(rng, message[0]), message) for message in good[at : at + 500])
            device.publish(message for pair in mixed for message in pair)
            service.wait_for_readings(at - 2_000)  # So as to stay within the broker's queue.
            peak_mb = max(peak_mb, sum(service.memory_mb().values()))
        service.wait_for_readings(len(good))
        metrics = service.metrics()
        service.stop()
    assert metrics["readings_total"] == len(good)
    assert metrics["processes"] == 4
    reasons = "payload too large", "nested too deeply", "unreadable", "too many fields"
    assert all(metrics[reason] for reason in reasons)
    assert "Traceback" not in service.log
    assert service.log.count("Skipped") <= 8
    return {"bad": count, "readings": len(good), "peak MB": round(peak_mb)} | {
        reason: int(metrics[reason]) for reason in reasons
    }


def long_stream(broker, history, pairs, seed):
    """Ten histories. Memory and disk in the last three are no more than in the three before."""
    messages = plant(10 * history, seed, pairs)
    broker.start(broker.keep_everything())
    flags = "--history", str(history), "--relearn-every", "5s"
    memory, disk, part = [], [], len(messages) // 100
    with (
        Service(broker.folder, broker.url, *flags).start() as service,
        Device(broker.port) as device,
    ):
        service.wait_until_healthy()
        for at in range(0, len(messages), part):
            device.publish([*messages[at : at + part], _BALLAST, _BALLAST])
            service.wait_for_readings(at)
            if at == 10 * part:
                service.wait(service.graph)  # The job's kernels are loaded.
            memory.append(sum(service.memory_mb().values()))
            disk.append(service.disk_bytes() / _MB)
        service.wait_for_readings(len(messages))
    memory_by_history = np.median(np.reshape(memory, (10, -1)), axis=1)
    disk_by_history = np.reshape(disk, (10, -1)).max(axis=1)
    seen = {
        "messages": len(messages),
        "memory MB": memory_by_history.round().tolist(),
        "disk MB": disk_by_history.round(1).tolist(),
    }
    assert memory_by_history[7:].mean() < 1.05 * memory_by_history[4:7].mean(), seen
    assert disk_by_history[7:].max() < 1.25 * disk_by_history[4:7].max(), seen
    return seen


@contextmanager
def _feeding(broker, messages, ballast=False):
    """Publishes about 200 messages a second. Yields the list of those that the broker has taken."""
    sent, done = [], threading.Event()

    def feed():
        with Device(broker.port) as device:
            while not (done.wait(0.05) and len(sent) >= 4_000):
                run = messages[len(sent) : len(sent) + (400 if done.is_set() else 10)]
                device.publish(run + [_BALLAST] * (ballast and len(sent) % 40 == 0))
                sent.extend(run)

    feeder = threading.Thread(target=feed)
    feeder.start()
    try:
        yield sent
    finally:
        done.set()
        feeder.join()
    assert len(sent) < len(messages), "the load ran out before the trial did"


def _settles_as_if_unbroken(service, sent):
    """Its count, its edges and every stored value are those of a pipeline that was fed once."""
    unbroken = Pipeline(bounded=False, live=False)
    unbroken.add_messages([Message(*message, time.time()) for message in sent])
    expected = json.loads(unbroken.learn().to_json())
    assert edges(expected)

    def settled():
        graph = service.graph()
        return graph and graph["graph"]["readings"] >= len(sent) and edges(graph) == edges(expected)

    service.wait(settled)
    metrics = service.metrics()
    assert metrics["readings_total"] == len(sent)
    service.stop()
    assert "Traceback" not in service.log
    stored = Pipeline(bounded=False, live=False)
    stored.resume(Checkpoints(service.state).load()[1])
    assert_same(stored.history(), unbroken.history())
    return {
        "sent": len(sent),
        "counted": int(metrics["readings_total"]),
        "delivered again": int(metrics.get("duplicates", 0)),
        "edges": len(expected["edges"]),
    }


def _bad(rng, topic):
    if rng.random() < 0.01:
        return topic, b'{"load": "%s"}' % (b"9" * rng.randrange(_MB, 3 * _MB))
    depth = rng.choice([20, 200, 5_000])
    return topic, rng.choice(
        [
            b"[" * depth + b"1" + b"]" * depth,
            b'{"a":' * depth + b"1" + b"}" * depth,
            b"[" * depth,
            b'{"time": "2024-03-04T00:00:00Z", "load": 1',
            b"\x00\x01" + rng.randbytes(rng.randrange(200)) + b"\x02",
            b"<load>1</load>",
            b"",
            b'{"%s": 1}' % (b"k" * 600),
            b"[%s1]" % (b"1," * rng.choice([100, 100, 100, 25_000])),
        ]
    )

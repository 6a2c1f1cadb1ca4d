"""Damages good messages at random. For a long run: python -m tests.decode.fuzzing COUNT SEED"""

import json
import math
import random
import sys
from pathlib import Path

import msgspec
import yaml

from streamlearn.decode import DecoderState, limits
from tests.decode.wire import decoder_with, message, metric, quality, sparkplug

CASES = yaml.safe_load(Path(__file__).with_name("cases.yaml").read_text("utf-8"))
_METRICS = sparkplug(
    metric(name="bdSeq", long=1),
    metric(name="a", alias=1, datatype=2, int=9, properties=quality(192)),
    metric(alias=1, int=2**32 - 1),
    metric(name="b", datatype=32, bytes=b"\x03\0\0\0\xa0"),
    metric(name="c", datatype=30, bytes=bytes(8)),
    metric(name="t", template=metric(name="m", alias=2, string="x")),
    seq=1,
)
SEEDS = [message(*sent) for case in CASES.values() for sent in case["send"]] + [
    message(f"spBv1.0/g/{rest}", _METRICS)
    for rest in ["NBIRTH/n", "NDATA/n", "NDEATH/n", "DBIRTH/n/d", "DDATA/n/d", "DDEATH/n/d"] * 4
]
_ODD_VALUES = [
    *(None, True, 0, -1, 10**400, 1.7e308, -1.7e308, math.nan, 1773215999, "", "~", "/", "\ud800"),
    *("x" * 600, "0001-01-01T00:00:00+23:59", "9" * 200, [], {}, [[]], [{}], [1, "a"], {"": 1}),
]
_ODD_BYTES = [bytes([byte]) for byte in b'\0\xff\n "\\,:=[]{}-9e']


def _damage_tree(node, rng):
    if not node or not isinstance(node, dict | list) or rng.random() < 0.15:
        return rng.choice(_ODD_VALUES)
    key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
    if rng.random() < 0.15:
        del node[key]
    else:
        node[key] = _damage_tree(node[key], rng)
    return node


def _damage_bytes(data, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(data))
        piece = rng.choice([b"", rng.randbytes(1), rng.choice(_ODD_BYTES), data[at // 2 : at]])
        data = data[:at] + piece + data[at + rng.randint(0, 2) :]
    return data


def damaged(rng):
    seed = rng.choice(SEEDS)
    topic, payload, way = seed.topic, seed.payload, rng.random()
    if way < 0.1:
        topic = rng.choice(SEEDS).topic
    elif way < 0.2:
        topic = _damage_bytes(topic.encode(), rng).decode(errors="replace")
    elif way < 0.6 or payload[:1] not in (b"{", b"["):
        payload = _damage_bytes(payload, rng)
    else:
        try:
            payload = json.dumps(_damage_tree(json.loads(payload), rng))
        except ValueError:
            payload = payload[: rng.randint(0, len(payload))]
    return message(topic, payload, rng.uniform(0, 100), rng.random() < 0.1)


def check(decoder, sent):
    """The decoder did not fall back on its last resort, and what it gave is fit to store."""
    readings = decoder.decode(sent)
    assert "decoder fault" not in decoder.skipped, sent
    for reading in readings:
        assert 0 < len(reading.process) <= limits.NAME_LENGTH, sent
        assert len(reading.sensor) <= limits.NAME_LENGTH + 3, sent
        assert reading.sensor or reading.value is None, sent
        assert type(reading.value) in (float, bool, str, type(None)), sent
        assert type(reading.value) is not float or math.isfinite(reading.value), sent
        assert 0 < reading.time <= sent.received + 300, sent
    msgspec.json.encode(readings)
    return len(readings)


def fuzz(count, seed):
    """Returns how many readings the damaged messages still gave."""
    rng, decoder = random.Random(seed), decoder_with(sparkplug_rebirth=True)
    readings = sum(check(decoder, damaged(rng)) for _ in range(count))
    assert (
        msgspec.json.decode(msgspec.json.encode(decoder.state), type=DecoderState) == decoder.state
    )
    return readings


if __name__ == "__main__":
    print(fuzz(int(sys.argv[1]), int(sys.argv[2])), "readings, no fault")

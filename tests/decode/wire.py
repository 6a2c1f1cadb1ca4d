"""Messages to feed a decoder, and its readings in a form that is short to compare."""

import json
import struct

from streamlearn.config.converting import convert
from streamlearn.config.inputs import Inputs
from streamlearn.config.settings import Settings
from streamlearn.decode import Decoder
from streamlearn.readings import Message

NOW = 1_773_216_000.0  # 2026-03-11T08:00:00Z
NOW_MS = int(NOW * 1000)


def decoder_with(**inputs):
    return Decoder(Settings(inputs=convert(inputs, Inputs, "inputs")))


def message(topic, payload, after=0.0, retain=False):
    if not isinstance(payload, bytes):
        payload = (payload if isinstance(payload, str) else json.dumps(payload)).encode()
    return Message(topic, payload, NOW + after, retain)


def heard(*messages, decoder=None):
    """Each reading as "process|sensor=value", and then "@seconds from NOW" if it is timed."""
    decoder = decoder or decoder_with()
    readings = [r for written in messages for r in decoder.decode(message(*written))]
    assert "decoder fault" not in decoder.skipped
    return [
        f"{r.process}|{r.sensor}={format(r.value, '.12g') if type(r.value) is float else r.value}"
        + (f"@{round(r.time - NOW, 3):g}" if r.timed else "")
        for r in readings
    ]


# Sparkplug payloads, written from the protobuf wire format so that they do not share our schema.
_METRIC_FIELDS = {
    "name": 1,
    "alias": 2,
    "timestamp": 3,
    "datatype": 4,
    "is_historical": 5,
    "is_null": 7,
    "properties": 9,
    "int": 10,
    "long": 11,
    "double": 13,
    "boolean": 14,
    "string": 15,
    "bytes": 16,
    "dataset": 17,
    "template": 18,
}


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def field(number, value):
    if isinstance(value, float):
        return _varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def metric(**fields):
    return field(2, b"".join(field(_METRIC_FIELDS[name], value) for name, value in fields.items()))


def quality(code):
    return field(1, "Quality") + field(2, field(1, 3) + field(3, code))


def sparkplug(*metrics, seq=None):
    return field(1, NOW_MS) + b"".join(metrics) + (b"" if seq is None else field(3, seq))

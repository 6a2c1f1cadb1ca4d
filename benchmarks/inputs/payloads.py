"""The decoder on each family of payloads, with 3 readings to a message and with 100."""

import json
from datetime import UTC, datetime
from functools import partial

from benchmarks.hmm import quickest
from streamlearn import Message, Settings
from streamlearn.decode import Decoder
from streamlearn.decode.sparkplug_schema import payload_class
from tests.decode.wire import NOW, metric, sparkplug

READINGS = 12_000
DEVICES = 20


def _stamp(time):
    return datetime.fromtimestamp(time, UTC).isoformat()


def _line(device, time, values):
    fields = ",".join(f"{name}={value}" for name, value in values.items())
    return "telegraf/plant", f"motor,device={device} {fields} {int(time * 1e9)}".encode()


def _lines(device, time, values):
    lines = (_line(device, time + n, {"a": value})[1] for n, value in enumerate(values.values()))
    return "telegraf/plant", b"\n".join(lines)


def _senml(device, time, values):
    first, *rest = ({"n": name, "v": value} for name, value in values.items())
    return "senml/gateway", [{"bn": f"{device}:", "bt": time, **first}, *rest]


def _sparkplug(device, time, values, birth=False):
    named = (lambda name: {"name": name, "datatype": 10}) if birth else (lambda name: {})
    metrics = (
        metric(**named(name), alias=n, timestamp=int(time * 1e3), double=value)
        for n, (name, value) in enumerate(values.items())
    )
    return f"spBv1.0/site/{'NBIRTH' if birth else 'NDATA'}/{device}", sparkplug(*metrics)


def _opc_ua(device, time, values):
    fields = {name: {"Value": v, "SourceTimestamp": _stamp(time)} for name, v in values.items()}
    data_set = {"DataSetWriterId": 1, "DataSetWriterName": device, "Payload": fields}
    return "opcua/json/data/plc", {"MessageType": "ua-data", "Messages": [data_set]}


def _kepware(device, time, values):
    tags = [
        {"id": f"line.{device}.{name}", "v": value, "q": True, "t": int(time * 1e3)}
        for name, value in values.items()
    ]
    return "iotgateway", {"timestamp": int(time * 1e3), "values": tags}


FAMILIES = {
    "Flat JSON": lambda d, t, v: (f"site/{d}", {"ts": t, **v}),
    "A replayed row": lambda d, t, v: (f"plant/{d}", {"time": _stamp(t), **v}),
    "Nested JSON": lambda d, t, v: (f"site/{d}", {"ts": t, "motor": v}),
    "Timed records": lambda d, t, v: (
        f"site/{d}",
        [{"ts": t + n, "a": value} for n, value in enumerate(v.values())],
    ),
    "Zigbee2MQTT": lambda d, t, v: (f"zigbee2mqtt/{d}", {**v, "linkquality": 90}),
    "Tasmota": lambda d, t, v: (f"tele/{d}/SENSOR", {"Time": _stamp(t)[:19], "ENERGY": v}),
    "OPC UA": _opc_ua,
    "Kepware": _kepware,
    "SenML": _senml,
    "Line protocol, one line": _line,
    "Line protocol, many": _lines,
    "Sparkplug B": _sparkplug,
}


def _split_lines(payload):
    for line in payload.decode().split("\n"):
        _, fields, _ = line.split(" ")
        {name: float(value) for name, value in (field.split("=") for field in fields.split(","))}


def _metric_values(payload):
    return [
        (m.alias, m.timestamp, m.double_value) for m in payload_class().FromString(payload).metrics
    ]


PEERS = {
    "Line protocol": ("str.split", _split_lines),
    "Sparkplug B": ("protobuf", _metric_values),
    "A bare value": ("float", float),
}


def stream(family, width, count):
    """Twenty devices in turn. Times and values never repeat."""
    for n in range(count):
        time = NOW + 200 * n
        values = {f"s{at}": round(n + at / 7 + 0.1, 3) for at in range(width)}
        topic, payload = family(f"pump{n % DEVICES}", time, values)
        yield Message(
            topic, payload if type(payload) is bytes else json.dumps(payload).encode(), time + 100
        )


def payloads():
    yield _timed("A bare value", lambda d, t, v: (f"site/{d}/amps", v["s0"]), 1)
    for name, family in FAMILIES.items():
        yield from (_timed(name, family, width) for width in (3, 100))


def _timed(name, family, width):
    decoder, messages = Decoder(Settings()), list(stream(family, width, READINGS // width))
    for birth in stream(partial(_sparkplug, birth=True), width, DEVICES):
        decoder.decode(birth)
    assert all(len(decoder.decode(message)) == width for message in messages), name
    peer, parse = PEERS.get(name.partition(",")[0], ("json.loads", json.loads))

    def decode():
        for message in messages:
            decoder.rows(message)

    def only_parse():
        for message in messages:
            parse(message.payload)

    ours, theirs = quickest(decode, only_parse, rounds=3)
    return f"{name}: {width}", ours / len(messages), peer, theirs / len(messages)

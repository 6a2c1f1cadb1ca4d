"""Messages in the formats of real gateways, if that collection lies beside the repository."""

import base64
import json
from datetime import datetime
from pathlib import Path

import pytest

from streamlearn.config.settings import Settings
from streamlearn.decode import Decoder
from streamlearn.readings import Message

PATH = Path(__file__).parents[3] / "shared/data/messages/cases.jsonl"
CASES = [json.loads(line) for line in PATH.read_text().splitlines()] if PATH.exists() else []
# Decoded as they are: the windows drop wild values.
WILD = {"gen-sentinels": [("cellar", -127.0), ("cellar", 85.0)]}


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def message_of(written):
    binary = written.get("payload_base64")
    payload = base64.b64decode(binary) if binary else written["payload"].encode()
    return Message(written["topic"], payload, seconds(written["received"]), "retain" in written)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case_gives_its_readings(case):
    decoder = Decoder(Settings())
    wild = WILD.get(case["id"], [])
    readings = [
        (r.process, r.sensor, r.value, type(r.value) is bool, round(r.time, 3))
        for written in case["messages"]
        for r in decoder.decode(message_of(written))
        if r.value is not None and (r.process, r.value) not in wild
    ]
    assert readings == [
        (e["device"], e["field"], e["value"], type(e["value"]) is bool, seconds(e["time"]))
        for e in case["expect"]
    ]
    assert "decoder fault" not in decoder.skipped

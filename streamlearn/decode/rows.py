"""A table's row as a message: `{"time": "2026-03-11T08:00:00Z", "current": 9.4}` on `plant/pump`.

Every field of a row is a sensor, whatever it is called, so a replayed file reads as the file does.
"""

import re
import zlib
from collections.abc import Mapping
from datetime import UTC, datetime

import msgspec

from streamlearn.decode import limits
from streamlearn.decode.payloads import Document
from streamlearn.decode.reports import Report
from streamlearn.decode.scalars import read_exactly
from streamlearn.decode.skips import Reason, SkipError, Skips
from streamlearn.decode.times import trusted_time
from streamlearn.decode.topics import default_names
from streamlearn.readings import Message, Value

_DEFAULT_ROOT = "plant/"
_OPENING = re.compile(rb'\{"time":"[-\dT:]{19}\.\d{6}\+00:00",')
# What MQTT forbids in a topic or lets a broker refuse, a % that would read as a code, and a slash
# that would leave a level empty.
_NONCHARACTERS = "".join(f"{chr(p << 16 | 0xFFFE)}{chr(p << 16 | 0xFFFF)}" for p in range(17))
_UNFIT = re.compile(
    rf"[+#\x00-\x1f\x7f-\x9f\ufdd0-\ufdef{_NONCHARACTERS}]|%(?=[0-9A-F]{{2}})|(?<![^/])/|/\Z"
)
_MOST_LEVELS = limits.TOPIC_LEVELS // 2
_MOST_CHARACTERS = 8_000
_ESCAPED = re.compile(r"(?:%[0-9A-F]{2})+")
_SENSOR_CALLED_TIME = re.compile(r"_*time")


def escape_topic(name: str) -> str:
    """`name` as levels that any broker accepts, with percent codes for what a topic cannot hold."""
    topic = _UNFIT.sub(lambda unfit: "%" + unfit[0].encode().hex("%").upper(), name)
    if topic.count("/") >= _MOST_LEVELS:
        topic = topic.replace("/", "%2F")
    if len(topic) > _MOST_CHARACTERS:
        topic = f"{topic[:_MOST_CHARACTERS]}~{zlib.crc32(topic.encode()):08x}"
    return topic


def encode_row(
    root: str, process: str, time: float, values: Mapping[str, Value | None]
) -> tuple[str, bytes]:
    """The topic and payload that decode to exactly these readings. None is "unavailable"."""
    stamp = datetime.fromtimestamp(time, UTC).isoformat(timespec="microseconds")
    fields = {f"_{s}" if _SENSOR_CALLED_TIME.fullmatch(s) else s: v for s, v in values.items()}
    return f"{root}/{escape_topic(process)}", msgspec.json.encode({"time": stamp, **fields})


def may_be_row(message: Message) -> bool:
    """Under another root than the default, only what `encode_row` wrote is taken for a row."""
    return message.topic.startswith(_DEFAULT_ROOT) or bool(_OPENING.match(message.payload))


def row_names(topic: str) -> tuple[str, str]:
    """The full and short names of the process whose rows come on this topic."""
    escaped = default_names(topic)[1]
    name = _ESCAPED.sub(
        lambda codes: bytes.fromhex(codes[0].replace("%", "")).decode(errors="replace"), escaped
    )
    if name == escaped or escape_topic(name) != escaped:
        return topic, escaped
    return topic.removesuffix(escaped) + name, name


def read_row(document: Document, names: tuple[str, str], skips: Skips) -> Report | None:
    """None unless the document is flat and has a zoned `time`."""
    stamp = document.get("time")
    if type(stamp) is not str or not (time := trusted_time(stamp, skips.message.received)):
        return None
    values: dict[str, Value | None] = {}
    for field, sent in document.items():
        if type(sent) is dict or type(sent) is list:
            return None
        if len(field) > limits.NAME_LENGTH:
            skips.add(Reason.TOO_LONG)
        elif field and field != "time":
            sensor = (
                field[1:] if field[0] == "_" and _SENSOR_CALLED_TIME.fullmatch(field) else field
            )
            try:
                values[sensor] = sent if type(sent) is float else read_exactly(sent)
            except SkipError as skip:
                skips.add(skip.reason)
    return Report(*names, values, time)

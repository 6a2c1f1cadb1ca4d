"""A table's row as a message: `{"time": "2026-03-11T08:00:00Z", "current": 9.4}` on `plant/pump`.

Every field of a row is a sensor, whatever it is called, so a replayed file reads as the file does.
"""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

import msgspec

from streamlearn.readings import Value

_CODE = r"(?:%[0-9A-F]{2})+"
# What MQTT forbids in a topic or lets a broker refuse, and a % that would read as a code.
_NONCHARACTERS = "".join(f"{chr(p << 16 | 0xFFFE)}{chr(p << 16 | 0xFFFF)}" for p in range(17))
_UNFIT = re.compile(rf"[+#\x00-\x1f\x7f-\x9f\ufdd0-\ufdef{_NONCHARACTERS}]|%(?=[0-9A-F]{{2}})")
_ESCAPED = re.compile(_CODE)
_SENSOR_CALLED_TIME = re.compile(r"_*time")


def escape_topic(name: str) -> str:
    """`name` with percent codes for the characters that a topic cannot hold."""
    return _UNFIT.sub(lambda unfit: "%" + unfit[0].encode().hex("%").upper(), name)


def unescape_topic(text: str) -> str:
    return _ESCAPED.sub(
        lambda codes: bytes.fromhex(codes[0].replace("%", "")).decode(errors="replace"), text
    )


def encode_row(
    root: str, process: str, time: float, values: Mapping[str, Value | None]
) -> tuple[str, bytes]:
    """The topic and payload that decode to exactly these readings. None is "unavailable"."""
    stamp = datetime.fromtimestamp(time, UTC).isoformat(timespec="microseconds")
    fields = {f"_{s}" if _SENSOR_CALLED_TIME.fullmatch(s) else s: v for s, v in values.items()}
    return f"{root}/{escape_topic(process)}", msgspec.json.encode({"time": stamp, **fields})


def sensor_of(field: str) -> str:
    return field[1:] if field[:1] == "_" and _SENSOR_CALLED_TIME.fullmatch(field) else field

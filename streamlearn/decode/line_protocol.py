"""InfluxDB line protocol: `measurement,tag=a field=1.5,count=3i 1773216000000000000`.

A line becomes the object that Telegraf would have sent as JSON, so one profile reads both.
"""

import re
from typing import Any

from streamlearn.decode.skips import Reason, Skips

_NAME = r"(?:[^\\,= ]|\\.)++"
_VALUE = r'"(?:[^"\\]|\\.)*+"|[^, "]*+'
_LINE = re.compile(
    rf"(?P<name>(?:[^\\, ]|\\.)++)(?P<tags>(?:,{_NAME}={_NAME})*+) +"
    rf"(?P<fields>{_NAME}=(?:{_VALUE})(?:,{_NAME}=(?:{_VALUE}))*+)(?: +(?P<time>-?\d{{1,19}}))?"
)
_TAG = re.compile(rf",({_NAME})=({_NAME})")
_FIELD = re.compile(rf"({_NAME})=({_VALUE}),?")
_ESCAPE = re.compile(r'\\([,= "\\])')
_NUMBER = re.compile(r"([-+]?\d++)[iu]|([-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)")
_BOOLEANS = {"t": True, "true": True, "f": False, "false": False}


def read_lines(text: str, skips: Skips) -> list[dict[str, Any]]:
    """The points in `text`. If there are none it is not line protocol, and nothing is counted."""
    lines = [line for line in map(str.strip, text.split("\n")) if line and line[0] != "#"]
    points = [point for line in lines if (point := _read_line(line, skips))]
    if points and len(points) < len(lines):
        skips.add(Reason.UNREADABLE)
    return points


def _read_line(line: str, skips: Skips) -> dict[str, Any] | None:
    parts = _LINE.fullmatch(line)
    if not parts:
        return None
    written = {_plain(key): _read_value(value) for key, value in _FIELD.findall(parts["fields"])}
    fields = {key: value for key, value in written.items() if value is not None}
    if not fields:
        return None
    if len(fields) < len(written):
        skips.add(Reason.UNREADABLE)
    return {
        "name": _plain(parts["name"]),
        "tags": {_plain(key): _plain(value) for key, value in _TAG.findall(parts["tags"])},
        "fields": fields,
        "timestamp": parts["time"] and int(parts["time"]),
    }


def _read_value(written: str) -> float | bool | str | None:
    if written.startswith('"'):
        return _plain(written[1:-1])
    if number := _NUMBER.fullmatch(written):
        return float(number[1] or number[2])
    return _BOOLEANS.get(written.lower())


def _plain(escaped: str) -> str:
    return _ESCAPE.sub(r"\1", escaped) if "\\" in escaped else escaped

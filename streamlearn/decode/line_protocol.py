"""InfluxDB line protocol: `measurement,tag=a field=1.5,count=3i 1773216000000000000`.

A line becomes the object that Telegraf would have sent as JSON, so one profile reads both.
"""

import math
import re
from typing import Any

from streamlearn.decode.skips import Reason, Skips

_NAME = r"(?:[^\\,= ]++|\\.)++"
_VALUE = r'"(?:[^"\\]++|\\.)*+"|[^, "]*+'
_LINE = re.compile(
    rf"((?:[^\\, ]++|\\.)++)((?:,{_NAME}={_NAME})*+) +"
    rf"({_NAME}=(?:{_VALUE})(?:,{_NAME}=(?:{_VALUE}))*+)(?: +(-?\d{{1,19}}))?"
)
_TAG = re.compile(rf",({_NAME})=({_NAME})")
_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
_FIELD = re.compile(rf"({_NAME})=(?:({_NUMBER})[iu]?(?:,|$)|({_VALUE}),?)")
_ESCAPE = re.compile(r'\\([,= "\\])')
_BOOLEANS = {"t": True, "true": True, "f": False, "false": False}


def read_lines(text: str, skips: Skips) -> list[dict[str, Any]]:
    """The points in `text`. If there are none it is not line protocol, and nothing is counted."""
    lines = [line for line in map(str.strip, text.split("\n")) if line and line[0] != "#"]
    points = [point for line in lines if (point := _read_line(line, skips))]
    if points and len(points) < len(lines):
        skips.add(Reason.UNREADABLE)
    return points


def _read_line(line: str, skips: Skips) -> dict[str, Any] | None:
    if not (parts := _LINE.fullmatch(line)):
        return None
    name, tags, written, time = parts.groups()
    fields: dict[str, float | bool | str | None] = {}
    is_flawed = False
    for key, number, other in _FIELD.findall(written):
        value = float(number) if number else _read_other(other)
        if value is None or value in (math.inf, -math.inf):
            is_flawed = True
        else:
            fields[_plain(key)] = value
    if not fields:
        return None
    if is_flawed:
        skips.add(Reason.UNREADABLE)
    labels = {_plain(key): _plain(value) for key, value in _TAG.findall(tags)}
    return {"name": _plain(name), "tags": labels, "fields": fields, "timestamp": time and int(time)}


def _read_other(written: str) -> bool | str | None:
    return _plain(written[1:-1]) if written.startswith('"') else _BOOLEANS.get(written.lower())


def _plain(escaped: str) -> str:
    return _ESCAPE.sub(r"\1", escaped) if "\\" in escaped else escaped

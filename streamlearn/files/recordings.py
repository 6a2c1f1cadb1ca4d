"""Reads recorded MQTT traffic: our own recordings, and the logs of `mosquitto_sub`."""

import base64
import json
import logging
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, tzinfo
from itertools import chain

import msgspec

from streamlearn.errors import InputError
from streamlearn.files.opening import KEEP_BYTES, TextFile
from streamlearn.files.timestamps import per_second
from streamlearn.files.zones import offsets_s
from streamlearn.readings import Message

_FEW_LINES = 20
_RECORD_PROPERLY = (
    "Record with: streamlearn record --broker URL --subscribe '#' --out traffic.jsonl "
    "(or: mosquitto_sub -t '#' -F %j > traffic.jsonl)"
)
_TIME = r"\d{10,19}(?:\.\d+)?|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?Z?(?:[+-]\d\d:?\d\d)?"
_LOG_LINE = re.compile(rf"\[?(?P<time>{_TIME})\]?(?: : |(?P<gap>[ \t|]))(?P<rest>.*)")
_TOPIC = re.compile(r"[^\s,;]*([^\W\deE]|/)")
_UNTIMED_LINE = re.compile(r"[^\s,;\"#]*[^\W\d][^\s,;\"]*(?:(?<=/)|/)[^\s,;]*[ \t]|[\w-]+ \{")
_BARE_VALUE = re.compile(r"[-+.\de]+|on|off|true|false|online|offline|\(null\)", re.IGNORECASE)

_log = logging.getLogger(__name__)


class _Line(msgspec.Struct):
    """Ours has `received`. That of `mosquitto_sub -F %j` or `%J` has `tst` and `payloadlen`."""

    topic: str
    received: float | str | None = None
    tst: float | str | None = None
    payload: msgspec.Raw = msgspec.Raw()
    payload_base64: str | None = None
    payloadlen: int | None = None
    retain: bool = False


_decode_line = msgspec.json.Decoder(_Line, strict=False).decode


def is_recording(head: list[str]) -> bool:
    """Refuses messages that carry no times, and JSON that is not one message a line."""
    lines = [line.strip() for line in head[:50] if line.strip()]
    if not lines:
        raise InputError("it is empty.")
    if re.match(r"\[\s*(\{|$)|\{$", lines[0]):
        raise InputError(
            "it is one JSON document, and a recording has one message on each line. "
            "Convert it with: jq -c '.[]' FILE > traffic.jsonl"
        )
    logged = [match and _TOPIC.match(match["rest"]) for match in map(_LOG_LINE.match, lines)]
    if logged[0] and sum(map(bool, logged)) >= min(2, len(lines)):
        return True
    if sum(line.startswith("{") for line in lines) >= len(lines) / 2:
        return True
    if sum(bool(_UNTIMED_LINE.match(line.split("\t")[0])) for line in lines) > len(lines) / 2:
        raise InputError(f"this log has no times, so no delay can be learned. {_RECORD_PROPERLY}")
    return False


def read_recording(file: TextFile, zone: tzinfo | None) -> Iterator[Message]:
    """In the order of arrival."""
    is_log = _LOG_LINE.match(next(line for line in file.head() if line.strip()))
    with file.open(KEEP_BYTES) as (text, report):
        arrivals = _Arrivals(zone)
        messages = _from_log(text, arrivals) if is_log else _from_json(text, arrivals, file)
        for count, message in enumerate(messages):
            yield message
            if not count % 500:
                report()


class _Arrivals:
    """Reads times of arrival, whose order tells a repeated hour's two passes apart."""

    def __init__(self, zone: tzinfo | None) -> None:
        self._zone = zone
        self._last = 0.0

    def read(self, written: float | str) -> float:
        try:
            seconds = float(written)
        except ValueError:
            return self._spelt(str(written))
        if not abs(seconds) < 1e20:
            raise ValueError(f"{written} is no time")
        return seconds if seconds < 1e11 else seconds / float(per_second(seconds))

    def _spelt(self, written: str) -> float:
        # mosquitto's "Z+0100" is an hour ahead of UTC.
        moment = datetime.fromisoformat(re.sub(r"Z(?=[+-])", "", written))
        if moment.tzinfo:
            return moment.timestamp()
        if self._zone is None:  # The payloads' own times would be hours away from these.
            raise InputError(
                f"its times, such as {written}, name no zone. Pass one, as in "
                "--timezone Europe/Berlin or --timezone UTC."
            )
        local = moment.replace(tzinfo=UTC).timestamp()
        first, second = (local - offset for offset in offsets_s(local, self._zone))
        self._last = first if first > self._last - 60 else second
        return self._last


def _from_json(lines: Iterable[str], arrivals: _Arrivals, file: TextFile) -> Iterator[Message]:
    """A line that a crash cut short never costs the others. A file of other JSON is refused."""
    read, damaged, fault = 0, 0, ""
    for number, text in enumerate(lines, 1):
        if not text.strip() or text.startswith(("//", "#", "```")):
            continue
        try:
            message = _message(text, arrivals)
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            damaged += 1
            fault = fault or f"line {number} is no recorded message ({error})"
            if damaged > _FEW_LINES + read:
                break
        else:
            read += 1
            yield message
    if damaged > read:
        raise InputError(f"{fault}. {_RECORD_PROPERLY}")
    if damaged:
        _log.warning("%s: %s. Such lines are left out: %d in all.", file.path, fault, damaged)


def _message(text: str, arrivals: _Arrivals) -> Message:
    line = _decode_line(text.lstrip("\ufeff").encode(errors=KEEP_BYTES))
    time = line.tst if line.received is None else line.received
    if time is None:
        raise ValueError('it has no time under "received"')
    return Message(line.topic, _payload(line), arrivals.read(time), line.retain)


def _payload(line: _Line) -> bytes:
    if line.payload_base64 is not None:
        return base64.b64decode(line.payload_base64, validate=True)
    written = bytes(line.payload)
    if not written:
        raise ValueError('it has neither "payload" nor "payload_base64"')
    if written.startswith(b'"'):
        text: bytes = json.loads(written.decode(errors=KEEP_BYTES)).encode(errors=KEEP_BYTES)
        # With %J the quotes are the payload's own, and its length counts them.
        return written if line.payloadlen == len(written) else text
    return b"" if written == b"null" and not line.payloadlen else written


def _from_log(lines: Iterable[str], arrivals: _Arrivals) -> Iterator[Message]:
    """Lines of a time, a topic and a payload. A line with no time continues the payload."""
    start, more = None, [""]
    for text in chain(lines, [None]):
        following = _LOG_LINE.match(text) if text else None
        if text and not following:
            more.append(text.rstrip("\n"))
            continue
        if start:
            topic, payload = _topic_and_payload(start["rest"], start["gap"])
            try:
                time = arrivals.read(start["time"])
            except ValueError:
                raise InputError(f"{start['time']} is no time. Remove its line.") from None
            payload = (payload + "\n".join(more)).rstrip("\n")
            yield Message(topic, payload.encode(errors=KEEP_BYTES), time)
        start, more = following, [""]


def _topic_and_payload(rest: str, gap: str | None) -> tuple[str, str]:
    """Topics can hold spaces ("zigbee2mqtt/Day Tank"), and so can payloads."""
    if gap and gap != " ":
        topic, _, payload = rest.partition(gap)
    elif document := re.fullmatch(r'([^{\["=]*?)(?: :)? ([{\[].*)', rest):
        topic, payload = document.groups()
    elif "=" not in rest and _BARE_VALUE.fullmatch(rest.rpartition(" ")[2]):
        topic, _, payload = rest.replace(" : ", " ").rpartition(" ")
    else:
        topic, _, payload = rest.replace(" : ", " ", not gap).partition(" ")
    return topic, "" if payload == "(null)" else payload

"""Bytes to documents. Whatever its format, a payload becomes a list of JSON-like objects."""

import codecs
import re
from typing import Any

import msgspec

from streamlearn.decode import limits, line_protocol
from streamlearn.decode.skips import Reason, SkipError, Skips

Document = dict[str, Any]


class Bare(dict[str, Any]):
    """A payload that is one value or an array of them, held under the key "value"."""


class Listed(dict[str, Any]):
    """One of the objects in a payload that is an array of them."""


_JSON = msgspec.json.Decoder()
_NUMBER = re.compile(rb"-?\d{1,20}(?:\.\d{1,20})?")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|[^\s"{}\[\],:]+', re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_LATIN_1_UNIT = re.compile(r"[-+]?[\d.,]+(?: ?\ufffd[CF]| [\w/]{0,6}\ufffd[\w/\ufffd]{0,6})")


def read_payload(payload: bytes, skips: Skips) -> list[Document]:
    """Raises SkipError if there is nothing to read."""
    if payload[:2] == b'{"' and payload[-1:] == b"}" and len(payload) <= limits.FIELDS:
        return _documents(_read_json(payload), skips)  # The usual case needs no tidying.
    if _NUMBER.fullmatch(payload):
        return [Bare(value=float(payload))]
    # Firmware in C often sends its string's closing NUL.
    payload = payload.removeprefix(codecs.BOM_UTF8).rstrip(b"\0").strip()
    if not payload:
        raise SkipError(Reason.EMPTY)
    if len(payload) > limits.FIELDS and _count_fields(payload) > limits.FIELDS:
        raise SkipError(Reason.TOO_MANY)
    if payload[0] in b'{["':
        return _documents(_read_json(payload), skips)
    text = payload.decode(errors="replace")
    if _CONTROL.search(text):
        raise SkipError(Reason.BINARY)
    if "=" in text and (points := line_protocol.read_lines(text, skips)):
        return points
    if "\ufffd" in text and not _LATIN_1_UNIT.fullmatch(text):
        raise SkipError(Reason.BINARY)
    if "\n" in text or "=" in text or text[0] == "<":
        raise SkipError(Reason.UNREADABLE)
    return [Bare(value=None if text == "None" else text)]  # As Python prints the lack of a value.


def _count_fields(payload: bytes) -> int:
    """Without parsing, so that a payload past the limit costs little."""
    return max(payload.count(b",") + 1, payload.count(b"\n"), payload.count(b"="))


def _read_json(payload: bytes) -> object:
    try:
        try:
            return _JSON.decode(payload)
        except ValueError:
            return _read_flawed_json(payload)
    except RecursionError:
        raise SkipError(Reason.TOO_DEEP) from None
    except ValueError:
        raise SkipError(Reason.UNREADABLE) from None


def _read_flawed_json(payload: bytes) -> object:
    """JSON Lines, or JSON in which a field such as `nan` must not cost the others."""
    if payload[-1] not in b"}]":
        raise SkipError(Reason.UNREADABLE)
    mended = _TOKEN.sub(_valid_token, payload.decode(errors="replace"), count=2 * limits.FIELDS)
    parsed = _JSON.decode_lines(mended)
    if len(parsed) > limits.FIELDS:
        raise SkipError(Reason.TOO_MANY)
    return parsed[0] if len(parsed) == 1 else parsed


def _valid_token(token: re.Match[str]) -> str:
    try:
        _JSON.decode(token[0])
    except ValueError:
        return '""' if token[0][0] == '"' else "null"
    return token[0]


def _documents(parsed: object, skips: Skips) -> list[Document]:
    if isinstance(parsed, dict):
        return [parsed]
    if isinstance(parsed, list) and (objects := [Listed(x) for x in parsed if isinstance(x, dict)]):
        if len(objects) < len(parsed):
            skips.add(Reason.UNREADABLE)
        return [*objects]
    return [Bare(value=parsed)]

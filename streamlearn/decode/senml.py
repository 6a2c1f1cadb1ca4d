"""SenML packs in JSON (RFC 8428)."""

import math
import re
from functools import lru_cache
from typing import Any

from streamlearn.decode import limits
from streamlearn.decode.paths import text_of
from streamlearn.decode.payloads import Document
from streamlearn.decode.reports import Event, Report
from streamlearn.decode.scalars import read_exactly
from streamlearn.decode.skips import Reason, SkipError, Skips
from streamlearn.decode.times import trusted_time
from streamlearn.decode.topics import default_names
from streamlearn.readings import Message, Value

_VERSION = 10
_RELATIVE_BELOW = 2**28  # Section 4.5.3: a smaller time counts from now.
_BASE_LABELS = frozenset({"bn", "bt", "bu", "bv", "bs"})
_VALUE_LABELS = frozenset({"v", "vb", "vs", "vd", "s"})
# A device's URN (RFC 9039), or else all that comes before the last separator.
_DEVICE = re.compile(r"urn:dev:\w+:[^:/;_]+|.*(?=[:/])", re.DOTALL)
_SEPARATORS = ":/;._-"


def is_pack(records: list[Document]) -> bool:
    first = records[0]
    if not (isinstance(first.get("bn", first.get("n")), str) or "bt" in first or "bver" in first):
        return False
    named = any("n" in record or "bn" in record for record in records)
    return named and any(not _VALUE_LABELS.isdisjoint(record) for record in records)


def read_pack(records: list[Document], message: Message, skips: Skips) -> list[Event]:
    if not _is_understood(records):
        raise SkipError(Reason.UNREADABLE)
    base: dict[str, Any] = {}
    reports: list[Event] = []
    last: tuple[str, float] | None = None
    shared: dict[str, Value | None] = {}
    for record in records:
        if not _BASE_LABELS.isdisjoint(record):
            base.update((label, record[label]) for label in _BASE_LABELS if label in record)
        try:
            device, values = _resolve(base, record)
            time = _add(base.get("bt", 0.0), record.get("t", 0.0)) or 0.0
        except SkipError as skip:
            skips.add(skip.reason)
            continue
        if (device, time) == last and shared.keys().isdisjoint(values):
            shared.update(values)
        else:
            last, shared = (device, time), values
            reports.append(_report(device, time, values, message))
    return reports


def _is_understood(records: list[Document]) -> bool:
    """Section 4.4: a later version, or an unknown label that ends in _, voids the pack."""
    versions = [record["bver"] for record in records if "bver" in record]
    known = all(isinstance(version, int) and version <= _VERSION for version in versions)
    return known and not any(label.endswith("_") for label in set().union(*records))


def _resolve(base: Document, record: Document) -> tuple[str, dict[str, Value | None]]:
    """The device, and its values."""
    base_name, name = base.get("bn", ""), record.get("n", "")
    if not (isinstance(base_name, str) and isinstance(name, str)):
        raise SkipError(Reason.UNREADABLE)
    device, sensor = _split_name(base_name, name)
    if not sensor:  # Section 5.1.3: one name may have several quantities, told apart by unit.
        sensor = text_of(record.get("u", base.get("bu")))[: limits.WORD_LENGTH] or "value"
    values: dict[str, Value | None] = {}
    if "v" in record:
        values[sensor] = _add(base.get("bv", 0.0), record["v"])
    elif "vb" in record or "vs" in record:
        values[sensor] = read_exactly(record.get("vb", record.get("vs")))
    if "s" in record:
        values[f"{sensor}.sum"] = _add(base.get("bs", 0.0), record["s"])
    return device, values


def _report(device: str, time: float, values: dict[str, Value | None], message: Message) -> Report:
    if not device:
        full, short = default_names(message.topic)
    else:
        full, short = device if device.startswith("urn:") else f"{message.topic}/{device}", device
    if time < _RELATIVE_BELOW:
        return Report(full, short, values, age_s=min(max(-time, 0.0), _RELATIVE_BELOW))
    return Report(full, short, values, trusted_time(time, message.received))


@lru_cache(maxsize=4096)
def _split_name(base_name: str, name: str) -> tuple[str, str]:
    """The device and the sensor. A base name that is not the whole name is the device's."""
    if len(base_name) + len(name) > limits.NAME_LENGTH:
        raise SkipError(Reason.TOO_LONG)
    if not (base_name and name):
        whole = base_name + name
        base_name = device[0] if (device := _DEVICE.match(whole)) else ""
        name = whole[len(base_name) :]
    return base_name.strip(_SEPARATORS), name.lstrip(_SEPARATORS)


def _add(base: object, own: object) -> float | None:
    if type(base) is not float:
        base = read_exactly(base)
    if type(own) is not float:
        own = read_exactly(own)
    total = base + own if type(base) is float and type(own) is float else math.nan
    return total if math.isfinite(total) else None

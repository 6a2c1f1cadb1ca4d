"""SenML packs in JSON (RFC 8428)."""

import re
from typing import Any

from streamlearn.decode import limits
from streamlearn.decode.payloads import Document
from streamlearn.decode.reports import Event, Report
from streamlearn.decode.scalars import read_exactly
from streamlearn.decode.skips import Reason, SkipError, Skips
from streamlearn.decode.times import trusted_time
from streamlearn.decode.topics import default_names
from streamlearn.readings import Message, Value

_VERSION = 10
_RELATIVE_BELOW = 2**28  # Section 4.5.3: a smaller time counts from now.
_BASE_LABELS = ("bn", "bt", "bv", "bs")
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
    if not all(map(_is_understood, records)):
        raise SkipError(Reason.UNREADABLE)
    base: dict[str, Any] = {}
    reports: list[Event] = []
    for record in records:
        base.update((label, record[label]) for label in _BASE_LABELS if label in record)
        try:
            reports.append(_resolve(base | record, message))
        except SkipError as skip:
            skips.add(skip.reason)
    return reports


def _is_understood(record: Document) -> bool:
    """Section 4.4: a later version, or an unknown label that ends in _, voids the pack."""
    version = record.get("bver", _VERSION)
    known = isinstance(version, int) and version <= _VERSION
    return known and not any(label.endswith("_") for label in record)


def _resolve(record: Document, message: Message) -> Report:
    device, sensor = _split_name(record.get("bn", ""), record.get("n", ""))
    values: dict[str, Value | None] = {}
    if "v" in record:
        values[sensor] = read_exactly(_add(record, "bv", "v"))
    elif "vb" in record or "vs" in record:
        values[sensor] = read_exactly(record.get("vb", record.get("vs")))
    if "s" in record:
        values[f"{sensor}.sum"] = read_exactly(_add(record, "bs", "s"))

    if not device:
        full, short = default_names(message.topic)
    else:
        full, short = device if device.startswith("urn:") else f"{message.topic}/{device}", device
    time = _add(record, "bt", "t") or 0.0
    if time < _RELATIVE_BELOW:
        return Report(full, short, values, age_s=min(max(-time, 0.0), _RELATIVE_BELOW))
    return Report(full, short, values, trusted_time(time, message.received))


def _split_name(base_name: object, name: object) -> tuple[str, str]:
    """The device and the sensor. A base name that is not the whole name is the device's."""
    if not (isinstance(base_name, str) and isinstance(name, str)):
        raise SkipError(Reason.UNREADABLE)
    if len(base_name) + len(name) > limits.NAME_LENGTH:
        raise SkipError(Reason.TOO_LONG)
    if not (base_name and name):
        whole = base_name + name
        base_name = device[0] if (device := _DEVICE.match(whole)) else ""
        name = whole[len(base_name) :]
    return base_name.strip(_SEPARATORS), name.lstrip(_SEPARATORS) or "value"


def _add(record: Document, base_label: str, label: str) -> float | None:
    base, own = read_exactly(record.get(base_label, 0)), read_exactly(record.get(label, 0))
    return base + own if isinstance(base, float) and isinstance(own, float) else None

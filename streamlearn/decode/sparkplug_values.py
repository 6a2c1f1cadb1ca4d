"""The value of one Sparkplug B metric. Types are numbered as in section 6.4.16 of version 3.0."""

import struct
from typing import Any

from streamlearn.decode import limits
from streamlearn.decode.scalars import read_exactly
from streamlearn.decode.skips import Reason, SkipError
from streamlearn.readings import Value

BOOLEAN = 11
_UNKNOWN = 0
_SIGNED_BITS = {1: 8, 2: 16, 3: 32, 4: 64}
_NO_MEASUREMENT = {13, 15, 16, 17, 18, 33, 34}  # Dates, UUIDs, data sets, files, arrays of text
_ARRAY_FORMATS = dict(zip(range(22, 32), "bhiqBHIQfd", strict=True))
_BOOLEAN_ARRAY = 32
_GOOD_QUALITY = range(192, 256)


def metric_values(
    metric: Any, field: str | None, name: str, datatype: int
) -> dict[str, Value | None]:
    """By sensor, of which an array has several. Raises SkipError if there is no measurement."""
    if datatype in _NO_MEASUREMENT:
        raise SkipError(Reason.HOUSEKEEPING)
    usable = not metric.is_null and _has_good_quality(metric)
    if field == "bytes_value":
        items = _read_array(metric.bytes_value, datatype)
        return {f"{name}.{at}": read_exactly(x) if usable else None for at, x in enumerate(items)}
    if not usable:
        return {name: None}
    if field is None:
        return {}
    sent = getattr(metric, field)
    if field == "string_value":
        sent = sent.decode(errors="replace")
    elif field in ("int_value", "long_value"):
        sent = _read_integer(sent, datatype, 32 if field == "int_value" else 64)
    return {name: read_exactly(sent)}


def _has_good_quality(metric: Any) -> bool:
    if not metric.HasField("properties"):
        return True
    return all(
        (value.int_value or value.long_value) in _GOOD_QUALITY
        for key, value in zip(metric.properties.keys, metric.properties.values, strict=False)
        if key.lower() == b"quality" and value.WhichOneof("value")
    )


def _read_integer(sent: int, datatype: int, field_bits: int) -> int:
    """Signed integers travel in unsigned fields, sign-extended by some nodes and not by others."""
    if datatype == _UNKNOWN and sent >> field_bits - 1:
        raise SkipError(Reason.NO_BIRTH)
    if datatype not in _SIGNED_BITS:
        return sent
    half = 1 << min(_SIGNED_BITS[datatype], field_bits) - 1
    return (sent + half) % (2 * half) - half


def _read_array(data: bytes, datatype: int) -> list[Any]:
    if datatype == _BOOLEAN_ARRAY:
        count, bits = int.from_bytes(data[:4], "little"), data[4:]
        whole = len(data) >= 4 and count <= 8 * len(bits)
    elif datatype in _ARRAY_FORMATS:
        count, spare = divmod(len(data), struct.calcsize("<" + _ARRAY_FORMATS[datatype]))
        whole = not spare
    else:
        raise SkipError(Reason.BINARY)
    if not whole:
        raise SkipError(Reason.UNREADABLE)
    if count > limits.CHANNELS:
        raise SkipError(Reason.WAVEFORM)
    if datatype == _BOOLEAN_ARRAY:
        return [bool(bits[at // 8] & 0x80 >> at % 8) for at in range(count)]
    return list(struct.unpack(f"<{count}{_ARRAY_FORMATS[datatype]}", data))

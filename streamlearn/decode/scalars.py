"""One value as a device sent it, to the value of a reading."""

import math
import re

from streamlearn.decode import limits
from streamlearn.decode.skips import Reason, SkipError
from streamlearn.readings import Value
from streamlearn.values import parse_value

# U+FFFD is what is left of a degree sign sent in Latin-1. A unit that touches its number must be a
# well-known one, or labels such as 3D and 2B would become numbers.
_QUANTITY = re.compile(
    r"([-+]?\d+(?:[.,]\d+)?)"
    r"(?: ?[°\ufffd][CF]?| (?:[^\W\d_]|[%\ufffd])\S{0,7}"
    r"| ?%|[km]?V|k?Wh?|mA|[hk]?Pa|m?bar|pp[mb]|[cm]m|kg|lx|rpm|Hz|dBm?)?"
)
# Never the same twice, so no category: dates, times of day, and numbers with commas between.
_NO_CATEGORY = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?:\d\d:\d\d.*|[-\d.]+(?:[,;] ?[-\d.]+)+")


def read_scalar(sent: object) -> Value | None:
    """None if it says that there is no value. Raises SkipError if it is no measurement."""
    if not isinstance(sent, str):
        return read_exactly(sent)
    value = read_exactly(sent)
    if not isinstance(value, str):
        return value
    if quantity := _QUANTITY.fullmatch(value):
        return float(quantity[1].replace(",", "."))
    if _NO_CATEGORY.fullmatch(value):
        raise SkipError(Reason.HOUSEKEEPING)
    return value


def read_exactly(sent: object) -> Value | None:
    """As a table's cell is read: every word stays the word that it is."""
    if isinstance(sent, float):
        return sent if math.isfinite(sent) else None
    if isinstance(sent, bool):
        return sent
    if isinstance(sent, int):
        return float(sent) if sent.bit_length() < 1024 else None
    if not isinstance(sent, str):
        return None
    if len(sent) > limits.WORD_LENGTH:
        raise SkipError(Reason.TOO_LONG)
    return parse_value(sent)

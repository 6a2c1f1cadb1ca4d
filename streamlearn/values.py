"""Users' text, read and shown. Messages and files share this, so a replay reads as its file."""

import math

from streamlearn.readings import Value

_SWITCHES = {"true": True, "on": True, "false": False, "off": False}
_NOTHING = {"", "nan", "null", "n/a", "unavailable", "unknown"}


def parse_value(text: str) -> Value | None:
    """The number, boolean or word that `text` spells, or None if it says there is no value."""
    text = text.strip()
    lowered = text.lower()
    if lowered in _NOTHING:
        return None
    if lowered in _SWITCHES:
        return _SWITCHES[lowered]
    if "_" in text:  # float() would read the label 1_2 as twelve
        return text
    try:
        number = float(text)
    except ValueError:
        return text
    return number if math.isfinite(number) else None


def printable(text: str) -> str:
    """On one line, with escapes for what is not for showing, so that names still differ."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)

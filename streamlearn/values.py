"""Text to values. Messages and files share it, so a replayed file reads as the file does."""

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

"""Column names, and what they say about their columns."""

import re
import unicodedata
from functools import lru_cache

import pandas as pd

UNNAMED = "\0"
"""Starts the stand-in for the name of the row labels, which headers leave empty."""

_TIME = re.compile(
    r"(?:(?:utc|gmt|unix|local|elapsed|event|sample|source|device)(?=time|date))?"
    r"(timestamp|datetime|time|lastchanged|lastupdated|epoch|unix|elapsed|seconds|millis"
    r"|createdat|zeitstempel|uhrzeit|zeit|heure|hora|tijd|date|datum|fecha)"
    r"(?:utc|gmt|local|unix|epoch)?(?P<unit>[nuμm]?s|sec|second|min|minute|h|hour|d|day)?s?"
)
_LOOKALIKES = {code + 0xFEE0: code for code in range(0x21, 0x7F) if chr(code) != "/"}
_LOOKALIKES |= {0: ord(" "), 0xA0: ord(" ")}
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")


def tidy(text: str) -> str:
    """Texts that look alike become equal: accents are composed, and padding and width are gone."""
    return unicodedata.normalize("NFC", text).translate(_LOOKALIKES).strip()


@lru_cache(4_096)
def plain(name: str) -> str:
    """Without case, spaces or punctuation: "Entity ID" and "entity_id" are the same."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())


def time_name(name: str) -> re.Match[str] | None:
    """Matches such names as "Timestamp" and "time [ms]". The group "unit" is the unit, if any."""
    if "/" in name and plain(name) != "datetime" and not _BRACKETED.search(name):
        return None
    return _TIME.fullmatch(plain(name)) or _TIME.fullmatch(plain(_BRACKETED.sub("", name)))


def split_name(name: str) -> tuple[str, str]:
    """The process and the sensor. The slash in a bracketed unit, "flow (L/min)", does not count."""
    slash = _BRACKETED.sub(lambda unit: " " * len(unit[0]), name).rfind("/")
    process, sensor = name[: max(slash, 0)].strip(), name[slash + 1 :].strip()
    return (process, sensor) if process and sensor else (process or sensor or name, "value")


def distinct_names(names: list[str]) -> list[str]:
    """Trimmed. A second "flow" becomes "flow (2)", and an empty name gets a stand-in."""
    distinct: dict[str, None] = {}
    for place, name in enumerate(map(tidy, names), 1):
        if (place == 1 and not name) or re.fullmatch(r"Unnamed: 0(\.\d+)?", name):
            name = UNNAMED
        name = name or f"column {place}"
        numbered, count = name, 1
        while numbered in distinct:
            count += 1
            numbered = f"{name} ({count})"
        distinct[numbered] = None
    return list(distinct)


def spread_sample(column: pd.Series) -> list[str]:
    """A few dozen of its cells, from top to bottom."""
    cells = column.dropna()
    return [str(cell).strip() for cell in cells.iloc[:: max(1, len(cells) // 30)]]


def listed(names: list[str]) -> str:
    """The first few, for a message."""
    named = [repr(name[:40]) for name in names if not name.startswith(UNNAMED)]
    return ", ".join(named[:8]) + (", ..." if len(named) > 8 else "")

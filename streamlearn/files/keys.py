"""Finds the key columns of a long table: those that say whose row it is."""

import re
from itertools import chain, combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from streamlearn.files.cells import read_cell
from streamlearn.files.columns import UNNAMED, plain, spread_sample

_NOUNS = (
    "site|plant|building|area|line|location|room|zone|station",
    "process|asset|equipment|machine|measurement|host|node|mac|device|meter|source|id",
    "entity|topic|tags?|sensor|signal|channel|point|datapoint|series|item|name",
    "field|metric|variable|parameter|quantity|property|attribute|key|type|sensortype",
)
"""From the widest to the narrowest, which is the order of the parts of a name."""
_RANKS = [re.compile(f"({nouns})(id|name|no)?") for nouns in _NOUNS]
SENSOR_RANK = 2
"""From this rank on, a key names a sensor and not only its process."""
_NEVER_A_SENSOR = re.compile(r".*id|(device|sensor|entity|host|tag)(name)?|topic|tags|mac")
_SELDOM_A_KEY = re.compile(r"stat(e|us)|mode|flags?|alarm|event|units?|uom")


def find_keys(rows: pd.DataFrame, times: NDArray[np.float64], has_value: bool) -> list[str]:
    """By their names, and else by telling apart the rows that share a time.

    `rows` has only the columns that could be keys. `has_value` says that another is named "value".
    """
    names = [name for name in rows.columns if "/" not in name and rows[name].notna().any()]
    nouns = [name for name in names if any(noun.fullmatch(plain(name)) for noun in _RANKS)]
    words = [name for name in names if is_text(rows[name])]
    if has_value:
        keys = [name for name in nouns if name in words or is_whole(rows[name])]
        if not keys and words == names:
            keys = [name for name in words if not _SELDOM_A_KEY.fullmatch(plain(name))]
    else:
        labels = [name for name in nouns if name in words or plain(name).endswith("id")]
        keys = [
            n for n in labels if _NEVER_A_SENSOR.fullmatch(plain(n)) or _is_no_state(rows[n], times)
        ]
    others = [name for name in dict.fromkeys([*nouns, *sorted(words)]) if name not in keys]
    timed = pd.concat([rows, pd.Series(times, rows.index, name=UNNAMED)], axis=1)
    keys += _telling_apart(timed, keys, others, has_value)
    return sorted(keys, key=lambda name: (rank(name), name))


def rank(key: str) -> int:
    return next((r for r, nouns in enumerate(_RANKS) if nouns.fullmatch(plain(key))), SENSOR_RANK)


def is_text(column: pd.Series) -> bool:
    """Whether most of its cells are words, as opposed to numbers with or without units."""
    if column.dtype.kind in "iufb":
        return False
    values = [read_cell(text, ".").value for text in spread_sample(column)]
    return sum(isinstance(value, str) for value in values) > len(values) / 2


def is_whole(column: pd.Series) -> bool:
    numbers = pd.to_numeric(column.dropna(), errors="coerce")
    return column.dtype.kind != "b" and bool((numbers % 1 == 0).all())


def _is_no_state(column: pd.Series, times: NDArray[np.float64]) -> bool:
    """A state lasts a while and then changes. Devices take turns, or the first fills the chunk."""
    changes = np.count_nonzero(np.diff(pd.factorize(column)[0][np.argsort(times, kind="stable")]))
    return bool(changes == 0 or changes > max(10, len(column) / 3))


def _telling_apart(
    rows: pd.DataFrame, keys: list[str], others: list[str], has_value: bool
) -> tuple[str, ...]:
    """One or two more keys, if many rows share their time and keys and with these none would."""
    if not others:
        return ()
    copies = 0 if has_value else rows.duplicated().sum()  # They say nothing about keys.

    def clashes(extra: tuple[str, ...]) -> int:
        return int(rows.duplicated([UNNAMED, *keys, *extra]).sum() - copies)

    left = clashes(())
    if left <= len(rows) // 10:
        return ()
    repeating = [name for name in others if rows[name].nunique() <= len(rows) / 2]
    choices = chain(combinations(repeating, 1), combinations(repeating[:6], 2))
    return next((extra for extra in choices if clashes(extra) <= left // 20), ())

"""Tells which sensor each cell of a table belongs to.

In a wide table each column is a sensor. In a long one, key columns say whose row it is, and the
row has one value (time, tag, value) or one for each of a device's sensors (time, device, a, b).
"""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from streamlearn.errors import InputError
from streamlearn.files.cells import read_cell
from streamlearn.files.columns import UNNAMED, listed, plain, split_name

_KEY_NOUNS = (
    "site|plant|building|area|line|location|room|zone|station|process|asset|equipment|machine",
    "measurement|host|node|mac|device|meter|source|entity|topic|tags",
    "sensor|tag|signal|channel|point|datapoint|series|item|name|",
    "field|metric|variable|parameter|quantity|property|attribute|key|type|sensortype",
)
"""From the widest to the narrowest, which is the order of the parts of a name."""
_KEYS = [re.compile(f"({nouns})(id|name|no)?") for nouns in _KEY_NOUNS]
_SURE_KEY = re.compile(r"(.+id|(device|sensor|entity|host|tag)(name)?|topic|tags|mac)")
_VALUES = ("value", "val", "reading", "wert", "messwert", "valeur", "valor", "measurement", "state")
_QUALITY = ("quality", "qualitycode", "opcquality")
_ASIDES = re.compile(r"id|index|row|no|entryid|(remark|comment|note|unit)s?|uom|description")


class Label(NamedTuple):
    """A sensor as its table names it."""

    owner: str
    """The device whose row it is, in a table with one column for each of its sensors."""
    name: str
    is_heading: bool
    """Whether `name` heads a column. If so, another file may use it for another sensor."""


@dataclass(frozen=True)
class Shape:
    keys: list[str]
    values: list[str]
    """In the order of their sensors' names."""
    main: str | None = None
    """The column for the values of the sensor that the keys name, if they name one."""
    quality: str | None = None

    def labels(self, chunk: pd.DataFrame) -> tuple[NDArray[np.intp], list[list[Label]]]:
        """Each row's group, and for each group the label of each column of values."""
        if not self.keys:
            return np.zeros(len(chunk), np.intp), [[Label("", v, True) for v in self.values]]
        groups = (
            chunk.groupby(self.keys, dropna=False, sort=False, observed=True).ngroup().to_numpy()
        )
        firsts = chunk[self.keys].iloc[np.unique(groups, return_index=True)[1]]
        owners = ["/".join(filter(None, map(_key, row))) for row in firsts.itertuples(index=False)]
        return groups, [[self._label(owner, name) for name in self.values] for owner in owners]

    def bad_rows(self, chunk: pd.DataFrame) -> NDArray[np.bool_]:
        """Those whose quality, in OPC's words, says that the value is no measurement."""
        if self.quality is None:
            return np.zeros(len(chunk), bool)
        quality = chunk[self.quality].astype("string").str.strip().str.lower()
        return quality.str.startswith("bad").to_numpy(bool, na_value=False)

    def _label(self, owner: str, column: str) -> Label:
        if self.main is None:
            return Label(owner, column, False)
        if column == self.main:
            names_sensor = _rank(self.keys[-1]) > 0 or len(self.keys) > 1
            return Label("", owner if names_sensor or not owner else f"{owner}/value", False)
        return Label("", f"{owner}/{column}" if owner else "", False)


def find_shape(first: pd.DataFrame, times: NDArray[np.float64], spare: Collection[str]) -> Shape:
    """From the first chunk and its rows' times. The columns in `spare` hold times."""
    names = [name for name in first.columns if name not in spare and not name.startswith(UNNAMED)]
    rows = first[np.isfinite(times)]
    texts = [name for name in names if _is_text(rows[name])]
    main = next((n for value in _VALUES for n in names if plain(n) == value), None)
    keys = _keys(rows, times[np.isfinite(times)], names, texts, main)
    keys.sort(key=lambda name: (_rank(name), name))
    quality = next((n for n in texts if plain(n) in _QUALITY and keys), None)
    values = [n for n in names if n not in (*keys, quality) and not _ASIDES.fullmatch(plain(n))]
    if (
        not keys
        or main in keys
        or (main and plain(main) == "state" and not _is_state_log(keys, values))
    ):
        main = None
    if main:
        values = [n for n in values if n == main or (n not in texts and plain(n) not in _QUALITY)]
    if not values:
        raise InputError(f"it has no column of values, only {listed(list(first.columns))}.")
    return Shape(keys, sorted(values, key=split_name), main, quality)


def _is_state_log(keys: list[str], values: list[str]) -> bool:
    """A column named "state" is the value in Home Assistant, and elsewhere one sensor of several."""
    return len(values) == 1 or "entityid" in map(plain, keys)


def _keys(
    rows: pd.DataFrame,
    times: NDArray[np.float64],
    names: list[str],
    texts: list[str],
    main: str | None,
) -> list[str]:
    def clashes(keys: list[str]) -> int:
        """How many rows share their time and keys with an earlier one."""
        return int(
            pd.DataFrame({UNNAMED: times, **{k: rows[k].to_numpy() for k in keys}})
            .duplicated()
            .sum()
        )

    names = [name for name in names if "/" not in name and name != main]
    nouns = [name for name in names if _is_noun(name)]
    # Numbers are keys only under such a name as "sensor_id", or where times repeat without them.
    named = [n for n in nouns if n in texts or (n.lower().endswith("id") and plain(n) != "id")]
    has_value = main is not None and plain(main) != "state"
    keys = [
        name
        for name in named
        if has_value or _SURE_KEY.fullmatch(plain(name)) or rows[name].nunique() == 1
    ]
    words = [
        n
        for n in texts
        if n in names and not _ASIDES.fullmatch(plain(n)) and plain(n) not in _QUALITY
    ]
    if (
        has_value
        and not keys
        and len(words) == 1
        and all(n in words or _ASIDES.fullmatch(plain(n)) or plain(n) in _QUALITY for n in names)
    ):
        return words
    if not (nouns or words) or (left := clashes(keys)) <= len(rows) // 10:
        return keys
    distinct_rows = len(rows) - int(
        rows[[*names, *filter(None, [main])]].assign(**{UNNAMED: times}).duplicated().sum()
    )
    left -= len(rows) - distinct_rows  # A row that is there twice says nothing about keys.
    spare = [
        n
        for n in dict.fromkeys([*nouns, *sorted(words)])
        if n not in keys and rows[n].nunique() <= len(rows) / 2
    ]
    for extra in chain(combinations(spare, 1), combinations(spare[:6], 2)):
        if (
            left > len(rows) // 10
            and clashes([*keys, *extra]) - (len(rows) - distinct_rows) <= left // 20
        ):
            return [*keys, *extra]
    return keys


def _is_noun(name: str) -> bool:
    return bool(plain(name)) and any(key.fullmatch(plain(name)) for key in _KEYS)


def _rank(name: str) -> int:
    return next((rank for rank, key in enumerate(_KEYS) if key.fullmatch(plain(name))), 2)


def _is_text(column: pd.Series) -> bool:
    """Whether most of its cells are words, as opposed to numbers with or without units."""
    if column.dtype.kind in "iufb":
        return False
    cells = column.dropna()
    sample = [read_cell(str(cell), ".").value for cell in cells.iloc[:: max(1, len(cells) // 50)]]
    return sum(isinstance(value, str) for value in sample) > len(sample) / 2


def _key(cell: object) -> str:
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    text = f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    return unicodedata.normalize("NFC", text).strip()

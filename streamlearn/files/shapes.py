"""Tells which sensor each cell of a table belongs to.

In a wide table each column is a sensor. In a long one, key columns say whose row it is, and the
row has one value (time, tag, value) or one for each of a device's sensors (time, device, a, b).
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from streamlearn.errors import InputError
from streamlearn.files.columns import UNNAMED, listed, plain, split_name, tidy
from streamlearn.files.keys import SENSOR_RANK, find_keys, is_text, is_whole, rank

_VALUES = ("value", "val", "reading", "wert", "messwert", "valeur", "valor")
_QUALITY = ("quality", "qualitycode", "opcquality")
_ROW_NUMBERS = ("id", "index", "row", "no", "entryid")
_NOTES = re.compile(r"(remark|comment|note)s?|description")
_UNITS = ("unit", "units", "uom", "unitofmeasurement")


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
            chunk.groupby(self.keys, dropna=False, sort=False, observed=True)
            .ngroup()
            .to_numpy(np.intp)
        )
        firsts = chunk[self.keys].iloc[np.unique(groups, return_index=True)[1]]
        owners = ["/".join(filter(None, map(_key, row))) for row in firsts.itertuples(index=False)]
        return np.asarray(groups, np.intp), [
            [self._label(owner, name) for name in self.values] for owner in owners
        ]

    def without_empty_rows(self, chunk: pd.DataFrame) -> pd.DataFrame:
        return chunk.dropna(how="all", subset=[*self.values, *filter(None, [self.quality])])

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
            names_sensor = len(self.keys) == 1 or rank(self.keys[-1]) >= SENSOR_RANK
            return Label("", owner if names_sensor or not owner else f"{owner}/value", False)
        return Label("", f"{owner}/{column}" if owner else "", False)


def find_shape(first: pd.DataFrame, times: NDArray[np.float64], spare: Collection[str]) -> Shape:
    """From the first chunk and its rows' times. The columns in `spare` hold times."""
    names = [
        name
        for name in first.columns
        if not (name in spare or name.startswith(UNNAMED) or _is_aside(first, name))
    ]
    timed = np.isfinite(times)
    rows = first if timed.all() else first[timed]
    main, quality = _first_named(names, _VALUES), _first_named(names, _QUALITY)
    if "entityid" in map(plain, names):  # Elsewhere than in Home Assistant, a state is a sensor.
        main = main or _first_named(names, ("state",))
    keys = find_keys(rows[[n for n in names if n not in (main, quality)]], times[timed], bool(main))
    values = [n for n in names if n not in keys and not (plain(n) in _UNITS and is_text(rows[n]))]
    if not keys:
        main = quality = None
    elif main:
        values = [n for n in values if n == main or not ("quality" in plain(n) or is_text(rows[n]))]
    elif len(lone := [n for n in values if n != quality]) == 1 and rank(keys[-1]) >= SENSOR_RANK:
        main, values = lone[0], lone
    else:
        quality = None
    if not values:
        raise InputError(f"it has no column of values, only {listed(list(first.columns))}.")
    return Shape(keys, sorted(values, key=split_name), main, quality)


def _is_aside(first: pd.DataFrame, name: str) -> bool:
    """The values decide as well as the name, since "NO" can be nitric oxide."""
    if plain(name) in _ROW_NUMBERS:
        cells = first[name].dropna()
        return cells.is_unique and (is_text(cells) or is_whole(cells))
    if _NOTES.fullmatch(plain(name)):
        return is_text(first[name]) or bool(first[name].isna().all())
    return False


def _first_named(names: list[str], wanted: tuple[str, ...]) -> str | None:
    return next((n for want in wanted for n in names if plain(n) == want and "/" not in n), None)


def _key(cell: object) -> str:
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    return tidy(f"{cell:.15g}" if isinstance(cell, float) else str(cell))

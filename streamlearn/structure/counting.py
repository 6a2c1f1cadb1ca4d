"""Counts of discrete samples, and the conditional mutual information in them.

A table of counts is held as its occupied cells alone, so memory follows the rows and not the
product of the variables' levels. A row is left out of a table if any of its variables is missing.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from streamlearn.compiled import kernel

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Codes = NDArray[np.int32]
Bitsets = NDArray[np.uint64]

# Up to these sizes of a variable and of a table, intersecting bitsets beats a scan of the rows.
_BITSET_LEVELS = 12
_BITSET_CELLS = 400
# From this expected count on, a cell's share of the statistic is as chi-squared theory says.
_LARGE_CELL = 8.0


class Information(NamedTuple):
    """Conditional mutual information, as it is in the rows that have every variable."""

    nats: float
    degrees: float
    """Effective degrees of freedom: the mean of 2 * rows * nats if the pair were independent.
    It is the textbook number in a well-filled table, and stays right in a sparse one."""
    rows: int
    cells: int
    """How many combinations of values occur."""


class Samples:
    """Rows of discrete variables. `codes` is (variables, rows), from 0 up, with -1 for missing."""

    def __init__(self, codes: NDArray[np.integer[Any]]) -> None:
        self.codes: Codes = np.ascontiguousarray(codes, dtype=np.int32)
        self.variables: int = self.codes.shape[0]
        self.rows: int = self.codes.shape[1]
        self._levels: Integers = self.codes.max(axis=1, initial=0).astype(np.int64) + 1
        self.levels: list[int] = self._levels.tolist()
        self._bitsets = _bitsets(self.codes, min(max(self.levels, default=1), _BITSET_LEVELS))
        self._many_valued = {x for x, count in enumerate(self.levels) if count > _BITSET_LEVELS}
        self._log_factorials: Floats = gammaln(np.arange(self.rows + 1) + 1.0)
        self._known: dict[tuple[int, ...], Information] = {}

    def information(self, x: int, y: int, given: Iterable[int] = ()) -> Information:
        """I(x; y | given), equation 2 of Cheng, Bell and Liu."""
        x, y = (x, y) if x < y else (y, x)
        variables = (*sorted(given), x, y)
        if variables not in self._known:
            keys, counts = self.tally(variables)
            self._known[variables] = Information(
                *_information(keys, counts, self.levels[x], self.levels[y], self._log_factorials)
            )
        return self._known[variables]

    def pairwise(self) -> Floats:
        """The fields of `information(x, y)` for every pair, as (fields, variables, variables)."""
        fields = _pairwise(self._bitsets, self._levels, self._log_factorials)
        for x in self._many_valued:
            for y in range(self.variables):
                if x != y:
                    fields[:, x, y] = fields[:, y, x] = self.information(x, y)
        return fields

    def tally(self, variables: Sequence[int]) -> tuple[Integers, Integers]:
        """The key and count of each combination of values that occurs, in order of key.

        A key's last two digits, in the bases of their levels, are the last two variables' codes.
        """
        size = math.prod([self.levels[variable] for variable in variables])
        if size <= _BITSET_CELLS and self._many_valued.isdisjoint(variables):
            return _tally_bitsets(self._bitsets, self._levels, np.array(variables), size)
        if size <= 8 * self.rows:
            return _tally_densely(self.codes, self._levels, np.array(variables), size)
        codes = self.codes[list(variables)]
        codes = codes[:, codes.min(axis=0) >= 0]
        keys, size = np.zeros(codes.shape[1], np.int64), 1
        for variable, column in zip(variables, codes, strict=True):
            if size * self.levels[variable] >= 2**62 // max(self.levels):
                keys, size = np.unique(keys, return_inverse=True)[1], self.rows
            keys = keys * self.levels[variable] + column
            size *= self.levels[variable]
        return np.unique(keys, return_counts=True)


@kernel
def _tally_densely(
    codes: Codes, levels: Integers, variables: Integers, size: int
) -> tuple[Integers, Integers]:
    rows = codes.shape[1]
    keys = np.zeros(rows, np.int32)
    for variable in variables:
        column, base = codes[variable], np.int32(levels[variable])
        for row in range(rows):
            # A key that has met a missing value stays at -1.
            missing = (keys[row] | column[row]) < 0
            keys[row] = np.int32(-1) if missing else np.int32(keys[row] * base + column[row])
    table = np.zeros(size + 1, np.int64)
    for row in range(rows):
        table[np.uint32(keys[row] + 1)] += 1
    occupied = np.flatnonzero(table[1:])
    return occupied, table[1:][occupied]


@kernel
def _information(
    keys: Integers, counts: Integers, x_levels: int, y_levels: int, log_factorials: Floats
) -> tuple[float, float, int, int]:
    x_totals, y_totals = np.zeros(x_levels, np.int64), np.zeros(y_levels, np.int64)
    total, degrees, rows, start = 0.0, 0.0, 0, 0
    while start < len(keys):
        # One stratum: the cells that share their values of the given variables.
        first_key = keys[start] - keys[start] % (x_levels * y_levels)
        end, size = start, 0
        while end < len(keys) and keys[end] < first_key + x_levels * y_levels:
            x, y = divmod(keys[end] - first_key, y_levels)
            x_totals[x] += counts[end]
            y_totals[y] += counts[end]
            size += counts[end]
            end += 1
        for cell in range(start, end):
            x, y = divmod(keys[cell] - first_key, y_levels)
            total += counts[cell] * math.log(counts[cell] * size / (x_totals[x] * y_totals[y]))
        for x_total in x_totals:
            if 0 < x_total < size:
                for y_total in y_totals:
                    if 0 < y_total < size:
                        degrees += _cell_degrees(int(x_total), int(y_total), size, log_factorials)
        x_totals[:] = 0
        y_totals[:] = 0
        rows, start = rows + size, end
    return max(total, 0.0) / max(rows, 1), degrees, rows, len(keys)


@kernel
def _cell_degrees(x_total: int, y_total: int, size: int, log_factorials: Floats) -> float:
    """The mean of 2 n log(n / expected) when a cell's count n is hypergeometric."""
    expected = x_total * y_total / size
    if expected >= _LARGE_CELL:
        return (size - x_total) * (size - y_total) / (size * (size - 1.0))
    rest = size - x_total - y_total
    least = max(1, -rest)
    chance = math.exp(
        log_factorials[x_total]
        + log_factorials[size - x_total]
        + log_factorials[y_total]
        + log_factorials[size - y_total]
        - log_factorials[size]
        - log_factorials[least]
        - log_factorials[x_total - least]
        - log_factorials[y_total - least]
        - log_factorials[rest + least]
    )
    mean, log_expected = 0.0, math.log(expected)
    for count in range(least, min(x_total, y_total) + 1):
        log_count = log_factorials[count] - log_factorials[count - 1]
        mean += chance * count * (log_count - log_expected)
        chance *= (x_total - count) * (y_total - count) / ((count + 1.0) * (rest + count + 1))
        if chance < 1e-6 and count > expected:
            break
    return 2 * mean


@kernel
def _pairwise(bitsets: Bitsets, levels: Integers, log_factorials: Floats) -> Floats:
    fields = np.zeros((4, len(levels), len(levels)))
    few_valued = np.flatnonzero(levels <= _BITSET_LEVELS)
    for position, x in enumerate(few_valued):
        for y in few_valued[position + 1 :]:
            keys, counts = _tally_bitsets(bitsets, levels, np.array([x, y]), levels[x] * levels[y])
            nats, degrees, rows, cells = _information(
                keys, counts, levels[x], levels[y], log_factorials
            )
            for field, value in enumerate((nats, degrees, float(rows), float(cells))):
                fields[field, x, y] = fields[field, y, x] = value
    return fields


@kernel
def _bitsets(codes: Codes, levels: int) -> Bitsets:
    """The rows in which each variable has each code, as (variables, levels, words)."""
    variables, rows = codes.shape
    bitsets = np.zeros((variables, levels, (rows + 63) // 64), np.uint64)
    for x in range(variables):
        for row in range(rows):
            if 0 <= codes[x, row] < levels:
                bitsets[x, codes[x, row], row >> 6] |= np.uint64(1) << np.uint64(row & 63)
    return bitsets


@kernel
def _tally_bitsets(
    bitsets: Bitsets, levels: Integers, variables: Integers, size: int
) -> tuple[Integers, Integers]:
    """Walk the tree of combinations depth first, leaving a branch once it has no rows."""
    keys, counts = np.empty(size, np.int64), np.empty(size, np.int64)
    rows = np.empty((len(variables) + 1, bitsets.shape[2]), np.uint64)
    rows[0] = ~np.uint64(0)
    codes = np.zeros(len(variables), np.int64)
    depth, key, cells = 0, 0, 0
    while depth >= 0:
        x, code = variables[depth], codes[depth]
        if code == levels[x]:
            codes[depth] = 0
            depth -= 1
            key //= levels[variables[depth]]
            continue
        codes[depth] += 1
        current, having, narrowed, count = rows[depth], bitsets[x, code], rows[depth + 1], 0
        for word in range(len(current)):
            narrowed[word] = current[word] & having[word]
            count += _count_bits(narrowed[word])
        if count and depth + 1 < len(variables):
            depth, key = depth + 1, key * levels[x] + code
        elif count:
            keys[cells], counts[cells] = key * levels[x] + code, count
            cells += 1
    return keys[:cells], counts[:cells]


@kernel
def _count_bits(bits: np.uint64) -> int:
    # LLVM knows this idiom, and emits the processor's population count for it.
    bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    bits = (bits & pairs) + ((bits >> np.uint64(2)) & pairs)
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64((bits * np.uint64(0x0101010101010101)) >> np.uint64(56)))

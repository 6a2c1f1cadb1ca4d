"""Lengths of time as people write them: 500ms, 60s, 10m, 2h, 14d."""

import math
import re
from datetime import timedelta
from typing import Self

_UNITS_S = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3_600, "d": 86_400, "w": 604_800}
_AMOUNT = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*([a-z]*)\s*")


def _split(written: object) -> tuple[float, str]:
    text = f"{written.total_seconds():f}s" if isinstance(written, timedelta) else str(written)
    match = _AMOUNT.fullmatch(text)
    if not match or not float(match[1]) or match[2] not in {*_UNITS_S, "", "steps"}:
        raise ValueError(f"{written!r} is no length of time above zero; write 500ms, 60s or 14d")
    return float(match[1]), match[2]


class Seconds(float):
    """A length of time. A bare number is seconds."""

    @classmethod
    def parse(cls, written: object) -> Self:
        amount, unit = _split(written)
        if unit == "steps":
            raise ValueError(f"{written!r} must be a time, such as 60s, not a number of steps")
        return cls(amount * _UNITS_S[unit or "s"])


class Span:
    """A stretch of the time grid, given as a time or in steps. A bare number is steps."""

    def __init__(self, written: object) -> None:
        self._amount, self._unit = _split(written)

    def steps(self, step_s: float) -> int:
        unit_s = _UNITS_S.get(self._unit, step_s)
        return max(1, math.ceil(round(self._amount * unit_s / step_s, 6)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Span) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __repr__(self) -> str:
        return f"{self._amount:.10g}{self._unit}"


def spoken(seconds: float) -> str:
    """A length of time for a sentence: "3 min", "1.5 h"."""
    for unit, size in ("d", 86_400), ("h", 3_600), ("min", 60):
        if seconds >= 2 * size or seconds == size:
            return f"{float(f'{seconds / size:.3g}'):g} {unit}"
    return f"{seconds:.3g} s"

"""Figures beside their targets, as a Markdown table."""

from collections.abc import Iterable
from typing import NamedTuple


class Row(NamedTuple):
    measure: str
    target: str
    figure: str
    met: bool | None = None
    """None where there is no target."""


def print_table(rows: Iterable[Row]) -> bool:
    """Prints each row as it comes, and returns whether every target was met."""
    print("| Measure | Target | Figure | Result |\n|---|---|---|---|", flush=True)
    all_met = True
    for row in rows:
        result = "" if row.met is None else "met" if row.met else "**missed**"
        print(f"| {row.measure} | {row.target} | {row.figure} | {result} |", flush=True)
        all_met &= row.met is None or row.met
    return all_met

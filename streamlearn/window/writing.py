"""The loop that writes entries into pages, one at a time, so that batch sizes cannot matter."""

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.window.entries import (
    ARRIVAL,
    EMPTY,
    NUMBER,
    UNAVAILABLE,
    Entries,
    Floats,
    Ints,
    Records,
)
from streamlearn.window.fingerprints import Table, fingerprint, holds, insert
from streamlearn.window.grid import TICK_BITS, TICKS
from streamlearn.window.pages import BLOCK, BLOCK_BITS, CROWD, LAST, MOST_IN_CROWD, Pages, row_of

# Why the loop stopped.
DONE, NEEDS_BLOCK, NEEDS_PAGES, NEEDS_FINGERPRINTS = range(4)

LEDGER = np.dtype(
    [
        ("readings", "i8"),
        ("duplicates", "i8"),
        ("too_old", "i8"),
        ("writes", "i8"),
        ("now", "f8"),  # The stream's time at the latest new reading.
        ("until", "f8"),  # The furthest that it has been.
        ("last", "f8"),  # The latest new reading's own time.
        ("rises", "i8"),  # How often that has risen since it last fell.
        ("first_block", "i8"),  # Earlier ones are forgotten.
        ("free_pages", "i8"),
        ("free_fingerprints", "i8"),
        ("fingerprints_after", "i8"),  # Every reading in a crowd after this step has one.
    ]
)
TALLY = np.dtype([("readings", "i8"), ("latest", "f8"), ("latest_step", "i8")])


@kernel
def write(
    start: int,
    entries: Entries,
    ticks: Ints,
    now: Floats,
    pages: Pages,
    free: NDArray[np.int32],
    recent: Table,
    older: Table,
    tallies: Records,
    ledgers: Records,
) -> tuple[int, int]:
    """Write entries from `start` on. Returns where it stopped, and why."""
    ledger = ledgers[0]
    table, values, stamps, occupied = pages.table, pages.values, pages.stamps, pages.occupied
    block, row = 0, -1
    for i in range(start, len(ticks)):
        sensor, kind, step = entries.sensor[i], entries.kind[i], ticks[i] >> TICK_BITS
        if row < 0 or step >> BLOCK_BITS != block:
            block = step >> BLOCK_BITS
            row = row_of(pages.blocks, pages.rows, block)
        if row < 0:
            if block >= ledger["first_block"]:
                return i, NEEDS_BLOCK
            ledger["too_old"] += kind != UNAVAILABLE
            continue
        if not ledger["free_pages"]:
            return i, NEEDS_PAGES
        if not table[row, sensor, LAST]:
            ledger["free_pages"] -= 1
            table[row, sensor, LAST] = free[ledger["free_pages"]]

        page, place, tally = table[row, sensor, LAST], step & (BLOCK - 1), tallies[sensor]
        value = 0.0 if kind == UNAVAILABLE else entries.value[i]
        newest = not tally["readings"] or entries.time[i] > tally["latest"]
        if stamps[page, place] >> TICK_BITS != EMPTY:
            if ledger["free_fingerprints"] < 2:
                return i, NEEDS_FINGERPRINTS
            may_repeat = not newest and (entries.timed_by[i] != ARRIVAL or kind == UNAVAILABLE)
            if may_repeat and _seen(
                pages, row, sensor, ticks[i], kind, value, recent, older, ledger
            ):
                ledger["duplicates"] += kind != UNAVAILABLE
                continue
            if not table[row, sensor, CROWD]:
                ledger["free_pages"] -= 1
                table[row, sensor, CROWD] = free[ledger["free_pages"]]
            _join_crowd(pages, row, sensor, ticks[i], kind, value, recent)
            ledger["free_fingerprints"] -= 2
        tick = ticks[i] & (TICKS - 1)
        if tick >= stamps[page, place] & (TICKS - 1):
            values[page, place], stamps[page, place] = value, (kind << TICK_BITS) + tick

        ledger["writes"] += 1
        if kind != UNAVAILABLE:
            occupied[row, place] = True
            tally["readings"] += 1
            if newest:
                tally["latest"], tally["latest_step"] = entries.time[i], step
            ledger["readings"] += 1
            ledger["now"], ledger["until"] = now[i], max(now[i], ledger["until"])
            if tally["readings"] > 1 and entries.time[i] != ledger["last"]:
                ledger["rises"] = ledger["rises"] + 1 if entries.time[i] > ledger["last"] else 0
                ledger["last"] = entries.time[i]
    return len(ticks), DONE


@kernel
def _seen(
    pages: Pages,
    row: int,
    sensor: int,
    tick: int,
    kind: int,
    value: float,
    recent: Table,
    older: Table,
    ledger: np.void,
) -> bool:
    page, crowd = pages.table[row, sensor, LAST], pages.table[row, sensor, CROWD]
    place, within = (tick >> TICK_BITS) & (BLOCK - 1), tick & (TICKS - 1)
    stamp = pages.stamps[page, place]
    if stamp == (kind << TICK_BITS) + within and pages.values[page, place] == value:
        return True
    if not pages.stamps[crowd, place] or within > stamp & (TICKS - 1):
        return False
    key = fingerprint(sensor, tick, kind, value)
    too_long_ago = tick >> TICK_BITS <= ledger["fingerprints_after"]
    return bool(too_long_ago or holds(recent, key) or holds(older, key))


@kernel
def _join_crowd(
    pages: Pages, row: int, sensor: int, tick: int, kind: int, value: float, recent: Table
) -> None:
    values, stamps = pages.values, pages.stamps
    page, crowd = pages.table[row, sensor, LAST], pages.table[row, sensor, CROWD]
    place = (tick >> TICK_BITS) & (BLOCK - 1)
    if not stamps[crowd, place]:
        first_kind, first = stamps[page, place] >> TICK_BITS, values[page, place]
        first_tick = (tick & -TICKS) + (stamps[page, place] & (TICKS - 1))
        insert(recent, fingerprint(sensor, first_tick, first_kind, first))
        values[crowd, place], stamps[crowd, place] = (
            (first, 2) if first_kind == NUMBER else (0.0, 1)
        )
    insert(recent, fingerprint(sensor, tick, kind, value))
    if kind == NUMBER:
        # A running mean, which unlike a sum gives back a constant exactly.
        values[crowd, place] += (value - values[crowd, place]) / stamps[crowd, place]
        stamps[crowd, place] = min(stamps[crowd, place] + 1, MOST_IN_CROWD)

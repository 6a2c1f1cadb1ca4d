"""How steps are laid out in memory.

Steps come in blocks, and only blocks with a reading exist. Within a block each sensor that spoke
has a page, with a value and a stamp for each step: what its last entry there was, and when. Once
a step holds several entries the sensor gets a second page, with their mean and their count.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.window.entries import EMPTY, NUMBER, Floats, Ints
from streamlearn.window.grid import TICK_BITS

BLOCK_BITS = 7
BLOCK = 1 << BLOCK_BITS

LAST, CROWD = 0, 1
"""A sensor's two pages."""
MOST_IN_CROWD = np.iinfo(np.uint16).max


class Pages(NamedTuple):
    blocks: Ints
    """The numbers of the blocks that exist, in order."""
    rows: Ints
    """Each block's row in `table` and `occupied`."""
    table: NDArray[np.int32]
    """(row, sensor, LAST or CROWD) to page. Page 0 stays empty, and stands for no page."""
    occupied: NDArray[np.bool_]
    """(row, step in block): whether any sensor has a reading."""
    values: Floats
    """(page, step in block)."""
    stamps: NDArray[np.uint16]
    """On a LAST page, kind and tick. On a CROWD page, one more than the count of numbers."""


@kernel
def row_of(blocks: Ints, rows: Ints, block: int) -> int:
    """-1 if the block does not exist."""
    at = np.searchsorted(blocks, block)
    return int(rows[at]) if at < len(blocks) and blocks[at] == block else -1


@kernel
def entries_of(
    pages: Pages, sensor: int, first: int, end: int
) -> tuple[Ints, Ints, Floats, Floats]:
    """The tick, kind and value of a sensor's last entry in each step, and the step's mean."""
    start = np.searchsorted(pages.blocks, first >> BLOCK_BITS)
    stop = np.searchsorted(pages.blocks, (end - 1) >> BLOCK_BITS, side="right")
    most = (stop - start) * BLOCK
    ticks, kinds = np.empty(most, np.int64), np.empty(most, np.int64)
    lasts, means = np.empty(most), np.empty(most)
    found = 0
    for at in range(start, stop):
        page, crowd = pages.table[pages.rows[at], sensor]
        for place in range(BLOCK if page else 0):
            step, stamp = pages.blocks[at] * BLOCK + place, pages.stamps[page, place]
            if stamp >> TICK_BITS != EMPTY and first <= step < end:
                kinds[found] = stamp >> TICK_BITS
                ticks[found] = ((step - kinds[found]) << TICK_BITS) + stamp
                lasts[found] = pages.values[page, place]
                alone = lasts[found] if kinds[found] == NUMBER else np.nan
                means[found] = (
                    pages.values[crowd, place] if pages.stamps[crowd, place] > 1 else alone
                )
                found += 1
    return ticks[:found], kinds[:found], lasts[:found], means[:found]

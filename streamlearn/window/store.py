"""The stored steps: making room for new ones, and forgetting the oldest."""

import numpy as np
from numpy.typing import NDArray

from streamlearn.snapshots import Resumable
from streamlearn.window import writing
from streamlearn.window.entries import Entries, Floats, Ints, grown
from streamlearn.window.fingerprints import Fingerprints
from streamlearn.window.grid import TICK_BITS, Grid
from streamlearn.window.pages import BLOCK, BLOCK_BITS, LAST, Pages

SHORTEST_OUTAGE = 30
"""In steps."""
_SPARSEST = 4
"""Times the blocks that the history would need with no gaps."""
_IN_ORDER = 8
_BLOCKS_AHEAD = 16
"""Kept beyond the stream's time, in case it follows."""

CARRIED = np.dtype([("kind", "i8"), ("value", "f8"), ("step", "i8")])


class Store(Resumable):
    """Keeps at least `keep` steps of the stream's time, or every step if that is None."""

    _KEPT = (
        "pages",
        "tallies",
        "carried",
        "blocks_forgotten",
        "dropped_ahead",
        "_free",
        "_spare_rows",
        "_fingerprints",
        "_ledgers",
    )

    def __init__(self, grid: Grid, keep: int | None) -> None:
        self.grid, self.keep = grid, keep
        self.pages = Pages(
            blocks=np.zeros(0, np.int64),
            rows=np.zeros(0, np.int64),
            table=np.zeros((0, 0, 2), np.int32),
            occupied=np.zeros((0, BLOCK), np.bool_),
            values=np.zeros((1, BLOCK)),
            stamps=np.zeros((1, BLOCK), np.uint16),
        )
        self.tallies = np.zeros(0, writing.TALLY)
        self.carried = np.zeros(0, CARRIED)
        """Each sensor's last entry among those forgotten."""
        self.blocks_forgotten = 0
        self.dropped_ahead = 0
        self._free = np.zeros(0, np.int32)
        self._spare_rows: list[int] = []
        self._fingerprints = Fingerprints()
        self._ledgers = np.zeros(1, writing.LEDGER)
        self.ledger["now"] = self.ledger["until"] = self.ledger["last"] = -np.inf
        self.ledger["rises"] = _IN_ORDER
        self.ledger["first_block"] = np.iinfo(np.int64).min
        self._note_fingerprints(self._fingerprints.room())

    @property
    def ledger(self) -> np.void:
        ledger: np.void = self._ledgers[0]
        return ledger

    @property
    def until(self) -> float:
        """How far the stream has come. Readings in order need no vote to be believed."""
        in_order = self.ledger["rises"] >= _IN_ORDER
        return float(max(self.ledger["until"], self.ledger["last"] if in_order else -np.inf))

    def widen(self, sensors: int) -> None:
        """Make room for sensors with numbers below `sensors`."""
        if more := sensors - len(self.tallies):
            self.tallies = np.append(self.tallies, np.zeros(more, writing.TALLY))
            self.carried = np.append(self.carried, np.zeros(more, CARRIED))
            table = np.pad(self.pages.table, [(0, 0), (0, more), (0, 0)])
            self.pages = self.pages._replace(table=table)

    def write(self, entries: Entries, now: Floats) -> None:
        """`now` is the stream's time at each entry."""
        ticks, at, prints = self.grid.ticks(entries.time), 0, self._fingerprints
        while True:
            tables = self._free, prints.recent, prints.older, self.tallies, self._ledgers
            at, need = writing.write(at, entries, ticks, now, self.pages, *tables)
            if need == writing.DONE:
                return
            if need == writing.NEEDS_PAGES:
                self._add_pages()
                continue
            step = self.grid.step_at(max(now[at], self.until))
            if need == writing.NEEDS_BLOCK:
                self._add_block(int(ticks[at]) >> TICK_BITS >> BLOCK_BITS, step)
            else:
                self._note_fingerprints(prints.make_room(step))

    def occupied_steps(self, first: int, end: int) -> Ints:
        """The steps in which some sensor has a reading."""
        start, stop = np.searchsorted(
            self.pages.blocks, [first >> BLOCK_BITS, (end >> BLOCK_BITS) + 1]
        )
        at, place = np.nonzero(self.pages.occupied[self.pages.rows[start:stop]])
        steps: Ints = self.pages.blocks[start:stop][at] * BLOCK + place
        return steps[(steps >= first) & (steps < end)]

    def silent_sensors(self) -> Ints:
        """Those of which nothing is stored."""
        return np.flatnonzero(~self.pages.table[:, :, LAST].any(axis=0))

    def drop(self, sensors: list[int]) -> None:
        """Forget all that these sensors have said."""
        table = self.pages.table
        used = table[:, sensors][table[:, sensors] > 0]
        self.pages.stamps[used] = table[:, sensors] = 0
        self._release(used)
        self.carried[sensors] = self.tallies[sensors] = 0

    def _add_pages(self) -> None:
        values, stamps, free = self.pages.values, self.pages.stamps, self.ledger["free_pages"]
        before, after = len(values), len(values) + max(len(values) // 8, 256)
        # In place, since a copy would need the whole history's memory twice.
        values.resize((after, BLOCK), refcheck=False)
        stamps.resize((after, BLOCK), refcheck=False)
        self._free = np.concatenate([self._free[:free], np.zeros(after - free, np.int32)])
        self._release(np.arange(before, after)[::-1])

    def _release(self, pages: NDArray[np.integer]) -> None:
        free = self.ledger["free_pages"]
        self._free[free : free + len(pages)] = pages
        self.ledger["free_pages"] += len(pages)

    def _add_block(self, block: int, step: int) -> None:
        """Add `block`, and forget what is then too much, given the stream's `step`."""
        present = (step >> BLOCK_BITS) + 1
        if self.keep and np.count_nonzero(self.pages.blocks > present) >= _BLOCKS_AHEAD:
            furthest = self.pages.table[self.pages.rows[-1], :, LAST]
            self.dropped_ahead += int(np.count_nonzero(self.pages.stamps[furthest]))
            self._remove_block(len(self.pages.blocks) - 1)
        pages = self.pages
        row = self._spare_rows.pop() if self._spare_rows else len(pages.rows)
        at = np.searchsorted(pages.blocks, block)
        self.pages = pages._replace(
            blocks=np.concatenate([pages.blocks[:at], [block], pages.blocks[at:]]),
            rows=np.concatenate([pages.rows[:at], [row], pages.rows[at:]]),
            table=grown(pages.table, row + 1),
            occupied=grown(pages.occupied, row + 1),
        )
        while self.keep and self._can_spare_oldest(self.keep, step):
            self._forget_oldest(step)

    def _can_spare_oldest(self, keep: int, step: int) -> bool:
        """Whether the later blocks hold `keep` steps, even if each long silence is an outage."""
        blocks = np.count_nonzero(self.pages.blocks <= step >> BLOCK_BITS)
        if blocks > _SPARSEST * (keep // BLOCK + 2):
            return True
        if blocks <= keep / BLOCK:
            return False
        gaps = np.diff(self.occupied_steps(int(self.pages.blocks[0] + 1) * BLOCK, step + 1))
        return int(np.where(gaps > SHORTEST_OUTAGE, 1, gaps).sum()) >= keep

    def _forget_oldest(self, step: int) -> None:
        pages, first = self.pages, int(self.pages.blocks[0]) * BLOCK
        sensors = np.flatnonzero(pages.table[pages.rows[0], :, LAST])
        page = pages.table[pages.rows[0], sensors, LAST]
        place = BLOCK - 1 - np.argmax(pages.stamps[page, ::-1] > 0, axis=1)
        self.carried["kind"][sensors] = pages.stamps[page, place] >> TICK_BITS
        self.carried["value"][sensors] = pages.values[page, place]
        self.carried["step"][sensors] = first + place
        self._remove_block(0)
        self.ledger["first_block"] = first // BLOCK + 1
        self.blocks_forgotten += 1
        self._note_fingerprints(self._fingerprints.forget_before(first + BLOCK, step))

    def _remove_block(self, at: int) -> None:
        pages, row = self.pages, int(self.pages.rows[at])
        used = pages.table[row][pages.table[row] > 0]
        pages.stamps[used] = pages.table[row] = pages.occupied[row] = 0
        self._release(used)
        self._spare_rows.append(row)
        blocks, rows = np.delete(pages.blocks, at), np.delete(pages.rows, at)
        self.pages = pages._replace(blocks=blocks, rows=rows)
        silent = self.silent_sensors()
        self.carried[silent] = self.tallies[silent] = 0

    def _note_fingerprints(self, room: int) -> None:
        self.ledger["free_fingerprints"] = room
        self.ledger["fingerprints_after"] = self._fingerprints.forgotten_until

"""The stored steps: making room for new ones, and forgetting the oldest."""

import numpy as np

from streamlearn.window import writing
from streamlearn.window.entries import Entries, Floats, Ints, grown
from streamlearn.window.fingerprints import Fingerprints
from streamlearn.window.grid import TICK_BITS, Grid
from streamlearn.window.pages import BLOCK, BLOCK_BITS, LAST, Pages

_BLOCKS_AHEAD = 16
"""Kept beyond the stream's time, in case it follows."""

CARRIED = np.dtype([("kind", "i8"), ("value", "f8"), ("step", "i8")])


class Store:
    """Keeps at least `keep` steps of the stream's time, or every step if that is None."""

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
        self._free = np.zeros(0, np.int32)
        self._spare_rows: list[int] = []
        self._fingerprints = Fingerprints()
        self._ledgers = np.zeros(1, writing.LEDGER)
        self.ledger["now"] = self.ledger["until"] = -np.inf
        self.ledger["first_block"] = np.iinfo(np.int64).min
        self._note_fingerprints(self._fingerprints.room())

    @property
    def ledger(self) -> np.void:
        ledger: np.void = self._ledgers[0]
        return ledger

    def write(self, entries: Entries, now: Floats, sensors: int) -> None:
        """`now` is the stream's time at each entry, and `sensors` is more than any one's number."""
        if sensors > len(self.tallies):
            self.tallies, self.carried = grown(self.tallies, sensors), grown(self.carried, sensors)
            self.pages = self.pages._replace(table=grown(self.pages.table, len(self.tallies), 1))
        ticks, at, prints = self.grid.ticks(entries.time), 0, self._fingerprints
        while True:
            tables = self._free, prints.recent, prints.older, self.tallies, self._ledgers
            at, need = writing.write(at, entries, ticks, now, self.pages, *tables)
            if need == writing.DONE:
                return
            if need == writing.NEEDS_PAGES:
                self._add_pages()
                continue
            step = self.grid.step_at(max(now[at], self.ledger["until"]))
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
        return np.flatnonzero(~self.pages.table[:, : len(self.tallies), LAST].any(axis=0))

    def _add_pages(self) -> None:
        values, stamps, free = self.pages.values, self.pages.stamps, self.ledger["free_pages"]
        before, after = len(values), len(values) + max(len(values) // 8, 256)
        # In place, since a copy would need the whole history's memory twice.
        values.resize((after, BLOCK), refcheck=False)
        stamps.resize((after, BLOCK), refcheck=False)
        self._free = np.concatenate([self._free[:free], np.zeros(after - free, np.int32)])
        self._release(np.arange(before, after)[::-1])

    def _release(self, pages: np.typing.NDArray[np.integer]) -> None:
        free = self.ledger["free_pages"]
        self._free[free : free + len(pages)] = pages
        self.ledger["free_pages"] += len(pages)

    def _add_block(self, block: int, step: int) -> None:
        """Add `block`, and forget what is then too much, given the stream's `step`."""
        present = (step >> BLOCK_BITS) + 1
        if self.keep is not None and np.count_nonzero(self.pages.blocks > present) >= _BLOCKS_AHEAD:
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
        if self.keep is not None:
            while np.count_nonzero(self.pages.blocks <= present) > -(-self.keep // BLOCK) + 2:
                self._forget_oldest(step)

    def _forget_oldest(self, step: int) -> None:
        pages, first = self.pages, int(self.pages.blocks[0]) * BLOCK
        sensors = np.flatnonzero(pages.table[pages.rows[0], :, LAST])
        page = pages.table[pages.rows[0], sensors, LAST]
        place = BLOCK - 1 - np.argmax(pages.stamps[page, ::-1] > 0, axis=1)
        self.carried["kind"][sensors] = pages.stamps[page, place] >> TICK_BITS
        self.carried["value"][sensors] = pages.values[page, place]
        self.carried["step"][sensors] = first + place
        self._remove_block(0)
        silent = self.silent_sensors()
        self.carried[silent] = self.tallies[silent] = 0
        self.ledger["first_block"] = first // BLOCK + 1
        self.blocks_forgotten += 1
        self._note_fingerprints(self._fingerprints.forget_before(first + BLOCK, step))

    def _remove_block(self, at: int) -> None:
        pages, row = self.pages, int(self.pages.rows[at])
        used = pages.table[row][pages.table[row] > 0]
        pages.stamps[used] = pages.table[row] = pages.occupied[row] = 0
        self._release(used)
        self._spare_rows.append(row)
        self.pages = pages._replace(
            blocks=np.delete(pages.blocks, at), rows=np.delete(pages.rows, at)
        )

    def _note_fingerprints(self, room: int) -> None:
        self.ledger["free_fingerprints"] = room
        self.ledger["fingerprints_after"] = self._fingerprints.forgotten_until

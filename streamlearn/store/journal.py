"""The messages that have been acknowledged, kept until two checkpoints hold what they said."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

from streamlearn.store.database import damaged_database, explained, open_database, replace_rows

LIMIT_BYTES = 2 * 2**30
"""A pipeline that cannot keep up must not fill the gateway's disk."""

_TABLE = "entries (position INTEGER PRIMARY KEY, entry BLOB NOT NULL)"
_WAIT_S = 5  # The link of a service that was killed takes a moment to follow it.


class Journal:
    """Entries have positions that count up from 1, and start beyond `after`."""

    def __init__(self, folder: Path, after: int = 0) -> None:
        self._path = folder / "journal.db"
        self._database = open_database(self._path, _TABLE, _WAIT_S)
        self._database.execute(
            f"PRAGMA max_page_count = {LIMIT_BYTES // self._one('PRAGMA page_size')}"
        )
        self.end = max(after, self._one("SELECT max(position) FROM entries"))
        """The position of the last entry."""
        self.uncommitted_bytes = 0
        self._uncommitted: list[tuple[int, bytes]] = []

    @property
    def start(self) -> int:
        """Entries up to this position are no longer here."""
        return (self._one("SELECT min(position) FROM entries") or self.end + 1) - 1

    def check(self) -> None:
        with explained("read", self._path):
            if self._database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise damaged_database(self._path)

    def append(self, entry: bytes) -> None:
        """It can be read at once, and is on disk after the next `commit`."""
        self.end += 1
        self._uncommitted.append((self.end, entry))
        self.uncommitted_bytes += len(entry)

    def commit(self) -> None:
        """All or nothing. After a failure it can be tried again."""
        with explained("write to", self._path):
            replace_rows(self._database, "entries", self._uncommitted)
        self._uncommitted, self.uncommitted_bytes = [], 0

    def read(self, after: int, enough_bytes: int) -> tuple[list[bytes], int]:
        """The next entries, and the position that they reach."""
        entries = []
        for position, entry in self._after(after):
            entries.append(entry)
            if (enough_bytes := enough_bytes - len(entry)) <= 0:
                return entries, position
        return entries, self.end

    def trim(self, until: int) -> None:
        with explained("write to", self._path):
            self._database.execute("DELETE FROM entries WHERE position <= ?", [until])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def _after(self, after: int) -> Iterator[tuple[int, bytes]]:
        committed = self.end - len(self._uncommitted)
        if after < committed:
            query = "SELECT position, entry FROM entries WHERE position > ? ORDER BY 1"
            with explained("read", self._path):
                yield from self._database.execute(query, [after])
        yield from self._uncommitted[max(after - committed, 0) :]

    def _one(self, query: str) -> int:
        with explained("read", self._path):
            return self._database.execute(query).fetchone()[0] or 0

"""A SQLite file that one process holds, and whose commits are on disk when they return."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from streamlearn.errors import StreamlearnError

FORMAT = 1
"""Of everything in a state directory. Every later version of streamlearn must open it."""


class StoreError(StreamlearnError):
    """The state directory cannot be read or written."""


class DamagedError(StoreError):
    """A file does not hold what was written to it."""


def open_database(path: Path, table: str, wait_s: float) -> sqlite3.Connection:
    """`table` is its one table's definition. Another holder is given `wait_s` to let go."""
    with explained("open", path), ExitStack() as on_failure:
        path.touch(0o600)
        database = sqlite3.connect(path, timeout=wait_s, isolation_level=None)
        on_failure.callback(database.close)
        # In this mode SQLite holds its lock until the connection closes, or the process dies.
        database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
        [version] = database.execute("PRAGMA user_version").fetchone()
        check_format(version, path)
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA secure_delete = OFF;"
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"  # macOS needs both.
        )
        if not version:
            database.executescript(
                f"BEGIN; CREATE TABLE {table}; PRAGMA user_version = {FORMAT}; COMMIT;"
            )
        on_failure.pop_all()
    return database


def replace_rows(
    database: sqlite3.Connection, table: str, rows: Iterable[tuple[int | str, bytes]]
) -> None:
    """All or none, in one commit."""
    with database:
        database.execute("BEGIN")
        database.executemany(f"REPLACE INTO {table} VALUES (?, ?)", rows)


def check_format(version: int, path: Path) -> None:
    if version > FORMAT:
        raise StoreError(
            f"{path} is in format {version}, and this streamlearn reads up to {FORMAT}. "
            "Upgrade it, or name another state directory with --state-dir."
        )


@contextmanager
def explained(verb: str, path: Path) -> Iterator[None]:
    """Turn the disk's and SQLite's errors into sentences."""
    try:
        yield
    except OSError as error:
        raise StoreError(f"Cannot {verb} {path}: {error.strerror or error}.") from None
    except sqlite3.Error as error:
        code = error.sqlite_errorcode & 0xFF
        if code == sqlite3.SQLITE_BUSY:
            raise StoreError(
                f"Another streamlearn is using the state directory {path.parent}. "
                "Stop it, or give this one its own --prefix and --state-dir."
            ) from None
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise damaged_database(path) from None
        raise StoreError(f"Cannot {verb} {path}: {error}.") from None


def damaged_database(path: Path) -> DamagedError:
    return DamagedError(
        f"{path} is damaged. Restore it from a backup, or move {path.name}* away to go on without."
    )

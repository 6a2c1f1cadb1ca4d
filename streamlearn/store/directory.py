"""The state directory. One service holds it at a time, since two with one id split the stream."""

import hashlib
import os
import re
import sqlite3
from pathlib import Path
from typing import Any, Self

import msgspec

from streamlearn.config.settings import Settings
from streamlearn.errors import ConfigError


class Saved(msgspec.Struct, frozen=True):
    client_id: str = ""
    filters: tuple[str, ...] = ()
    """Every filter that the broker may hold for that id."""
    version: int = 0
    """Of the last graph that may have been published."""


class StateDirectory:
    def __init__(self, settings: Settings) -> None:
        self.path = Path(settings.state_dir or _default_path(settings)).expanduser()
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database = sqlite3.connect(self.path / "state.db", timeout=0)
        except (OSError, sqlite3.Error) as error:
            raise self._unusable(error) from None
        try:
            self.saved = self._lock_and_read()
        except (sqlite3.Error, msgspec.DecodeError) as error:
            self._database.close()
            raise self._unusable(error) from None

    def save(self, **changes: Any) -> None:
        """Change fields of `saved`. They are on disk when this returns."""
        saved = msgspec.structs.replace(self.saved, **changes)
        try:
            with self._database:
                self._database.execute(
                    "REPLACE INTO saved (rowid, json) VALUES (1, ?)", [msgspec.json.encode(saved)]
                )
        except sqlite3.Error as error:
            raise self._unusable(error) from None
        self.saved = saved

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def _lock_and_read(self) -> Saved:
        # In this mode SQLite holds its lock until the connection closes, or the process dies.
        self._database.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;"
            "CREATE TABLE IF NOT EXISTS saved (json BLOB); COMMIT;"
        )
        row = self._database.execute("SELECT json FROM saved").fetchone()
        return msgspec.json.decode(row[0], type=Saved) if row else Saved()

    def _unusable(self, error: Exception) -> ConfigError:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            return ConfigError(
                f"Another streamlearn is using the state directory {self.path}. "
                "Stop it, or give this one its own --prefix and --state-dir."
            )
        reason = getattr(error, "strerror", None) or error
        return ConfigError(
            f"Cannot use the state directory {self.path}: {reason}. Name another with --state-dir."
        )


def _default_path(settings: Settings) -> Path:
    name = f"{settings.broker.address}/{settings.prefix}"
    # The digest keeps apart names that read the same once they are made fit for a file system.
    digest = hashlib.sha256(name.encode()).hexdigest()[:8]
    readable = re.sub(r"[^A-Za-z0-9.]+", "-", name)[:100].strip("-")
    home = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state")
    return home / "streamlearn" / f"{readable}-{digest}"

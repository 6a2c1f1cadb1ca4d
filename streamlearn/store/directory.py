"""The state directory. One service holds it at a time, since two with one id split the stream."""

import hashlib
import os
import re
from pathlib import Path
from typing import Self

from streamlearn.config.settings import Settings
from streamlearn.store.database import explained, open_database

_TABLE = "facts (name TEXT PRIMARY KEY, data BLOB NOT NULL)"


class StateDirectory:
    """Holds the lock, and small facts that must be on disk before they are acted on."""

    def __init__(self, settings: Settings) -> None:
        self.path = Path(settings.state_dir or _default_path(settings)).expanduser().absolute()
        with explained("make the state directory", self.path):
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file = self.path / "state.db"
        self._database = open_database(self._file, _TABLE, wait_s=0)

    def read(self, name: str) -> bytes | None:
        with explained("read", self._file):
            row = self._database.execute("SELECT data FROM facts WHERE name = ?", [name]).fetchone()
        return row[0] if row else None

    def write(self, name: str, data: bytes) -> None:
        """It is on disk when this returns. Raises StoreError if the disk is full."""
        if data != self.read(name):
            with explained("write to", self._file):
                self._database.execute("REPLACE INTO facts VALUES (?, ?)", [name, data])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()


def _default_path(settings: Settings) -> Path:
    name = f"{settings.broker.address}/{settings.prefix}"
    # The digest keeps apart names that read the same once they are made fit for a file system.
    digest = hashlib.sha256(name.encode()).hexdigest()[:8]
    readable = re.sub(r"[^A-Za-z0-9.]+", "-", name)[:100].strip("-")
    home = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state")
    return home / "streamlearn" / f"{readable}-{digest}"

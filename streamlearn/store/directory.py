"""The state directory. One service holds it at a time, since two with one id split the stream."""

import hashlib
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import msgspec

from streamlearn.config.settings import Settings
from streamlearn.store.database import StoreError, explained, open_database, replace_rows

_TABLE = "facts (name TEXT PRIMARY KEY, data BLOB NOT NULL)"
_MOST_EVENTS = 10_000

Event = tuple[str, bytes]
"""A topic and a payload that tell of a change, and are not retained."""


class StateDirectory:
    """Holds the lock, and small facts that must be on disk before they are acted on."""

    def __init__(self, settings: Settings) -> None:
        self.path = Path(settings.state_dir or _default_path(settings)).expanduser().absolute()
        with explained("make the state directory", self.path):
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file = self.path / "state.db"
        self._database = open_database(self._file, _TABLE, wait_s=0)
        saved = self.read("events")
        self.events = msgspec.msgpack.decode(saved, type=list[Event]) if saved else []
        """Those that the broker is not known to have."""

    def read(self, name: str) -> bytes | None:
        with explained("read", self._file):
            row = self._database.execute("SELECT data FROM facts WHERE name = ?", [name]).fetchone()
        return row[0] if row else None

    def write(self, name: str, data: bytes, events: Sequence[Event] = ()) -> None:
        """A fact and the events that tell of it are both on disk, or StoreError is raised."""
        if events:
            unconfirmed = [*self.events, *events][-_MOST_EVENTS:]
            self._replace({name: data, "events": msgspec.msgpack.encode(unconfirmed)})
            self.events = unconfirmed
        elif data != self.read(name):
            self._replace({name: data})

    def confirm_events(self) -> None:
        """If the disk is full, they are at worst sent again."""
        if self.events:
            self.events = []
            with suppress(StoreError):
                self._replace({"events": b""})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def _replace(self, facts: dict[str, bytes]) -> None:
        with explained("write to", self._file):
            replace_rows(self._database, "facts", facts.items())


def _default_path(settings: Settings) -> Path:
    name = f"{settings.broker.address}/{settings.prefix}"
    # The digest keeps apart names that read the same once they are made fit for a file system.
    digest = hashlib.sha256(name.encode()).hexdigest()[:8]
    readable = re.sub(r"[^A-Za-z0-9.]+", "-", name)[:100].strip("-")
    home = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state")
    return home / "streamlearn" / f"{readable}-{digest}"

"""Snapshots on disk, each named for the position in the journal that it has read up to.

One is written under another name, synced, and then renamed, so it is whole or absent. The latest
two are kept, and the journal is kept back to the earlier, so either can stand in for the other.
"""

import logging
import os
from pathlib import Path

from streamlearn.snapshots import Snapshot
from streamlearn.store.archive import read_archive, write_archive
from streamlearn.store.database import DamagedError, explained

log = logging.getLogger(__name__)


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @property
    def positions(self) -> list[int]:
        """The earliest first."""
        names = (
            path.stem.removeprefix("checkpoint-") for path in self._folder.glob("checkpoint-*.zip")
        )
        return sorted(int(name) for name in names if name.isdecimal())

    def size_bytes(self, position: int) -> int:
        return self._path(position).stat().st_size

    def save(self, position: int, snapshot: Snapshot) -> None:
        partial = self._folder / "checkpoint.partial"
        with explained("write a checkpoint to", self._folder):
            try:
                partial.touch(0o600)
                with partial.open("wb") as file:
                    write_archive(file, snapshot)
                    file.flush()
                    os.fsync(file)
                partial.replace(self._path(position))
            finally:
                partial.unlink(missing_ok=True)
            self._sync_folder()
            for old in self.positions[:-2]:
                self._path(old).unlink()

    def load(self) -> tuple[int, Snapshot | None]:
        """The latest that is whole, and its position. With none, the position is 0."""
        for position in reversed(self.positions):
            try:
                with explained("read", self._path(position)):
                    return position, read_archive(self._path(position))
            except DamagedError as error:
                log.error("%s Falling back to what came before it.", error)
        return 0, None

    def set_aside(self, after: int | None) -> None:
        """Rename the damaged ones, which `load` passed over: those `after` a position, or all."""
        for position in self.positions:
            if after is None or position > after:
                with explained("rename", path := self._path(position)):
                    path.replace(path.with_suffix(".damaged"))

    def _path(self, position: int) -> Path:
        return self._folder / f"checkpoint-{position:012}.zip"

    def _sync_folder(self) -> None:
        folder = os.open(self._folder, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

"""Brings the pipeline back from a checkpoint, and decides when to write the next.

One is due when the journal has grown by the size of the last. So checkpoints write about as much
as the journal does, however large the history, and a restart has a bounded stretch to replay.
"""

import logging
import time
from pathlib import Path
from typing import TYPE_CHECKING

from streamlearn.errors import ConfigError
from streamlearn.store import Journal, StoreError
from streamlearn.store.checkpoints import Checkpoints

if TYPE_CHECKING:
    from streamlearn.pipeline import Pipeline

log = logging.getLogger(__name__)

_FEWEST_BYTES = 2**20
_MOST_BYTES = 2**28
_LONGEST_S = 3_600
_REST = 30
"""Times as long as the last checkpoint took."""
_RETRY_S = 10.0


class Keeper:
    def __init__(self, folder: Path) -> None:
        self.position = 0
        """In the journal: the pipeline has read up to here."""
        self.needless_until = 0
        """No checkpoint needs the journal up to here."""
        self.trouble = ""
        self._folder, self._checkpoints = folder, Checkpoints(folder)
        with Journal(folder, max(self._checkpoints.positions, default=0)) as journal:
            journal.check()
            self._journal_start, self.journal_end = journal.start, journal.end
        self._unsaved_bytes, self._due_bytes = 0, _FEWEST_BYTES
        self._saved_at = self._rests_until = time.monotonic()

    def resume(self, pipeline: "Pipeline", forget: bool) -> None:
        """With `forget`, go on without what is damaged or does not fit the settings."""
        self.position, saved = self._checkpoints.load()
        losses = pipeline.misfits(saved) if saved else []
        if self.position < self._journal_start:
            losses.append("no whole checkpoint holds the readings from before its journal")
        if losses:
            problem = f"The state in {self._folder} cannot be carried on: {'; '.join(losses)}."
            if not forget:
                raise ConfigError(
                    f"{problem} Nothing has been deleted. Put back what was changed, name another "
                    "--state-dir, or run once with --forget to go on without what does not fit."
                )
            log.warning("%s Going on without that, as asked.", problem)
        self._checkpoints.set_aside(after=self.position if saved else None)
        if saved:
            pipeline.resume(saved)
            self._due_bytes = self._spacing_bytes()
            log.info("Carrying on from %s readings.", f"{pipeline.counts['readings']:,}")
        if losses:  # So that the next start needs no --forget.
            self.position = max(self.position, self._journal_start)
            self.save(pipeline)

    def advance(self, position: int, size_bytes: int) -> None:
        """Note that the pipeline has read this much more."""
        self.position = position
        self._unsaved_bytes += size_bytes

    def save_if_due(self, pipeline: "Pipeline") -> None:
        now = time.monotonic()
        overdue = self._unsaved_bytes and now - self._saved_at > _LONGEST_S
        due = self._unsaved_bytes >= self._due_bytes or overdue or self.trouble
        if due and now >= self._rests_until:
            self.save(pipeline)

    def close(self, pipeline: "Pipeline") -> None:
        if self._unsaved_bytes or self.trouble:
            self.save(pipeline)

    def save(self, pipeline: "Pipeline") -> None:
        """A failure loses nothing, since the journal is then not trimmed."""
        began = time.monotonic()
        try:
            self._checkpoints.save(self.position, pipeline.snapshot())
        except StoreError as error:
            if not self.trouble:
                log.error("%s The journal is kept until there is room.", error)
            self.trouble, rest_s = str(error), _RETRY_S
        else:
            self.trouble, rest_s = "", _REST * (time.monotonic() - began)
            self.needless_until = [0, *self._checkpoints.positions][-2]
            self._unsaved_bytes, self._due_bytes = 0, self._spacing_bytes()
        self._saved_at = time.monotonic()
        self._rests_until = self._saved_at + rest_s

    def _spacing_bytes(self) -> int:
        return min(max(self._checkpoints.size_bytes(self.position), _FEWEST_BYTES), _MOST_BYTES)

"""What the link's process runs: it journals what the broker sends, whatever the pipeline is doing.

The two sides take strict turns, so neither can block the other on a full pipe.
"""

import logging
import select
import time
from contextlib import suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from streamlearn.config.settings import Settings
from streamlearn.errors import StreamlearnError
from streamlearn.mqtt.client import Client
from streamlearn.mqtt.outbox import Outgoing
from streamlearn.mqtt.session import Session
from streamlearn.service.scribe import GATHER_S, Scribe
from streamlearn.store import Journal, StoreError

log = logging.getLogger(__name__)

_TICK_S = 0.2
_REPLY_BYTES = 2**20


class Request(NamedTuple):
    outgoing: list[Outgoing]
    after: int
    """The position in the journal that has been read."""
    needless_until: int
    """The position up to which the journal may be trimmed."""


class Reply(NamedTuple):
    entries: list[bytes]
    position: int
    """That the entries reach."""
    end: int
    """Of the journal."""
    quiet_until: float | None
    """Set if all that had arrived by this time is in this reply or an earlier one."""
    connected: bool
    problems: list[str]
    logged: list[tuple[int, str]]


def relay(pipe: Connection, settings: Settings, session: Session, folder: Path, end: int) -> None:
    try:
        with (
            Journal(folder, end) as journal,
            Client(settings.broker, session, patient=True) as client,
        ):
            _Relay(pipe, client, journal, settings.prefix).run()
    except StreamlearnError as error:
        pipe.send(error)
        while pipe.recv() is not None:
            pass  # Stay until told to go, or the parent would see a death instead of the error.


class _Relay:
    def __init__(self, pipe: Connection, client: Client, journal: Journal, prefix: str) -> None:
        self._pipe, self._client, self._journal = pipe, client, journal
        self._scribe = Scribe(client.inbox, journal, prefix)
        self._trimmed = 0
        self._refusals: set[str] = set()
        self._records: SimpleQueue[logging.LogRecord] = SimpleQueue()
        handlers = [QueueHandler(self._records)]
        logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=handlers)

    def run(self) -> None:
        """A reply waits for entries, and comes no more often than is worth the pipeline's while."""
        entries_at = 0.0
        while request := self._await_request():
            self._client.outbox.add(request.outgoing)
            self._trim(request.needless_until)
            self._work(0)
            tick_at = time.monotonic() + _TICK_S
            while True:
                has_entries = self._journal.end > request.after
                if (left_s := (entries_at if has_entries else tick_at) - time.monotonic()) <= 0:
                    break
                self._work(left_s)
            if has_entries:
                entries_at = time.monotonic() + GATHER_S
            self._pipe.send(self._reply(request.after))
        self._scribe.commit(time.monotonic())

    def _await_request(self) -> Request | None:
        while not select.select([self._pipe], [], [], 0)[0]:
            self._work(_TICK_S, self._pipe.fileno())
        request: Request | None = self._pipe.recv()
        return request

    def _work(self, timeout_s: float, *wake: int) -> None:
        self._client.poll(max(min(timeout_s, self._scribe.due_at - time.monotonic()), 0), wake)
        self._scribe.work(time.monotonic())

    def _trim(self, until: int) -> None:
        if until > self._trimmed:
            with suppress(
                StoreError
            ):  # The scribe tells of a full disk. The next turn tries again.
                self._journal.trim(until)
                self._trimmed = until

    def _reply(self, after: int) -> Reply:
        client, scribe = self._client, self._scribe
        for reason in client.outbox.refused.keys() - self._refusals:
            log.error("The broker refuses what we publish: %s.", reason)
            self._refusals.add(reason)
        entries, position = self._journal.read(after, _REPLY_BYTES)
        quiet = position == self._journal.end and not (client.inbox or scribe.trouble)
        records = [self._records.get() for _ in range(self._records.qsize())]
        return Reply(
            entries,
            position,
            self._journal.end,
            time.time() if quiet else None,
            client.connected,
            [trouble for trouble in (client.trouble, scribe.trouble) if trouble],
            [(record.levelno, record.getMessage()) for record in records],
        )

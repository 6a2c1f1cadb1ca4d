"""What the link's process runs: it journals what the broker sends, whatever the pipeline is doing.

The two sides take strict turns, so neither can block the other on a full pipe.
"""

import logging
import math
import select
import time
from contextlib import suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

import msgspec

from streamlearn.config.settings import Settings
from streamlearn.errors import StreamlearnError
from streamlearn.mqtt.client import Client
from streamlearn.mqtt.inbox import Delivery
from streamlearn.mqtt.outbox import Outgoing
from streamlearn.mqtt.session import Session
from streamlearn.service.pace import COMMON_ALLOWANCE
from streamlearn.service.scribe import Scribe
from streamlearn.store import Journal, StoreError

log = logging.getLogger(__name__)

_TICK_S = 0.2
_GATHER_S = 0.04
"""Between replies with entries. A turn of the pipeline costs as much as hundreds of messages."""
_LEAST_LEEWAY_S = 0.001
_FEW_BYTES = 2**16
_REPLY_BYTES = 2**20


class Request(NamedTuple):
    outgoing: list[Outgoing]
    after: int
    """The position in the journal that has been read."""
    needless_until: int
    """The position up to which the journal may be trimmed."""
    leeway_s: float = 0.0
    """How late a message may be read without harm to its time of arrival."""


class Reply(NamedTuple):
    entries: list[bytes]
    position: int
    """That the entries reach."""
    end: int
    """Of the journal."""
    quiet_until: float | None
    """Set if all that had arrived by this time is in this reply or an earlier one."""
    delivered: bool
    """Whether the broker has confirmed every event of this request and the earlier ones."""
    connected: bool
    problems: list[str]
    logged: list[tuple[int, str]]


def relay(
    pipe: Connection, settings: Settings, session: Session, folder: Path, end: int, read: int
) -> None:
    """New entries come after `end`, and after the position that the pipeline has `read`."""
    try:
        with (
            Journal(folder, end) as journal,
            Client(settings.broker, session, patient=True) as client,
        ):
            while journal.end < read:  # These died uncommitted with the last link, and come again.
                journal.append(msgspec.msgpack.encode(Delivery()))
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
        self._read_at = self._leeway_s = 0.0
        self._refusals: set[str] = set()
        self._records: SimpleQueue[logging.LogRecord] = SimpleQueue()
        handlers = [QueueHandler(self._records)]
        logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=handlers)

    def run(self) -> None:
        """A reply waits for entries, and comes no more often than is worth the pipeline's while."""
        entries_at = 0.0
        while request := self._await_request():
            self._client.outbox.add(request.outgoing)
            self._leeway_s = request.leeway_s
            self._trim(request.needless_until)
            self._work(0)
            tick_at = time.monotonic() + _TICK_S
            while True:
                has_entries = self._journal.end > request.after or (
                    self._client.inbox and not self._scribe.trouble
                )
                if (left_s := (entries_at if has_entries else tick_at) - time.monotonic()) <= 0:
                    break
                self._work(left_s)
            if has_entries:
                entries_at = time.monotonic() + _GATHER_S
            self._pipe.send(self._reply(request.after))
        self._scribe.commit(time.monotonic())

    def _await_request(self) -> Request | None:
        while not select.select([self._pipe], [], [], 0)[0]:
            self._work(_TICK_S, self._pipe.fileno())
        request: Request | None = self._pipe.recv()
        return request

    def _work(self, timeout_s: float, *wake: int) -> None:
        """Waking costs as much as ten messages do, so after a small read it lets more gather."""
        client, inbox, scribe = self._client, self._client.inbox, self._scribe
        until = min(time.monotonic() + timeout_s, scribe.due_at)
        pause_s = min(self._read_at + self._pause_s(), until) - time.monotonic()
        if pause_s > 0 and select.select(wake, [], [], pause_s)[0]:
            return
        before_bytes = inbox.size_bytes
        client.poll(max(until - time.monotonic(), 0), wake)
        now = time.monotonic()
        if 0 < inbox.size_bytes - before_bytes < _FEW_BYTES:
            self._read_at = now
        scribe.work(now)

    def _pause_s(self) -> float:
        if self._scribe.due_at == math.inf:  # Acknowledgements may be waiting to go.
            return 0
        hurried = self._client.outbox or self._client.inbox.most_owed <= COMMON_ALLOWANCE
        return max(0 if hurried else min(self._leeway_s, _GATHER_S), _LEAST_LEEWAY_S)

    def _trim(self, until: int) -> None:
        if until > self._trimmed:
            # The scribe tells of a full disk. The next turn tries again.
            with suppress(StoreError):
                self._journal.trim(until)
                self._trimmed = until

    def _reply(self, after: int) -> Reply:
        client, scribe = self._client, self._scribe
        for reason in client.outbox.refused.keys() - self._refusals:
            log.error("The broker refuses what we publish: %s.", reason)
            self._refusals.add(reason)
        scribe.enter()
        entries, position = self._journal.read(after, _REPLY_BYTES)
        quiet = position == self._journal.end and not (client.inbox or scribe.trouble)
        records = [self._records.get() for _ in range(self._records.qsize())]
        return Reply(
            entries,
            position,
            self._journal.end,
            time.time() if quiet else None,
            not client.outbox.holds_events,
            client.connected,
            [trouble for trouble in (client.trouble, scribe.trouble) if trouble],
            [(record.levelno, record.getMessage()) for record in records],
        )

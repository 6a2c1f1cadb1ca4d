"""Commits what has arrived to the journal, and only then acknowledges it. The clock is passed in.

A commit costs far more than a message, so messages are gathered first. But a broker may send only
a few (20, in mosquitto with MQTT 3.1.1) and then wait for us, so a lull after a run ends the wait.
"""

import logging
import math

import msgspec

from streamlearn.mqtt.inbox import Inbox
from streamlearn.store import Journal, StoreError

log = logging.getLogger(__name__)

GATHER_S = 0.04
_LULL_S = 0.001
_RUN_MESSAGES = 10
_MOST_MESSAGES = 4_000
_RETRY_S = 1.0


class Scribe:
    def __init__(self, inbox: Inbox, journal: Journal, prefix: str) -> None:
        self.due_at = math.inf
        """When `work` next has something to do, if no more messages come."""
        self.trouble = ""
        self._inbox, self._journal, self._own_topics = inbox, journal, prefix + "/"
        self._gathering_since: float | None = None
        self._seen = 0
        self._unwritten: bytes | None = None

    def work(self, now: float) -> None:
        inbox = self._inbox
        if (
            inbox
            and not self.trouble
            and (inbox.messages > self._seen or self._gathering_since is None)
        ):
            if self._gathering_since is None:
                self._gathering_since = now
            self.due_at = self._gathering_since + GATHER_S
            if inbox.full or inbox.messages >= _MOST_MESSAGES:
                self.due_at = now
            elif inbox.messages >= _RUN_MESSAGES:
                self.due_at = min(self.due_at, now + _LULL_S)
            self._seen = inbox.messages
        if now >= self.due_at:
            self.commit(now)

    def commit(self, now: float) -> None:
        try:
            while self._unwritten or self._inbox:
                if entry := self._unwritten or self._take():
                    self._unwritten = entry
                    self._journal.append(entry)
                    self._unwritten = None
                self._inbox.done()
        except StoreError as error:
            if not self.trouble:
                self.trouble = f"{error} Nothing is acknowledged until there is room."
                log.error("%s", self.trouble)
            self.due_at = now + _RETRY_S
            return
        if self.trouble:
            log.info("There is room for the journal again.")
        self.due_at, self.trouble, self._gathering_since, self._seen = math.inf, "", None, 0

    def _take(self) -> bytes | None:
        """None if the broker has only sent back what we published."""
        delivery = self._inbox.take()
        delivery.messages = [
            m for m in delivery.messages if not m.topic.startswith(self._own_topics)
        ]
        return (
            msgspec.msgpack.encode(delivery) if delivery.messages or delivery.reconnected else None
        )

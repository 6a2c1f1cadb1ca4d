"""Commits what has arrived to the journal, and only then acknowledges it. The clock is passed in.

The pipeline may read an entry before it is committed. That loses nothing: until it is
acknowledged, the broker still has it.
"""

import logging
import math

import msgspec

from streamlearn.mqtt.inbox import Inbox
from streamlearn.service.pace import Pace
from streamlearn.store import Journal, StoreError

log = logging.getLogger(__name__)

_MOST_BYTES = 2 * 2**20
_RETRY_S = 1.0


class Scribe:
    def __init__(self, inbox: Inbox, journal: Journal, prefix: str) -> None:
        self.due_at = math.inf
        """When `work` next has something to do, if no more messages come."""
        self.trouble = ""
        self._inbox, self._journal, self._own_topics = inbox, journal, prefix + "/"
        self._pace = Pace()
        self._seen = 0

    def work(self, now: float) -> None:
        inbox = self._inbox
        if inbox.arrivals > self._seen and not self.trouble:
            self._seen = inbox.arrivals
            large = inbox.size_bytes + self._journal.uncommitted_bytes >= _MOST_BYTES
            self.due_at = now if large else self._pace.due_at(now, inbox.owed, inbox.most_owed)
        if now >= self.due_at:
            self.commit(now)

    def enter(self) -> None:
        """Make entries of what has arrived, unless the disk is full."""
        while self._inbox and not self.trouble:
            delivery = self._inbox.take()
            delivery.messages = [
                m for m in delivery.messages if not m.topic.startswith(self._own_topics)
            ]
            if delivery.messages or delivery.reconnected:
                self._journal.append(msgspec.msgpack.encode(delivery))

    def commit(self, now: float) -> None:
        self.enter()
        try:
            self._journal.commit()
        except StoreError as error:
            if not self.trouble:
                self.trouble = f"{error} Nothing is acknowledged until there is room."
                log.error("%s", self.trouble)
            self.due_at = now + _RETRY_S
            return
        self._inbox.done()
        self._pace.committed()
        self.due_at = math.inf
        if self.trouble:
            log.info("There is room for the journal again.")
            self.trouble = ""
            self.commit(now)  # What arrived meanwhile.

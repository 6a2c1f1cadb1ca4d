"""Turns the journal's entries into the states to publish."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from streamlearn.batch import Batch
from streamlearn.config.settings import Settings
from streamlearn.graph import LiveState
from streamlearn.mqtt.home_assistant import Discovery
from streamlearn.mqtt.inbox import Delivery
from streamlearn.mqtt.outbox import Outgoing
from streamlearn.mqtt.topics import Topics
from streamlearn.pipeline import IDLE_S, Pipeline
from streamlearn.readings import Message

log = logging.getLogger(__name__)

_read_entry = msgspec.msgpack.Decoder(Delivery).decode


class Learner:
    def __init__(self, settings: Settings) -> None:
        self.pipeline = Pipeline(settings)
        self.replaying = True
        """While it reads what an earlier run may have read and told of, it tells nothing."""
        self.messages = 0
        self.reached: float | None = None
        """The time of arrival that it has read up to."""
        self._discovery = Discovery(settings)
        self._faults: Counter[str] = Counter()
        self._topics = Topics(settings.prefix)

    @property
    def counts(self) -> Counter[str]:
        return self.pipeline.counts + self._faults

    def warm_up(self, chunks: Iterable[Batch | list[Message]]) -> None:
        for chunk in chunks:
            self.pipeline.add(chunk)
        self.pipeline.flush()

    def take(self, entries: list[bytes], quiet_until: float | None) -> list[Outgoing]:
        """Time moves on by the entries' times of arrival, so a replay goes as the first run did."""
        states: list[LiveState] = []
        for delivery in self._deliveries(entries):
            try:
                states += self._learn(delivery)
            except Exception:  # Ending here would bring the same messages back at every restart.
                self._note_fault("pipeline fault")
        if quiet_until:
            try:
                states += self._tick(quiet_until)
            except Exception:
                self._note_fault("pipeline fault")
        for notice in self.pipeline.take_notices():
            log.warning("%s", notice)
        requests = [Outgoing(*request, qos=0) for request in self.pipeline.take_requests()]
        return [] if self.replaying else self._announce(states) + requests

    def retained(self) -> list[Outgoing]:
        """Each process's present state, for a broker that may have lost it."""
        return self._announce(self.pipeline.live_states())

    def _deliveries(self, entries: list[bytes]) -> Iterator[Delivery]:
        """Entries, joined for speed wherever nothing can have happened between them."""
        joined = None
        for entry in entries:
            try:
                delivery = _read_entry(entry)
            except msgspec.DecodeError:
                self._note_fault("damaged entry in the journal")
                continue
            if joined and _follows(delivery, joined):
                joined.messages += delivery.messages
            else:
                if joined:
                    yield joined
                joined = delivery
        if joined:
            yield joined

    def _learn(self, delivery: Delivery) -> list[LiveState]:
        states, messages = [], delivery.messages
        if delivery.reconnected is not None:
            states += self._tick(delivery.reconnected)
            self.pipeline.reconnected(delivery.reconnected)
        if messages:
            self.messages += len(messages)
            states += self._tick(messages[0].received)
            states += self.pipeline.add_messages(messages)
            states += self._tick(messages[-1].received)
        return states

    def _tick(self, now: float) -> list[LiveState]:
        self.reached = now
        return self.pipeline.tick(now)

    def _note_fault(self, reason: str) -> None:
        self._faults[reason] += 1
        if (count := self._faults[reason]).bit_count() == 1:
            log.exception("Some messages gave no readings: %s (%d so far).", reason, count)

    def _announce(self, states: Sequence[LiveState]) -> list[Outgoing]:
        topic, retired = self._topics.state, self.pipeline.take_retired()
        return [
            *self._discovery.announce(state.process for state in states),
            *(Outgoing(topic(s.process), msgspec.json.encode(s), retain=True) for s in states),
            *(Outgoing(topic(name), b"", retain=True) for name in retired),
            *self._discovery.withdraw(retired),
        ]


def _follows(later: Delivery, earlier: Delivery) -> bool:
    if later.reconnected is not None or not (earlier.messages and later.messages):
        return False
    return later.messages[0].received - earlier.messages[-1].received < IDLE_S

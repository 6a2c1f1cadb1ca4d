"""Messages on their way to the broker. They keep their order, and outlast a broken connection."""

from collections import Counter, deque
from collections.abc import Iterable
from itertools import chain

import msgspec

from streamlearn.mqtt.connection import Connection

_IN_FLIGHT = 20  # What brokers commonly allow. It also keeps a replay to the broker's own pace.
_WAITING = 10_000
_HEADER_BYTES = 10


class Outgoing(msgspec.Struct, frozen=True, gc=False):
    """A message to publish. An empty retained payload clears its topic."""

    topic: str
    payload: bytes
    retain: bool = False
    qos: int = 1


class Outbox:
    def __init__(self) -> None:
        self.refused: Counter[str] = Counter()
        """The messages that the broker would not take, by reason."""
        self._waiting: deque[Outgoing] = deque()
        self._in_flight: dict[int, Outgoing] = {}
        self._retained: dict[str, Outgoing] = {}

    def __len__(self) -> int:
        return len(self._waiting) + len(self._in_flight)

    @property
    def holds_events(self) -> bool:
        """Whether a message that is not retained is still unconfirmed."""
        return not all(m.retain for m in chain(self._in_flight.values(), self._waiting))

    def add(self, messages: Iterable[Outgoing]) -> None:
        for message in messages:
            self._waiting.append(message)
            if message.retain:
                self._retained[message.topic] = message
        if len(self._waiting) > 2 * _WAITING + len(self._retained):
            self._keep_latest()

    def restart(self) -> None:
        """Ready for a new connection, to a broker that may have lost what was retained."""
        self._waiting.extendleft(reversed(self._in_flight.values()))
        self._in_flight.clear()
        self._keep_latest()

    def send(self, connection: Connection) -> None:
        """Note what the broker has confirmed, and fill the room that this makes."""
        if not self:
            return
        for packet_id, answer in connection.take_confirmed():
            sent = self._in_flight.pop(packet_id, None)
            if sent and not sent.payload and self._retained.get(sent.topic) is sent:
                del self._retained[sent.topic]
            if answer.is_failure:
                self.refused[str(answer).lower()] += 1
        room = min(_IN_FLIGHT, getattr(connection.offers, "ReceiveMaximum", _IN_FLIGHT))
        largest = getattr(connection.offers, "MaximumPacketSize", 2**28)
        while self._waiting and len(self._in_flight) < room:
            m = self._waiting.popleft()
            if len(m.topic.encode()) + len(m.payload) + _HEADER_BYTES > largest:
                self.refused[f"larger than its limit of {largest:,} bytes"] += 1
            else:
                self._in_flight[connection.publish(m.topic, m.payload, m.retain, m.qos)] = m

    def _keep_latest(self) -> None:
        """Of each retained topic, one message; of the others, as many as may wait."""
        others = [message for message in self._waiting if not message.retain]
        self._waiting = deque([*self._retained.values(), *others[-_WAITING:]])

"""Messages that have arrived, and the one place that decides when they are acknowledged.

1. `add`: a batch is read off the socket, which never waits for the reader.
2. `take`: it is handed to the reader.
3. `done`: the reader has dealt with it. Now it is acknowledged, in arrival order, so the broker
   sends again whatever we died holding.

A broker allows only so many unacknowledged messages (65,535 at most), queues some more (1,000 in
mosquitto) and drops the rest. So while the reader is stalled, `relieve` acknowledges ahead of it:
a message is safer in our memory than in a queue that is overflowing.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from streamlearn.readings import Message

PATIENCE_S = 0.5
_LIMIT_BYTES = 256 * 2**20
_OVERHEAD_BYTES = 200
_MESSAGES_PER_TAKE = 5_000


@dataclass
class Delivery:
    messages: list[Message] = field(default_factory=list)
    reconnected: float | None = None
    """The time of a reconnection just before these messages, which may then be a backlog."""


@dataclass
class _Batch:
    messages: list[Message]
    acknowledge: Callable[[], None]
    arrived: float
    reconnected: float | None
    size_bytes: int
    taken: bool = False


class Inbox:
    def __init__(self, limit_bytes: int = _LIMIT_BYTES) -> None:
        self._room_bytes = limit_bytes
        self._waiting: deque[_Batch] = deque()
        self._unacknowledged: deque[_Batch] = deque()
        self._taken_arrived: float | None = None

    def __bool__(self) -> bool:
        return bool(self._waiting)

    @property
    def full(self) -> bool:
        return self._room_bytes <= 0

    def add(
        self,
        messages: list[Message],
        acknowledge: Callable[[], None],
        now: float,
        reconnected: float | None = None,
    ) -> None:
        """`now` is on a steady clock; `reconnected` is a Unix time."""
        size_bytes = sum(len(m.topic) + len(m.payload) + _OVERHEAD_BYTES for m in messages)
        batch = _Batch(messages, acknowledge, now, reconnected, size_bytes)
        self._room_bytes -= size_bytes
        self._waiting.append(batch)
        self._unacknowledged.append(batch)

    def take(self) -> Delivery:
        """The oldest messages, all from one connection."""
        if not self._waiting:
            return Delivery()
        first = self._waiting[0]
        delivery = Delivery([], first.reconnected)
        self._taken_arrived = first.arrived
        while self._waiting and len(delivery.messages) < _MESSAGES_PER_TAKE:
            if self._waiting[0] is not first and self._waiting[0].reconnected is not None:
                break
            batch = self._waiting.popleft()
            batch.taken = True
            self._room_bytes += batch.size_bytes
            delivery.messages += batch.messages
        return delivery

    def done(self) -> None:
        self._taken_arrived = None
        while self._unacknowledged and self._unacknowledged[0].taken:
            self._unacknowledged.popleft().acknowledge()

    def relieve(self, now: float) -> None:
        oldest = self._taken_arrived
        if oldest is None:
            oldest = self._waiting[0].arrived if self._waiting else now
        while self._unacknowledged and now - oldest > PATIENCE_S:
            self._unacknowledged.popleft().acknowledge()

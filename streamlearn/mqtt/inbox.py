"""Messages that have arrived, and are not yet acknowledged.

1. `add`: a batch is read off the socket.
2. `take`: it is handed to the reader.
3. `done`: the reader has made it safe. Now it is acknowledged, in arrival order, so the broker
   sends again whatever we died holding.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from streamlearn.readings import Message

_LIMIT_BYTES = 64 * 2**20
_BYTES_PER_TAKE = 2 * 2**20


class Delivery(msgspec.Struct):
    """One entry of the journal."""

    messages: list[Message] = []
    reconnected: float | None = None
    """The time of a reconnection just before these messages, which may then be a backlog."""


class Arrival(NamedTuple):
    messages: list[Message]
    size_bytes: int
    acknowledge: Callable[[], None]
    owed: int
    """The acknowledgements that its connection was then waiting for, its own included."""
    reconnected: float | None = None


class Inbox:
    def __init__(self, limit_bytes: int = _LIMIT_BYTES) -> None:
        self.arrivals = 0
        """Since the start."""
        self.size_bytes = 0
        """Of what waits to be taken."""
        self.owed = self.most_owed = 0
        """At the latest arrival, and the most at any on the same connection."""
        self._limit_bytes = limit_bytes
        self._waiting: deque[Arrival] = deque()
        self._taken: list[Callable[[], None]] = []

    def __bool__(self) -> bool:
        return bool(self._waiting)

    @property
    def full(self) -> bool:
        return self.size_bytes >= self._limit_bytes

    def add(self, arrival: Arrival) -> None:
        self._waiting.append(arrival)
        self.arrivals += 1
        self.size_bytes += arrival.size_bytes
        self.owed = arrival.owed
        self.most_owed = max(self.owed, self.most_owed if arrival.reconnected is None else 0)

    def take(self) -> Delivery:
        """The oldest messages, all from one connection."""
        delivery, size_bytes = Delivery([], self._waiting[0].reconnected if self else None), 0
        while self._waiting and size_bytes < _BYTES_PER_TAKE:
            arrival = self._waiting.popleft()
            self._taken.append(arrival.acknowledge)
            delivery.messages += arrival.messages
            size_bytes += arrival.size_bytes
            if self._waiting and self._waiting[0].reconnected is not None:
                break
        self.size_bytes -= size_bytes
        return delivery

    def done(self) -> None:
        for acknowledge in self._taken:
            acknowledge()
        self._taken.clear()

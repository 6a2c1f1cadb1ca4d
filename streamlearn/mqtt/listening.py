"""Subscribes for the length of one command, and leaves no session behind."""

from collections.abc import Callable, Iterable, Iterator

from streamlearn.config.network import Broker
from streamlearn.mqtt.client import Client
from streamlearn.mqtt.session import Session
from streamlearn.mqtt.topics import reduce_filters
from streamlearn.readings import Message


def listen(
    broker: Broker, filters: Iterable[str], stopping: Callable[[], bool]
) -> Iterator[list[Message]]:
    """Messages as they come, and an empty list about ten times a second while none does.

    The socket is not read while the caller works, so it should do little.
    """
    with Client(broker, Session(reduce_filters(filters))) as client:
        while client.inbox or not stopping():
            if not client.inbox:
                client.poll(0.1)
            yield client.inbox.take().messages
            client.inbox.done()

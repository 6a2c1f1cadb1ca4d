"""The process that speaks to the broker, so that the socket is read whatever the pipeline is doing.

The two sides take strict turns, so neither can block the other on a full pipe.
"""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Self

from streamlearn.config.network import Broker
from streamlearn.errors import BrokerError
from streamlearn.mqtt.client import Client
from streamlearn.mqtt.inbox import Delivery
from streamlearn.mqtt.outbox import Outgoing
from streamlearn.mqtt.session import Session
from streamlearn.service.child import Child, ChildDiedError

log = logging.getLogger(__name__)

_TICK_S = 0.1


@dataclass
class Reply:
    delivery: Delivery
    now: float
    """The time of arrival that the stream has reached. With a backlog, it lags the clock."""
    connected: bool
    logged: list[logging.LogRecord]


class Link:
    def __init__(self, broker: Broker, session: Session) -> None:
        self._child = Child("link", _relay, broker, session)

    def exchange(self, outgoing: list[Outgoing]) -> Reply:
        """Say that the last messages are dealt with, publish, and wait briefly for more."""
        self._child.send(outgoing)
        reply: Reply | BrokerError = self._child.receive()
        if isinstance(reply, BrokerError):
            raise reply
        for record in reply.logged:
            log.log(record.levelno, "%s", record.getMessage())
        return reply

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._child, suppress(ChildDiedError):
            self._child.send(None)
            while True:
                self._child.receive()  # Until it has said offline, and ended.


def _relay(pipe: Connection, broker: Broker, session: Session) -> None:
    records: SimpleQueue[logging.LogRecord] = SimpleQueue()
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[QueueHandler(records)])
    try:
        with Client(broker, session, patient=True) as client:
            _take_turns(pipe, client, records)
    except BrokerError as error:
        pipe.send(error)
        while pipe.recv() is not None:
            pass  # Stay until told to go, or the parent would see a death instead of the error.


def _take_turns(pipe: Connection, client: Client, records: SimpleQueue[logging.LogRecord]) -> None:
    reported: set[str] = set()
    while True:
        while not pipe.poll():
            client.poll(_TICK_S, wake=[pipe.fileno()])
        if (outgoing := pipe.recv()) is None:
            return
        client.inbox.done()
        client.outbox.add(outgoing)
        deadline = time.monotonic() + _TICK_S
        client.poll(0)
        while not client.inbox and (left_s := deadline - time.monotonic()) > 0:
            client.poll(left_s)
        for reason in client.outbox.refused.keys() - reported:
            log.error("The broker refuses what we publish: %s.", reason)
            reported.add(reason)
        delivery = client.inbox.take()
        now = delivery.messages[-1].received if delivery.messages else delivery.reconnected
        logged = [records.get() for _ in range(records.qsize())]
        pipe.send(Reply(delivery, now or time.time(), client.connected, logged))

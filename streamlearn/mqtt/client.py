"""Stays connected to a broker, and moves messages between it and an inbox and an outbox."""

import logging
import select
import time
from collections.abc import Sequence
from typing import Self

from paho.mqtt.client import MQTTv5

from streamlearn.config.network import Broker
from streamlearn.errors import BrokerError
from streamlearn.mqtt.connection import ID_ADVICE, Connection, UnavailableError
from streamlearn.mqtt.handshake import connect
from streamlearn.mqtt.inbox import Inbox
from streamlearn.mqtt.outbox import Outbox, Outgoing
from streamlearn.mqtt.session import Session
from streamlearn.mqtt.topics import OFFLINE, ONLINE

log = logging.getLogger(__name__)

_FIRST_RETRY_S = 0.25
_LONGEST_RETRY_S = 4
_FAREWELL_S = 2
_BRIEF_S = 15
_BRIEF_IN_A_CLASH = 3


class Client:
    """Nothing happens between calls to `poll`.

    Until it has connected once, `poll` raises what goes wrong, except that a `patient` client waits
    for a broker that is down. From then on it logs the trouble and keeps trying.
    """

    def __init__(self, broker: Broker, session: Session, patient: bool = False) -> None:
        self.inbox = Inbox()
        self.outbox = Outbox()
        self.trouble = ""
        """Why there is no connection, once an attempt has failed."""
        self._broker, self._session, self._patient = broker, session, patient
        self._connection: Connection | None = None
        self._has_connected = False
        self._connected_at = self._retry_at = 0.0
        self._retry_s = _FIRST_RETRY_S
        self._brief_connections = 0

    @property
    def connected(self) -> bool:
        return self._connection is not None

    def poll(self, timeout_s: float, wake: Sequence[int] = ()) -> None:
        """Do the network's work, waiting for some, or for a `wake` file to be readable."""
        try:
            if self._connection:
                self._exchange(self._connection, timeout_s, wake)
            elif time.monotonic() >= self._retry_at and not self.inbox.full:
                self._connect()
            else:
                select.select(wake, [], [], timeout_s)
        except BrokerError as error:
            waits = self._patient and isinstance(error, UnavailableError)
            if not (self._has_connected or waits):
                raise
            self._retry_later(str(error))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._say(OFFLINE)
        deadline = time.monotonic() + _FAREWELL_S
        while self._connection and self.outbox and time.monotonic() < deadline:
            self.poll(0.05)
        if self._connection:
            self._connection.close(with_will=bool(self.outbox))

    def _connect(self) -> None:
        began = time.time()
        connection = self._connection = connect(self._broker, self._session)
        self._receive(connection, began if self._has_connected or connection.resumed else None)
        self._say(ONLINE)
        self.outbox.restart()
        version = "5" if connection.protocol == MQTTv5 else "3.1.1"
        log.info("Connected to %s with MQTT %s.", self._broker, version)
        self._has_connected, self._connected_at, self.trouble = True, time.monotonic(), ""

    def _exchange(self, connection: Connection, timeout_s: float, wake: Sequence[int]) -> None:
        self.outbox.send(connection)
        try:
            connection.poll(timeout_s, wake, read=not self.inbox.full)
        finally:
            self._receive(connection)
            self.outbox.send(connection)

    def _receive(self, connection: Connection, reconnected: float | None = None) -> None:
        if arrival := connection.take_arrived(reconnected):
            self.inbox.add(arrival)

    def _retry_later(self, trouble: str) -> None:
        now = time.monotonic()
        if self._connection and now - self._connected_at > _LONGEST_RETRY_S:
            self._retry_s = _FIRST_RETRY_S
        # Most brokers give no reason when they hand our session to a namesake.
        brief = self._connection and now - self._connected_at < _BRIEF_S
        self._brief_connections = self._brief_connections + 1 if brief else 0
        if self._brief_connections >= _BRIEF_IN_A_CLASH:
            trouble = (
                f"{self._broker} keeps letting us in and then hanging up, which is what happens "
                f"when another client has our id, {self._session.client_id}. {ID_ADVICE}"
            )
        if trouble != self.trouble:
            log.warning("%s Trying again.", trouble)
        self._connection, self.trouble, self._retry_at = None, trouble, now + self._retry_s
        self._retry_s = min(2 * self._retry_s, _LONGEST_RETRY_S)

    def _say(self, status: bytes) -> None:
        if self._session.status_topic:
            self.outbox.add([Outgoing(self._session.status_topic, status, retain=True)])

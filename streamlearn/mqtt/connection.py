"""One connection to a broker, from its handshake to its end. It is never reopened.

Callbacks only append to lists, so none can raise or be slow. Packet ids mean something on one
connection only, so an acknowledgement that outlives its connection goes nowhere.
"""

import select
import ssl
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from streamlearn.config.network import Broker
from streamlearn.errors import BrokerError
from streamlearn.mqtt import tls
from streamlearn.mqtt.buffers import Buffers
from streamlearn.mqtt.inbox import Arrival
from streamlearn.mqtt.session import Session
from streamlearn.mqtt.topics import OFFLINE, covers
from streamlearn.readings import Message

ID_ADVICE = "Give each service its own state directory, and do not run a copy of one."

_KEEPALIVE_S = 30
_SESSION_EXPIRY_S = 7 * 86_400
_HANDSHAKE_S = 5
_SUBSCRIBE_S = 10
_BYTES_PER_POLL = 2**18
_OVERHEAD_BYTES = 200
"""The memory of a message, besides its topic and payload."""
_LARGEST_PACKET = 16
"""Times the largest payload. paho holds a packet whole, so the broker is to keep larger ones."""


class UnavailableError(BrokerError):
    """The broker is down, or the connection broke. Trying again may help."""


class Connection:
    def __init__(self, broker: Broker, session: Session, protocol: MQTTProtocolVersion) -> None:
        self.protocol = protocol
        self.resumed = False
        """Whether the broker still had our session."""
        self.offers: Properties | None = None
        """The limits that the broker has stated."""
        self._broker, self._session = broker, session
        self._arrived: list[Message] = []
        self._arrived_bytes = self._owed = 0
        self._packet_ids: list[int] = []
        self._confirmed: list[tuple[int, ReasonCode]] = []
        self._answers: list[ReasonCode] = []
        self._ended: ReasonCode | None = None
        self._buffers = Buffers()
        self._paho = self._new_paho()

    def open(self) -> ReasonCode | None:
        """Shake hands, and return the broker's answer if it gives one."""
        options: dict[str, Any] = {}
        if self.protocol == MQTTv5:
            asks = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            asks.ReceiveMaximum = 65_535  # Or the broker stops at 20, and soon drops messages.
            asks.SessionExpiryInterval = _SESSION_EXPIRY_S if self._session.persistent else 0
            asks.MaximumPacketSize = min(_LARGEST_PACKET * self._session.payload_bytes, 2**28 - 1)
            options = {"clean_start": not self._session.persistent, "properties": asks}
        address = self._broker.address
        try:
            self._paho.connect(address.host, address.port, _KEEPALIVE_S, **options)
        except ssl.SSLCertVerificationError as error:
            raise tls.untrusted(self._broker, error) from None
        except OSError as error:
            tls.check_accepted(self._broker, str(error))
            raise UnavailableError(
                f"Cannot reach the broker at {self._broker}: {error.strerror or error}. "
                "Check that it is running, or name another with --broker."
            ) from None
        # In TLS 1.3 our certificate is judged after the handshake, and paho only logs the verdict.
        logged: list[str] = []
        self._paho.on_log = lambda _c, _u, _level, text: logged.append(text)
        answers = self._await_answers(_HANDSHAKE_S)
        self._paho.on_log = None
        tls.check_accepted(self._broker, " ".join(logged))
        return next(iter(answers), None)

    def subscribe(self) -> list[ReasonCode]:
        """Set the session's filters, and return the broker's answer to each."""
        if self._session.dropped:
            self._paho.unsubscribe(list(self._session.dropped))
        if not self._session.filters:
            return []
        how: Any = SubscribeOptions(qos=1, noLocal=True) if self.protocol == MQTTv5 else 1
        self._paho.subscribe([(topic_filter, how) for topic_filter in self._session.filters])
        if answers := self._await_answers(_SUBSCRIBE_S):
            return answers
        raise UnavailableError(
            f"The broker at {self._broker} did not answer our subscription to "
            f"{', '.join(self._session.filters)}. Check that this user may read those topics."
        )

    def poll(self, timeout_s: float, wake: Sequence[int] = (), read: bool = True) -> None:
        """Write what is queued and read what has come, waiting for that or for a `wake` file."""
        self._write()
        if (sock := self._paho.socket()) is not None:
            pending = self._buffers.pending or (hasattr(sock, "pending") and sock.pending())
            if not (read and pending):
                readable = [sock.fileno(), *wake] if read else wake
                select.select(readable, [sock] if self._buffers.unsent else [], [], timeout_s)
            if read:
                self._read()
            self._paho.loop_misc()
        if self._paho.socket() is None:
            raise UnavailableError(self._why_ended())

    def take_arrived(self, reconnected: float | None = None) -> Arrival | None:
        """The messages read since the last call. None if there is nothing to tell."""
        if not self._arrived and reconnected is None:
            return None
        arrived, size_bytes, packet_ids = self._arrived, self._arrived_bytes, self._packet_ids
        self._arrived, self._arrived_bytes, self._packet_ids = [], 0, []
        self._owed += len(packet_ids)
        if self._session.dropped:  # The broker may have queued messages under those filters.
            wanted = self._session.filters
            arrived = [m for m in arrived if any(covers(f, m.topic) for f in wanted)]

        def acknowledge() -> None:
            self._owed -= len(packet_ids)
            for packet_id in packet_ids:
                self._paho.ack(packet_id, 1)

        return Arrival(arrived, size_bytes, acknowledge, self._owed, reconnected)

    def publish(self, topic: str, payload: bytes, retain: bool, qos: int) -> int:
        """Queue a message, and return its packet id."""
        return self._paho.publish(topic, payload, qos, retain).mid

    def take_confirmed(self) -> list[tuple[int, ReasonCode]]:
        """The packet ids that the broker has answered since the last call, with its answers."""
        if self._buffers.unsent:  # paho confirms QoS 0 as soon as it is in the buffer.
            return []
        confirmed, self._confirmed = self._confirmed, []
        return confirmed

    def close(self, with_will: bool = False) -> None:
        if not with_will:
            self._paho.disconnect()
            self._paho.loop_write()
        if sock := self._paho.socket():
            sock.close()

    def _new_paho(self) -> Client:
        paho = Client(
            CallbackAPIVersion.VERSION2,
            self._session.client_id,
            clean_session=None if self.protocol == MQTTv5 else not self._session.persistent,
            protocol=self.protocol,
            transport="websockets" if self._broker.websocket_path else "tcp",
            reconnect_on_failure=False,
            manual_ack=True,
        )
        paho.max_inflight_messages = 0  # The outbox keeps to the broker's limit.
        paho.username_pw_set(self._broker.username, self._broker.password)
        if self._broker.tls:
            paho.tls_set_context(tls.tls_context(self._broker.certificates))
        if self._broker.websocket_path:
            paho.ws_set_options(self._broker.websocket_path)
        if self._session.status_topic:
            paho.will_set(self._session.status_topic, OFFLINE, qos=1, retain=True)
        paho.on_connect = self._on_connect
        paho.on_message = self._on_message
        paho.on_subscribe = lambda _c, _u, _id, answers, _p: self._answers.extend(answers)
        paho.on_publish = lambda _c, _u, id_, answer, _p: self._confirmed.append((id_, answer))
        paho.on_disconnect = lambda _c, _u, _f, reason, _p: setattr(self, "_ended", reason)
        paho.on_socket_open = lambda _c, _u, sock: self._buffers.attach(sock)
        paho.on_socket_close = self._on_socket_close
        paho.on_socket_register_write = lambda *_: None  # Packets then wait for `poll`, in a batch.
        return paho

    def _on_connect(
        self,
        _c: Client,
        _u: None,
        flags: ConnectFlags,
        answer: ReasonCode,
        offers: Properties | None,
    ) -> None:
        self.resumed, self.offers = flags.session_present, offers
        self._answers.append(answer)

    def _on_message(self, _c: Client, _u: None, message: MQTTMessage) -> None:
        try:
            topic = message.topic
        except UnicodeDecodeError:
            topic = "\N{REPLACEMENT CHARACTER}"
        size = len(message.payload)
        oversized = size > self._session.payload_bytes
        payload = b"" if oversized else bytes(message.payload)
        self._arrived.append(Message(topic, payload, time.time(), bool(message.retain), oversized))
        self._arrived_bytes += len(topic) + size + _OVERHEAD_BYTES
        if message.qos:
            self._packet_ids.append(message.mid)

    def _on_socket_close(self, *_: object) -> None:
        with suppress(OSError):
            self._buffers.flush()

    def _write(self) -> None:
        if self._paho.want_write():
            self._paho.loop_write()
        try:
            self._buffers.flush()
        except OSError:
            self._read()  # The broker may have said why it hung up.
            self.close(with_will=True)
            raise UnavailableError(self._why_ended()) from None

    def _read(self) -> None:
        read_packet, buffers = self._paho.loop_read, self._buffers
        buffers.drained = False
        while not (read_packet() or buffers.drained or self._arrived_bytes >= _BYTES_PER_POLL):
            pass

    def _await_answers(self, timeout_s: float) -> list[ReasonCode]:
        deadline = time.monotonic() + timeout_s
        try:
            while not self._answers and time.monotonic() < deadline:
                self.poll(0.1)
        except UnavailableError:
            pass  # A refusal ends the connection, but its answer has come.
        answers, self._answers = self._answers, []
        return answers

    def _why_ended(self) -> str:
        lost = f"Lost the connection to {self._broker}"
        if self._ended == "Session taken over":
            return f"{lost}: another client has our id. {ID_ADVICE}"
        vague = self._ended is None or self._ended == "Unspecified error"
        return f"{lost}." if vague else f"{lost}: {str(self._ended).lower()}."

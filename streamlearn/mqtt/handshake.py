"""Connects and subscribes, in whichever version of MQTT the broker speaks."""

from paho.mqtt.client import MQTTv5, MQTTv311
from paho.mqtt.reasoncodes import ReasonCode

from streamlearn.config.network import Broker
from streamlearn.errors import BrokerError
from streamlearn.mqtt.connection import Connection, UnavailableError
from streamlearn.mqtt.session import Session


def connect(broker: Broker, session: Session) -> Connection:
    """A subscribed connection. MQTT 5 is tried first each time, as it alone lets us take bursts."""
    for protocol in (MQTTv5, MQTTv311) if broker.try_mqtt5 else (MQTTv311,):
        connection = Connection(broker, session, protocol)
        try:
            answer = connection.open()
            # A 3.1.1 broker may refuse MQTT 5, hang up on it, or never answer.
            if answer is not None and answer != "Unsupported protocol version":
                _check_admitted(broker, answer)
                _check_subscribed(broker, session, connection.subscribe())
                return connection
        except BrokerError:
            connection.close(with_will=True)
            raise
        connection.close(with_will=True)
    raise UnavailableError(
        f"{broker} did not answer in MQTT 5 or 3.1.1. Check the port, whether it needs mqtts://, "
        "a client certificate or ws://, and the user name and password."
    )


def _check_admitted(broker: Broker, answer: ReasonCode) -> None:
    if not answer.is_failure:
        return
    if str(answer) not in ("Bad user name or password", "Not authorized"):
        raise UnavailableError(f"The broker at {broker} turned us away: {str(answer).lower()}.")
    problem = "refused the" if broker.username else "needs a"
    raise BrokerError(
        f"The broker at {broker} {problem} user name and password. "
        "Set STREAMLEARN_USERNAME, and STREAMLEARN_PASSWORD or STREAMLEARN_PASSWORD_FILE."
    )


def _check_subscribed(broker: Broker, session: Session, answers: list[ReasonCode]) -> None:
    refused = [f for f, answer in zip(session.filters, answers, strict=False) if answer.is_failure]
    if refused:
        raise BrokerError(
            f"The broker at {broker} refused our subscription to {', '.join(refused)}. "
            "Let this user read those topics, or name others with --subscribe."
        )

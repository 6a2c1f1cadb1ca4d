"""A broker for the demo. amqtt speaks only MQTT 3.1.1, at about 1,400 messages a second."""

import asyncio
import logging
import socket
from collections.abc import Callable

from streamlearn.config.network import Address, Broker

_HOST = "127.0.0.1"


def run_embedded_broker(ready: Callable[[Broker], None]) -> None:
    """Serve on a free loopback port until the process ends."""
    logging.disable()  # It reports each client that leaves as an error.
    asyncio.run(_serve(ready))


async def _serve(ready: Callable[[Broker], None]) -> None:
    import amqtt.broker

    with socket.create_server((_HOST, 0)) as probe:
        address = Address(_HOST, probe.getsockname()[1])
    anyone = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}}
    listeners = {"default": {"type": "tcp", "bind": str(address)}}
    broker = amqtt.broker.Broker({"listeners": listeners, "plugins": anyone})
    await broker.start()
    ready(Broker(address, try_mqtt5=False))
    await asyncio.Event().wait()

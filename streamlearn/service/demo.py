"""The demo's cast: a broker, the real service and a simulated plant, each in its own process."""

import logging
import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from multiprocessing.connection import Connection
from typing import NamedTuple

from streamlearn.config.loading import load_settings
from streamlearn.config.network import Address
from streamlearn.config.settings import Settings
from streamlearn.errors import MissingExtraError
from streamlearn.mqtt.embedded import run_embedded_broker
from streamlearn.mqtt.listening import listen
from streamlearn.mqtt.topics import ONLINE, Topics
from streamlearn.service.child import Child

_ROOT = "plant"
_MESSAGES_PER_S = 350  # The broker is slow, and a first run needs the cores to compile.


class Demo(NamedTuple):
    settings: Settings
    web_view: Address
    cast: list[Child]
    """The processes that must stay alive."""


@contextmanager
def running_demo(plant: str, seed: int, seconds: float) -> Iterator[Demo]:
    if not find_spec("amqtt"):
        raise MissingExtraError("The demo", "demo")
    with (
        tempfile.TemporaryDirectory(prefix="streamlearn-demo-") as state_dir,
        Child("broker", _broker) as broker,
    ):
        flags = {"subscribe": f"{_ROOT}/#", "relearn_every": "3s"}
        settings = load_settings(
            None, {"broker": broker.receive(), "state_dir": state_dir, **flags}
        )
        with (
            Child("service", _service, settings) as service,
            Child("plant", _plant, settings, plant, seed, seconds) as stream,
        ):
            yield Demo(settings, service.receive(), [broker, service, stream])


def _broker(pipe: Connection) -> None:
    run_embedded_broker(pipe.send)


def _service(pipe: Connection, settings: Settings) -> None:
    from streamlearn.service.serving import serve

    logging.basicConfig(level=logging.ERROR)
    serve(settings, stopping=lambda: False, tell_address=pipe.send)


def _plant(pipe: Connection, settings: Settings, name: str, seed: int, seconds: float) -> None:
    from streamlearn.mqtt.replay import replay
    from streamlearn.simulate import load_plant

    plant = load_plant(name)
    steps_per_s = _MESSAGES_PER_S / len(plant.description.processes)
    steps = math.ceil(steps_per_s * seconds) + 1
    for messages in listen(settings.broker, [Topics(settings.prefix).status], lambda: False):
        if any(message.payload == ONLINE for message in messages):
            break
    replay(lambda: plant.run(seed, steps), settings, _ROOT, steps_per_s * plant.step_s)
    pipe.recv()

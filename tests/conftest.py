import os

import pytest

from tests.brokers import Mosquitto, Observer


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path_factory):
    """No test reads the user's settings, or writes to the user's state."""
    for name in [name for name in os.environ if name.startswith("STREAMLEARN_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))


@pytest.fixture
def stopped_mosquitto(tmp_path):
    server = Mosquitto(tmp_path)
    yield server
    server.stop()


@pytest.fixture
def mosquitto(stopped_mosquitto):
    return stopped_mosquitto.start()


@pytest.fixture
def observe(stopped_mosquitto):
    """Makes Observers of this test's mosquitto."""
    observers = []

    def observe(*filters):
        observers.append(Observer(stopped_mosquitto.port, *filters))
        return observers[-1]

    yield observe
    for observer in observers:
        observer.close()

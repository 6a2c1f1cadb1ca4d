import pytest

import streamlearn
from tests.explain.scenes import plant

NAMES = {"pump": {"running": {"current": 14.0}, "idle": {"current": 0.0}}}


@pytest.fixture(scope="session")
def study():
    return streamlearn.study(plant(), settings=streamlearn.Settings(names=NAMES), max_delay=10)

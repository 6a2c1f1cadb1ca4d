import pytest

from tests.decode.fuzzing import CASES
from tests.decode.wire import heard


@pytest.mark.parametrize("name", CASES)
def test_case_gives_its_readings(name):
    assert heard(*CASES[name]["send"]) == CASES[name]["get"]

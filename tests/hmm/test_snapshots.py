import numpy as np
import pytest

from streamlearn import OnlineHMM
from tests.hmm.streams import follow, machine, mixed, room

STREAMS = {
    "numbers": machine(steps=2600)[0],
    "mixed": mixed(steps=2600)[0],
    "smooth": room(steps=2600),
    "counter": room(steps=2600).cumsum(),
    "constant": room(steps=2600) * 0,
}


def is_plain(value):
    if type(value) is dict:
        return all(type(key) is str and is_plain(item) for key, item in value.items())
    if type(value) is list:
        return all(map(is_plain, value))
    if type(value) is np.ndarray:
        return value.dtype.kind in "fi"
    return value is None or type(value) in (str, int, float, bool)


@pytest.mark.parametrize("stop", [0, 10, 333, 2100])
@pytest.mark.parametrize("stream", STREAMS)
def test_a_restored_model_carries_on_as_the_original_does(stream, stop):
    frame, original = STREAMS[stream], OnlineHMM()
    original.learn_many(frame[:stop])
    saved, states = original.snapshot(), original.states
    assert is_plain(saved)
    rest = frame[stop : stop + 500]
    labels = follow(original, rest)

    restored = OnlineHMM.restore(saved)
    assert restored.states == states
    assert follow(restored, rest) == labels
    assert restored.states == original.states

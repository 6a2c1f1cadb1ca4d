import json

import pytest

from streamlearn.config.loading import load_settings
from streamlearn.mqtt.inbox import Delivery
from streamlearn.readings import Message
from streamlearn.service.learner import Learner
from streamlearn.store import StateDirectory

NOW = 1.7e9


@pytest.fixture
def learner(tmp_path):
    flags = {"state_dir": str(tmp_path), "step": "1s", "inputs": {"sparkplug_rebirth": True}}
    settings = load_settings(overrides=flags)
    with StateDirectory(settings) as state:
        yield Learner(settings, None, state)


def pump(topic, steps):
    rows = ({"time": NOW + t, "current": 10 * (t // 20 % 2) + t % 3 / 10} for t in steps)
    return [Message(topic, json.dumps(row).encode(), row["time"]) for row in rows]


def test_a_warm_start_announces_only_the_last_state_and_a_rename_clears_it(learner):
    [state] = learner.warm_up([pump("site1/pump", range(300)), pump("site1/pump", range(300, 600))])
    assert (state.topic, state.retain) == ("streamlearn/state/pump", True)
    outgoing = learner.take(Delivery(pump("site2/pump", [600])), NOW + 600)
    last = {message.topic: (message.payload, message.retain) for message in outgoing}
    assert last["streamlearn/state/pump"] == (b"", True)


def test_a_rebirth_is_asked_for_on_live_messages_only(learner):
    pytest.importorskip("google.protobuf")
    unknown_alias = bytes.fromhex("1204 1001 5005 1801")
    assert learner.warm_up([[Message("spBv1.0/site/NDATA/old", unknown_alias, NOW)]]) == []
    live = Delivery([Message("spBv1.0/site/NDATA/new", unknown_alias, NOW)])
    [request] = learner.take(live, NOW)
    assert (request.topic, request.qos, request.retain) == ("spBv1.0/site/NCMD/new", 0, False)

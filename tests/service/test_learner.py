import json

import msgspec
import pytest

from streamlearn.config.loading import load_settings
from streamlearn.mqtt.inbox import Delivery
from streamlearn.readings import Message
from streamlearn.service.learner import Learner

NOW = 1.7e9


@pytest.fixture
def learner():
    return Learner(load_settings(overrides={"step": "1s", "inputs": {"sparkplug_rebirth": True}}))


def entry(messages):
    return msgspec.msgpack.encode(Delivery(messages))


def pump(topic, steps):
    rows = ({"time": NOW + t, "current": 10 * (t // 20 % 2) + t % 3 / 10} for t in steps)
    return [Message(topic, json.dumps(row).encode(), row["time"]) for row in rows]


def test_of_a_replay_only_the_last_state_is_told_and_a_rename_clears_it(learner):
    learner.warm_up([pump("site1/pump", range(300))])
    assert learner.take([entry(pump("site1/pump", range(300, 600)))], None) == []
    [state] = learner.retained()
    assert (state.topic, state.retain) == ("streamlearn/state/pump", True)
    learner.replaying = False
    outgoing = learner.take([entry(pump("site2/pump", [600]))], NOW + 600)
    last = {message.topic: (message.payload, message.retain) for message in outgoing}
    assert last["streamlearn/state/pump"] == (b"", True)


def test_a_rebirth_is_asked_for_on_live_messages_only(learner):
    pytest.importorskip("google.protobuf")
    unknown_alias = bytes.fromhex("1204 1001 5005 1801")
    learner.warm_up([[Message("spBv1.0/site/NDATA/old", unknown_alias, NOW)]])
    assert learner.take([], NOW) == []
    learner.replaying = False
    [request] = learner.take([entry([Message("spBv1.0/site/NDATA/new", unknown_alias, NOW)])], NOW)
    assert (request.topic, request.qos, request.retain) == ("spBv1.0/site/NCMD/new", 0, False)


def test_a_damaged_entry_costs_only_itself(learner):
    first, second, third = (entry(pump("site1/pump", [step])) for step in range(3))
    learner.take([first, second[:-5], third], None)
    assert learner.counts == {"readings": 2, "damaged entry in the journal": 1}

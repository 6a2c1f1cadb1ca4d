import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamlearn.decode import encode_row, escape_topic
from streamlearn.decode.reader import Reader
from streamlearn.readings import Reading
from streamlearn.values import parse_value
from tests.decode.fuzzing import SEEDS, check, fuzz
from tests.decode.wire import NOW, decoder_with, heard, message

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

# Words that mean something to a profile.
LOADED = [
    *("time", "_time", "ts", "t", "id", "name", "value", "v", "q", "n", "bn", "status", "state"),
    *("set", "config", "device", "linkquality", "model", "mic", "fields", "tags", "values", "unit"),
    *("Payload", "Messages", "MessageType", "tele", "SENSOR", "sensor", "$x", "%23", "#", "+", ""),
]
keys = st.sampled_from(LOADED) | st.text(max_size=6)
names = st.lists(keys, min_size=1, max_size=4).map("/".join).filter(bool)
words = st.sampled_from(["MEAS_X_SPF|322", "3 W", "1,5", "offline", "2026-03-11"]) | st.text()
numbers = st.floats(allow_nan=False, allow_infinity=False)
cells = numbers | words.filter(lambda word: len(word) < 200).map(parse_value) | st.booleans()
trees = st.recursive(
    st.none() | st.floats() | st.integers() | st.just(NOW) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=12,
)
topics = st.sampled_from([seed.topic for seed in SEEDS]) | names


@seeded
@given(
    st.sampled_from(["plant", "site", "zigbee2mqtt"]),
    names,
    st.dictionaries(keys.filter(bool), cells, min_size=1),
)
def test_a_row_decodes_to_exactly_its_readings(root, process, values):
    topic, payload = encode_row(root, process, NOW - 0.25, values)
    expected = [Reading(process, sensor, value, NOW - 0.25) for sensor, value in values.items()]
    assert repr(decoder_with().decode(message(topic, payload))) == repr(expected)


def test_every_field_of_anyones_row_under_plant_is_a_sensor():
    row = {"id": 1, "time": "2026-03-11T08:00:00Z", "status": "offline", "rssi": "2"}
    expected = ["set|id=1@0", "set|status=offline@0", "set|rssi=2@0"]
    assert heard(("plant/set", row)) == expected


@seeded
@given(names | st.sampled_from(["a/" * 300, "\U0001fffe" * 9_000, "\x85\ufdd0"]))
def test_an_escaped_name_is_a_safe_topic(name):
    topic = escape_topic(name)
    assert not set(topic) & {"+", "#", "\0", "\n", "\x85", "\ufdd0", "\U0001fffe"}
    assert all(topic.split("/"))
    assert topic.count("/") < 100
    assert len(topic.encode()) < 60_000


@seeded
@given(st.lists(st.lists(st.sampled_from(["a", "b", ""]), min_size=1, max_size=4).map("/".join)))
def test_two_topics_never_share_a_process_and_renames_keep_track(sent):
    decoder, names = decoder_with(), {}
    for topic in filter(None, sent):
        [reading] = decoder.decode(message(topic, {"x": 1}))
        for old, new in decoder.take_renames():
            assert new not in names.values()
            names = {known: new if name == old else name for known, name in names.items()}
        assert names.setdefault(topic, reading.process) == reading.process
        assert len(set(names.values())) == len(names)


@seeded
@given(topics, trees.map(json.dumps) | st.binary() | st.text(' ,="\\\nat1i'))
def test_no_message_makes_the_decoder_raise(topic, payload):
    check(decoder_with(), message(topic, payload))


def test_no_damaged_message_makes_the_decoder_raise():
    assert fuzz(30_000, seed=1) > 5_000


def test_the_fuzzer_would_notice_a_fault(monkeypatch):
    monkeypatch.setattr(Reader, "read", lambda self, sent: 1 / 0)
    with pytest.raises(AssertionError):
        fuzz(1, seed=1)

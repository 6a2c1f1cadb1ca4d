import doctest
import json
import tracemalloc

import msgspec
import pytest

from streamlearn.config.settings import Settings
from streamlearn.decode import Decoder, DecoderState, limits
from streamlearn.decode import decoder as decoder_module
from tests.decode.wire import NOW, decoder_with, heard, message, metric, sparkplug


def test_the_example_runs():
    assert doctest.testmod(decoder_module) == (0, 2)


@pytest.mark.parametrize(
    ("written", "offset"),
    [
        ("2026-03-11T07:59:00Z", "@-60"),
        ("2026-03-11 08:59:00.5+0100", "@-59.5"),
        ("2025-03-11T08:00:00Z", "@-3.1536e+07"),
        (NOW + 60, "@60"),
        (str(int(NOW) - 1), "@-1"),
        *((int(NOW - 2) * ticks, "@-2") for ticks in (1, 10**3, 10**6, 10**9)),
        ("2026-03-11T07:59:00", ""),
        ("1999-12-31T23:59:59Z", ""),
        (NOW + 3_600, ""),
        (86_400_000, ""),
        (20260311075900, ""),
        (True, ""),
        (None, ""),
    ],
)
def test_which_times_are_trusted(written, offset):
    assert heard(("site/m", {"time": written, "a": 1})) == [f"m|a=1{offset}"]


def test_a_retained_value_counts_only_with_its_own_time():
    decoder = decoder_with()
    untimed, timed = ("s/m/a", "1", 0, True), ("s/m", {"ts": NOW - 9, "a": 2}, 0, True)
    assert heard(untimed, timed, decoder=decoder) == ["m|a=2@-9"]
    assert decoder.skipped == {"retained, of unknown age": 1}


def test_a_relative_senml_time_counts_back_from_arrival():
    [reading] = decoder_with().decode(message("s/g", [{"n": "a", "v": 1, "t": -5}]))
    assert (reading.time, reading.timed) == (NOW - 5, False)


def test_two_processes_that_want_one_name_both_take_their_full_names():
    decoder = decoder_with()
    assert heard(("x/site1/pump/a", "0"), ("site1/pump/a", "1"), decoder=decoder) == [
        "site1/pump|a=0",
        "pump|a=1",
    ]
    assert decoder.take_renames() == []
    assert heard(("site2/pump/a", "2"), ("site3/pump/a", "3"), decoder=decoder) == [
        "site2/pump|a=2",
        "site3/pump|a=3",
    ]
    assert decoder.take_renames() == [("site1/pump", "x/site1/pump"), ("pump", "site1/pump")]
    assert decoder.take_renames() == []


@pytest.mark.parametrize(
    ("topic", "payload", "reason"),
    [
        ("s/m", b'{"a":"' + b"x" * limits.PAYLOAD_BYTES + b'"}', "payload too large"),
        ("s/m", b"[" * 100_000 + b"]" * 100_000, "nested too deeply"),
        ("s/m", {str(n): 0 for n in range(limits.FIELDS + 1)}, "too many fields"),
        ("s/" * limits.TOPIC_LEVELS + "m", "1", "name or word too long"),
        ("s/" + "m" * limits.NAME_LENGTH, "1", "name or word too long"),
        ("s/m", '{"a":', "unreadable"),
        ("", [{"n": "a", "v": 1}], "no device named"),
        ("s/m", b"\xff\xd8\xff\xe0", "binary payload"),
    ],
    ids=range(8),
)
def test_a_message_that_cannot_be_read_is_counted(topic, payload, reason):
    decoder = decoder_with()
    assert heard((topic, payload), decoder=decoder) == []
    assert decoder.skipped == {reason: 1}


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ({"b": json.loads("[" * 17 + "]" * 17)}, "nested too deeply"),
        ({"b": [0] * (limits.CHANNELS + 1)}, "array too long"),
        ({"b": "x" * (limits.WORD_LENGTH + 1)}, "name or word too long"),
        ({"b" * (limits.NAME_LENGTH + 1): 0}, "name or word too long"),
    ],
)
def test_a_field_past_a_limit_costs_no_other(bad, reason):
    decoder = decoder_with()
    assert heard(("s/m", {**bad, "a": 1}), decoder=decoder) == ["m|a=1"]
    assert decoder.skipped == {reason: 1}


@pytest.mark.parametrize(
    ("topic", "payload"),
    [
        ("s/m", {"device": "x" * 9_000, "r": [{"device": "a", "v": 1}] * 500}),
        ("v1/gateway/telemetry", {"x" * 9_000: [{"a": 1}] * 500}),
        ("s/m", {"v": [0] * 60, "q": True, "values": [{"id": "a.b.c"}] * 500}),
    ],
    ids=range(3),
)
def test_what_a_batch_says_once_is_not_copied_for_every_record(topic, payload):
    decoder, sent = decoder_with(), message(topic, payload)
    decoder.decode(sent)
    tracemalloc.start()
    decoder.decode(sent)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


def test_a_notice_keeps_the_topic_as_text_and_comes_once_an_hour():
    decoder = decoder_with()
    heard(*(("s/\x1b[2J", "{", after) for after in (0, 1, 3_599, 3_600)), decoder=decoder)
    first, _ = decoder.take_notices()
    assert "'s/\\x1b[2J'" in first
    assert decoder.take_notices() == []


def test_a_missing_formatter_is_told():
    decoder = decoder_with()
    heard(("v3/a/devices/d/up", {"uplink_message": {"frm_payload": "AA=="}}), decoder=decoder)
    assert "payload formatter" in decoder.take_notices()[0]


def test_state_carries_over_as_json():
    first = decoder_with()
    cached = "zigbee2mqtt/t", {"a": 1, "last_seen": NOW}
    heard(
        ("s1/p/a", "1"),
        ("s2/p/a", "1"),
        ("out/sensor/e/friendly_name", '"E"'),
        ("homeassistant/sensor/k/config", {"stat_t": "x/1", "dev": {"name": "Kiln"}}),
        ("spBv1.0/g/NBIRTH/n", sparkplug(metric(name="m", alias=1, datatype=1))),
        cached,
        decoder=first,
    )
    state = msgspec.json.decode(msgspec.json.encode(first.state), type=DecoderState)
    assert heard(
        ("s2/p/a", "2"),
        ("out/sensor/e/state", "3"),
        ("x/1", "4"),
        ("spBv1.0/g/NDATA/n", sparkplug(metric(alias=1, int=255))),
        cached,
        decoder=Decoder(Settings(), state),
    ) == ["s2/p|a=2", "sensor.e|state=3", "Kiln|k=4", "g/n|m=-1@0"]


def test_state_levels_off_while_ids_keep_changing(monkeypatch):
    monkeypatch.setattr(limits, "REMEMBERED", 50)
    decoder = decoder_with()
    sizes = []
    for n in range(1_000, 1_600):
        heard(
            (f"zigbee2mqtt/{n}", {"a": 1}),
            (f"other/{n}", {"a": 1}),
            (f"r{n}/d/$homie", "4"),
            (f"z2m{n}/bridge/state", "online"),
            (f"homeassistant/sensor/{n}/config", {"stat_t": f"x/{n}"}),
            (f"spBv1.0/g/NDATA/{n}", sparkplug(seq=1)),
            decoder=decoder,
        )
        assert heard(("s1/p/a", "1"), ("s2/p/a", "2"), decoder=decoder)[1] == "s2/p|a=2"
        decoder.take_renames()
        sizes.append(len(msgspec.json.encode(decoder.state)))
    assert max(sizes[400:]) <= 1.02 * max(sizes[:200])

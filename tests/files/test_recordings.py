import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamlearn import files
from streamlearn.batch import Batch
from streamlearn.config.files import FileOptions
from streamlearn.errors import InputError
from streamlearn.readings import Message

EIGHT = 1_773_216_000  # 2026-03-11 08:00 UTC


def messages(*paths, **options):
    return [message for piece in files.read(paths, FileOptions(**options)) for message in piece]


def record(path, traffic):
    with files.RecordingWriter(path) as writer:
        for message in traffic:
            writer.write(message)
    return path


payloads = st.binary() | st.text().map(str.encode)
any_message = st.builds(Message, st.text(), payloads, st.floats(0, 4e9), st.booleans())


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(any_message, min_size=1), st.sampled_from(["a.jsonl", "a.jsonl.gz"]))
def test_a_recording_reads_back_byte_for_byte(tmp_path_factory, traffic, name):
    assert messages(record(tmp_path_factory.mktemp("recording") / name, traffic)) == traffic


def test_the_lines_of_a_recording_are_on_disk_after_a_flush(tmp_path):
    with files.RecordingWriter(tmp_path / "a.jsonl") as writer:
        writer.write(Message("a", b"1", 5.0))
        writer.write(Message("b", b"\xff", 6.0, retain=True))
        writer.flush()
        assert [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()] == [
            {"received": 5, "topic": "a", "payload": "1", "retain": False},
            {"received": 6, "topic": "b", "payload_base64": "/w==", "retain": True},
        ]


def test_an_earlier_recording_is_never_touched(save):
    path = save("precious", "a.jsonl")
    with pytest.raises(InputError, match="already exists"):
        files.RecordingWriter(path)
    assert path.read_text() == "precious"


def test_recordings_are_merged_by_arrival_and_with_tables(tmp_path, save):
    traffic = [Message("a/b", b"1", float(time)) for time in range(6)]
    paths = record(tmp_path / "1.jsonl", traffic[1::2]), record(tmp_path / "2.jsonl", traffic[::2])
    assert messages(*paths) == traffic
    assert [type(piece) for piece in files.read([save("time,c\n9,1\n"), *paths])] == [list, Batch]


def test_a_line_cut_short_costs_no_others(tmp_path, save, caplog):
    line = record(tmp_path / "a.jsonl", [Message("a", b"1", 5.0)]).read_text()
    assert len(messages(save(line + line[:20] + "\n" + line + line + line[:20]))) == 3
    assert "line 2" in caplog.text


@pytest.mark.parametrize(
    ("fields", "payload"),
    [
        (b'"payloadlen":8,"payload":{"a": 1}', b'{"a": 1}'),
        (b'"payloadlen":7,"payload":"{\\"a\\":1}"', b'{"a":1}'),
        (b'"payloadlen":2,"payload":"on"', b"on"),
        (b'"payloadlen":4,"payload":"on"', b'"on"'),
        (b'"payloadlen":0,"payload":null', b""),
        (b'"payloadlen":2,"payload":"\xff\xfe"', b"\xff\xfe"),
    ],
)
def test_mosquitto_json(save, fields, payload):
    line = b'{"tst":"2026-03-11T09:00:00.000000Z+0100","topic":"a","qos":0,"retain":1,%s}\n\n'
    assert messages(save(line % fields)) == [Message("a", payload, EIGHT, retain=True)]


@pytest.mark.parametrize(
    "time", ["2026-03-11T09:00:00+0100", f"{EIGHT}.000000000", f"{EIGHT}000", "2026-03-11 09:00:00"]
)
@pytest.mark.parametrize("gap", " \t")
def test_mosquitto_lines(save, time, gap):
    traffic = [
        ("pump", "5"),
        ("zigbee2mqtt/Day Tank", '{"level": 1}'),
        ("zigbee2mqtt/Day Tank/availability", "online"),
        ("telegraf/air", "air,room=hall temp=1 17"),
        ("plant/pump", '{\n  "a": 1\n}'),
        ("plant/mode", "warming up"),
    ]
    log = save("".join(gap.join([time, *message]) + "\n" for message in traffic))
    expected = [Message(topic, payload.encode(), EIGHT) for topic, payload in traffic]
    assert messages(log, timezone="Europe/Berlin") == expected


def test_a_log_in_local_time(save):
    log = save("".join(f"2026-10-25 02:{minute}:00 a/b 1\n" for minute in (10, 50, 10, 50)))
    with pytest.raises(InputError, match="--timezone"):
        messages(log)
    times = [message.received for message in messages(log, timezone="Europe/Berlin")]
    assert [(time - times[0]) / 60 for time in times] == [0, 40, 60, 100]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('plant/pump {"a":1}\nplant/tank/level 2\n', "no times.*streamlearn record"),
        ("plant/a 1\nplant/b 2\n", "no times.*streamlearn record"),
        ('{"topic":"a","payload":"1"}\n', "line 1.*no time.*streamlearn record"),
        ('{"temp":21}\n' * 50, "line 1.*topic.*streamlearn record"),
        ('[{"topic":"a"}]', "one message on each line"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(save, content, cause):
    with pytest.raises(InputError, match=cause):
        messages(save(content))

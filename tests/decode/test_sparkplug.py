import gzip
import struct
import sys
import zlib

import pytest

from streamlearn.decode import limits
from streamlearn.decode.sparkplug_schema import payload_class
from tests.decode.wire import (
    NOW_MS,
    decoder_with,
    field,
    heard,
    message,
    metric,
    quality,
    sparkplug,
)

NBIRTH, NDATA, NDEATH = (f"spBv1.0/g/{kind}/n" for kind in ("NBIRTH", "NDATA", "NDEATH"))
DBIRTH, DDATA, DDEATH = (f"spBv1.0/g/{kind}/n/d" for kind in ("DBIRTH", "DDATA", "DDEATH"))


def session(number):
    return sparkplug(metric(name="bdSeq", datatype=8, long=number))


@pytest.mark.parametrize(
    ("datatype", "sent", "value"),
    [
        (1, {"int": 0xFF}, "-1"),
        (1, {"int": 0xFFFF_FF80}, "-128"),
        (2, {"int": 0x7FFF}, "32767"),
        (3, {"int": 0x8000_0000}, "-2147483648"),
        (3, {"int": 2**64 - 5}, "-5"),
        (4, {"long": 2**64 - 2}, "-2"),
        (5, {"int": 0xFF}, "255"),
        (7, {"long": 0xFFFF_FFFF}, "4294967295"),
        (10, {"double": float("nan")}, "None"),
        (10, {"is_null": True}, "None"),
        (10, {"double": 1.0, "properties": quality(500)}, "None"),
        (10, {"double": 1.0, "properties": quality(192)}, "1"),
        (11, {"boolean": False}, "False"),
        (12, {"string": "Füllen"}, "Füllen"),
    ],
)
def test_data_is_read_by_the_type_in_the_birth(datatype, sent, value):
    birth = sparkplug(metric(name="m", alias=0, datatype=datatype))
    data = sparkplug(metric(alias=0, **sent))
    assert heard((NBIRTH, birth), (NDATA, data)) == [f"g/n|m={value}@0"]


@pytest.mark.parametrize("compress", [gzip.compress, zlib.compress])
def test_a_compressed_payload_is_unpacked_within_the_limit(compress):
    def wrapped(body):
        algorithm = metric(name="algorithm", datatype=12, string="GZIP")
        return sparkplug(algorithm) + field(4, "SPBV1.0_COMPRESSED") + field(5, body)

    body, decoder = compress(sparkplug(metric(name="m", datatype=10, double=2.5))), decoder_with()
    bodies = body, body[:-9], b"junk", compress(bytes(10 * limits.PAYLOAD_BYTES))
    assert heard(*((NBIRTH, wrapped(b)) for b in bodies), decoder=decoder) == ["g/n|m=2.5@0"]
    assert decoder.skipped == {"unreadable": 2, "payload too large": 1}


def test_arrays_are_channels_and_other_types_cost_nothing():
    birth = sparkplug(
        metric(name="when", datatype=13, long=NOW_MS),
        metric(name="file", datatype=18, bytes=b"ab"),
        metric(name="table", datatype=16, dataset=field(1, 0)),
        metric(name="torn", datatype=23, bytes=b"a"),
        metric(name="a", datatype=23, bytes=struct.pack("<2h", -3, 4)),
        metric(name="b", datatype=32, bytes=struct.pack("<IB", 2, 0b0100_0000)),
    )
    expected = ["g/n|a.0=-3@0", "g/n|a.1=4@0", "g/n|b.0=False@0", "g/n|b.1=True@0"]
    assert heard((NBIRTH, birth)) == expected


def test_a_template_member_keeps_its_type_and_a_metric_its_time():
    birth = metric(name="t", alias=1, datatype=19, template=metric(name="m", datatype=2))
    data = metric(alias=1, timestamp=NOW_MS - 500, template=metric(name="m", int=0xFFFF))
    assert heard((DBIRTH, sparkplug(birth)), (DDATA, sparkplug(data))) == ["g/n/d|t/m=-1@-0.5"]


def test_a_new_birth_replaces_the_aliases():
    old, new = (sparkplug(metric(name=name, alias=1, datatype=10)) for name in ("old", "new"))
    data = DDATA, sparkplug(metric(alias=1, double=2.0))
    assert heard((DBIRTH, old), (DBIRTH, new), data, (NBIRTH, session(1)), data) == [
        "g/n/d|new=2@0"
    ]


def test_only_the_death_of_the_present_session_takes_the_node_and_its_devices():
    decoder = decoder_with()
    born = DBIRTH, sparkplug(metric(name="m", datatype=10, double=1.0))
    assert heard((NBIRTH, session(4)), born, (NDEATH, session(3)), decoder=decoder)[1:] == []
    assert heard((DDEATH, sparkplug()), decoder=decoder) == ["g/n/d|=None"]
    assert heard((NDEATH, session(4)), decoder=decoder) == ["g/n/d|=None"]


def test_without_a_birth_a_named_metric_is_read_unless_its_sign_is_in_doubt():
    data = sparkplug(metric(name="a", int=5), metric(name="b", int=0xFFFF_FFFF))
    assert heard((NDATA, data)) == ["g/n|a=5@0"]


def test_commands_give_no_reading():
    assert heard(("spBv1.0/g/DCMD/n/d", sparkplug(metric(name="m", double=1.0)))) == []


def test_a_gap_in_the_sequence_is_counted_and_its_wrap_is_not():
    decoder = decoder_with()
    heard(*((NDATA, sparkplug(seq=seq)) for seq in (254, 255, 0, 0, 3)), decoder=decoder)
    assert decoder.skipped == {"Sparkplug sequence gap": 1}


def test_a_missed_birth_is_told_and_nothing_is_published_unasked():
    decoder = decoder_with()
    assert heard((DDATA, sparkplug(metric(alias=1, int=1))), decoder=decoder) == []
    assert "inputs.sparkplug_rebirth" in decoder.take_notices()[0]
    assert decoder.take_requests() == []


def test_a_rebirth_is_asked_for_once_a_minute_if_allowed():
    decoder = decoder_with(sparkplug_rebirth=True)
    data = sparkplug(metric(alias=1, int=1))
    heard((DDATA, data), (DDATA, data, 59), decoder=decoder)
    request = sparkplug(metric(name="Node Control/Rebirth", datatype=11, boolean=True))
    assert decoder.take_requests() == [("spBv1.0/g/NCMD/n", request)]
    heard((DDATA, data, 60), decoder=decoder)
    assert len(decoder.take_requests()) == 1


def test_births_are_forgotten_past_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "SPARKPLUG_METRICS", 10)
    decoder = decoder_with()
    for node in range(50):
        decoder.decode(message(f"{NBIRTH}{node}", sparkplug(metric(name="m", alias=1))))
    assert list(decoder.state.sparkplug.by_name) == [f"g/n{node}" for node in range(45, 50)]


def test_the_missing_extra_is_named(monkeypatch, request):
    request.addfinalizer(payload_class.cache_clear)
    payload_class.cache_clear()
    monkeypatch.setitem(sys.modules, "google.protobuf", None)
    decoder = decoder_with()
    assert heard((NBIRTH, session(0)), ("a/b/c", "1"), decoder=decoder) == ["b|c=1"]
    assert '".[sparkplug]"' in decoder.take_notices()[0]

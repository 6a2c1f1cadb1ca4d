"""Long tables, and the exports of other programs."""

import pytest

from streamlearn import files
from streamlearn.errors import InputError

PLANT = [
    ("pump/current", 1, 0),
    ("tank/level", 2, 0),
    ("pump/current", 3, 60),
    ("tank/level", 4, 60),
]


def table(header, row):
    cells = ({"p": n.split("/")[0], "s": n.split("/")[1], "v": v, "t": t} for n, v, t in PLANT)
    return "\n".join([header, *(row.format(**values) for values in cells)])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("time,process,sensor,value", "{t},{p},{s},{v}"),
        ("value,metric,Device ID,timestamp", "{v},{s},{p},{t}"),
        ("TagName,Timestamp,Value,Quality,Unit", "{p}/{s},{t},{v},Good,A"),
        ("id,time,topic,value,status", "{v},{t},{p}/{s},{v},ok"),
        ("time,id,value,unit", "{t},{p}/{s},{v},A"),
        ("Zeit;Messstelle;Wert", "{t};{p}/{s};{v}"),
        ("time,what,measured", "{t},{p}/{s},{v}"),
    ],
)
def test_long_tables(load, header, row):
    assert load(table(header, row)) == PLANT


@pytest.mark.parametrize("key", ["device", "room", "Anlage"])
def test_a_row_for_each_device(load, key):
    rows = f"time,{key},a,b\n0,x,1,2\n0,y,3,\n60,x,5,6\n60,y,7,8\n"
    assert load(rows)[:3] == [("x/a", 1, 0), ("x/b", 2, 0), ("y/a", 3, 0)]


def test_devices_that_never_share_a_time(load):
    assert load("time,device_id,a\n0,007,1\n1,8,2\n") == [("007/a", 1, 0), ("8/a", 2, 1)]
    assert load("time,sensor,value\n0,1,5\n1,2,6\n") == [("1/value", 5, 0), ("2/value", 6, 1)]


def test_rooms_that_take_turns(load):
    rows = "".join(f"{time},{'lab' if time % 2 else 'hall'},1\n" for time in range(30))
    assert load("time,room,a\n" + rows)[:2] == [("hall/a", 1, 0), ("lab/a", 1, 1)]


def test_a_device_that_first_appears_far_below(load, tiny_chunks):
    rows = "".join(f"{time},{room},1\n" for room in ("hall", "lab") for time in range(50))
    assert load("time,room,a\n" + rows)[:2] == [("hall/a", 1, 0), ("lab/a", 1, 0)]


def test_the_sensors_of_a_lone_device_are_processes(load):
    assert load("time,device,a,b\n0,x,1,2\n") == [("a/value", 1, 0), ("b/value", 2, 0)]


@pytest.mark.parametrize("header", ["time,machine,level", "time,state,value", "time,m/device,z"])
def test_a_sensor_that_speaks_in_words_is_no_key(load, header):
    assert [value for _, value, _ in load(f"{header}\n0,run,1\n60,idle,2\n")].count("idle") == 1


def test_rows_that_lost_their_seconds_stay_wide_and_in_order(load):
    rows = "".join(f"{t // 6 * 60},{'run' if t % 4 else 'idle'},{t}\n" for t in range(24))
    assert [v for name, v, _ in load("time,mode,a\n" + rows) if name == "a/value"] == [*range(24)]


def test_row_numbers_and_empty_columns_are_no_sensors(save):
    [batch] = files.read([save("time,No,NO,spare,\n0,1,0.5,,\n60,2,0.7,,\n")])
    assert batch.sensors == [("NO", "value")]


def test_bad_quality_is_no_measurement(load):
    rows = "time,tag,value,quality\n0,a,1,Good\n60,a,0,Bad_NotConnected\n"
    assert load(rows) == [("a/value", 1, 0), ("a/value", None, 60)]


def test_home_assistant(load):
    history = """entity_id,state,last_changed,current_temperature
sensor.flow,4.5,1970-01-01T00:00:00.000Z,
sensor.flow,unavailable,1970-01-01T00:02:00.000Z,
switch.pump,on,1970-01-01T00:01:00.250Z,
climate.hall,heat,1970-01-01T00:03:00.000Z,19.5
"""
    assert load(history) == [
        ("sensor.flow/value", 4.5, 0),
        ("switch.pump/value", True, 60.25),
        ("sensor.flow/value", None, 120),
        ("climate.hall/current_temperature", 19.5, 180),
        ("climate.hall/value", "heat", 180),
    ]


def test_influx_tables_with_different_columns(load):
    export = """#group,false,false,false,false,true,true,true
#datatype,string,long,dateTime:RFC3339,double,string,string,string
#default,_result,,,,,,
,result,table,_time,_value,_field,_measurement,room
,,0,1970-01-01T00:01:00Z,1.5,temp,air,hall
,,1,1970-01-01T00:00:00Z,2.5,temp,air,lab

#group,false,false,false,true,true,false,false
,result,table,_time,_measurement,host,running,speed
,,2,1970-01-01T00:00:00Z,fan,a,true,
"""
    assert load(export) == [
        ("air/lab/temp", 2.5, 0),
        ("fan/a/running", True, 0),
        ("air/hall/temp", 1.5, 60),
    ]
    assert load(export.replace(",", "; ")) == load(export)
    with pytest.raises(InputError, match="does not fit its header"):
        load(export + ",,2,1970\n")

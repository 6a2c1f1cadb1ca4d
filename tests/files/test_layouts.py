"""One small table, saved in many ways, always gives the same readings."""

import bz2
import gzip
import io
import lzma
import zipfile

import pandas as pd
import pytest

from streamlearn.errors import InputError

NOON = 1_773_403_200  # 2026-03-13 12:00 UTC
A, B = "2026-03-13 12:00:00", "2026-03-13 12:01:00"
CLEAN = f"time,pump/current,tank\n{A},1.5,20\n{B},2.5,1200\n"
READINGS = [
    ("pump/current", 1.5, NOON),
    ("tank/value", 20, NOON),
    ("pump/current", 2.5, NOON + 60),
    ("tank/value", 1200, NOON + 60),
]
HEADER, ROWS = CLEAN.split("\n", 1)
FORMS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows lines": CLEAN.replace("\n", "\r\n"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(" ", "T").replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": f"time;pump/current;tank\n{A};1,5;20\n{B};2,5;1.200\n",
    "quoted decimal commas": f'time,pump/current,tank\n{A},"1,5",20\n{B},"2,5",1.200\n',
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "spaced thousands": CLEAN.replace("1200", "1\u00a0200"),
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Plant report, March\n\n" + CLEAN,
    "dated title": f"{A} export\n" + CLEAN.replace(",", "\t"),
    "padded title": "Plant report,,\n,,\n" + CLEAN,
    "comments": "# Exported: 2026-03-14\n# By: a, b, c\n" + CLEAN,
    "details": f"Logger,X200,\nStarted,{A},\n{A},start,\nInterval,60,\n" + CLEAN,
    "commented header": "# " + CLEAN,
    "logger's header": f"TOA5,Hall,CR1000,123,v7,plant\n{HEADER}\nTS,A,cm\n,Avg,Avg\n{ROWS}",
    "comment between rows": CLEAN.replace(f"\n{B}", f"\n# paused\n{B}"),
    "units row": f"{HEADER}\nUTC,A,cm\n{ROWS}",
    "group row": "Details,Values,\n" + CLEAN,
    "empty rows": f"\n{HEADER}\n\n{A},1.5,20\n,,\n  \n{B},2.5,1200\n,,\n\n",
    "header again": CLEAN.replace(f"\n{B}", f"\n{HEADER}\n{B}"),
    "totals": CLEAN + "Total,4,1220\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in rows": f"{HEADER}\n" + ROWS.replace("\n", ",,,\n"),
    "reversed": f"tank,pump/current,time\n1200,2.5,{B}\n20,1.5,{A}\n",
    "pandas' index": f",time,pump/current,tank\n0,{A},1.5,20\n1,{B},2.5,1200\n",
    "unnamed time": CLEAN.replace("time", ""),
    "oddly named time": CLEAN.replace("time", "Aufzeichnung"),
    "R's row labels": f'"time","pump/current","tank"\n"1","{A}",1.5,20\n"2","{B}",2.5,1200\n',
    "date and time": "Date;Time;pump/current;tank\n13.3.26;12:00;1,5;20\n13.3.26;12:01;2,5;1200",
    "units in cells": f"{HEADER}\n{A},1.5 A,20cm\n{B},2.5 A,1200cm\n",
    "remarks": f"{HEADER},Remarks,id\n{A},1.5,20,checked,1\n{B},2.5,1200,,2\n",
    "second time column": f"{HEADER},time_local\n{A},1.5,20,{B}+01:00\n{B},2.5,1200,{B}+01:00\n",
    "two header rows": f",pump,pump,tank\ntime,current,idle,value\n{A},1.5,,20\n{B},2.5,,1200\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(load, form):
    assert load(FORMS[form]) == READINGS


def zipped(content, names=("a.csv",)):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        for name in names:
            file.writestr(name, content)
    return archive.getvalue()


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "ZIP": zipped}


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed(load, save, suffix):
    packed = PACKERS[suffix](CLEAN.encode())
    assert load(save(packed, f"a.csv.{suffix}")) == READINGS
    with pytest.raises(InputError, match="cannot be unpacked"):
        load(save(packed[:-12], f"b.csv.{suffix}"))


@pytest.mark.parametrize("indexed", [False, True])
def test_parquet(load, tmp_path, indexed):
    frame = pd.read_csv(io.StringIO(CLEAN), parse_dates=["time"])
    frame = frame.set_index("time").rename_axis(None) if indexed else frame
    frame.to_parquet(tmp_path / "a.parquet")
    assert load(tmp_path / "a.parquet") == READINGS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_needs_its_flag(load, encoding):
    content = CLEAN.replace("tank", "Kühler").encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        load(content)
    assert load(content, encoding=encoding)[0] == ("Kühler/value", 20, NOON)


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("site/pump/current", "site/pump/current"),
        ("flow (L/min)", "flow (L/min)/value"),
        ("pump/", "pump/value"),
        ("Cafe\u0301 ", "Caf\u00e9/value"),
        ("T", "T/value"),
        ("cycle/time", "cycle/time"),
        ("7", "7/value"),
        ("", "column 2/value"),
    ],
)
def test_names(load, heading, name):
    assert (name, 1, 0) in load(f"time,{heading},z\n0,1,2\n60,3,4\n")


def test_a_repeated_heading_is_another_sensor(load):
    assert load("time,a,a\n0,1,2\n") == [("a/value", 1, 0), ("a (2)/value", 2, 0)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        (ROWS, "no header"),
        ("level\n1\n2\n", "no header"),
        ("a,b\n1,2\n3,4\n", "--time-column.*--static"),
        (f"time,a\n{A},1,5\n{B},2,5\n", "more cells"),
        ("time,a\n0,1,5\n60,2,5\n", "more cells"),
        (CLEAN + f"{B},1,2,3,4,5\n", "more cells"),
        (CLEAN * 200 + f'{B},"1,2\n', "quote"),
        ("date,hour,a\n2026-03-13,0,1\n2026-03-13,1,2\n", "14:30.*--time-column"),
        (f"time,remarks\n{A},fine\n", "no column of values"),
        (f"time,a,time,b\n{A},1,{B},2\n", "several columns of times"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_file_and_the_cause(load, content, cause):
    with pytest.raises(InputError, match=f"readings.csv.*{cause}"):
        load(content)


def test_paths_that_cannot_be_read(load, save, tmp_path):
    for path, cause in [
        (tmp_path / "absent.csv", "No such file"),
        (tmp_path, "folder"),
        (save(b"PK", "a.xlsx"), "cannot be read as a workbook"),
        (save(b"not parquet", "a.parquet"), "as Parquet"),
        (save(zipped(CLEAN, "ab"), "a.zip"), "2 files"),
    ]:
        with pytest.raises(InputError, match=cause):
            load(path)


@pytest.mark.parametrize("option", ["encoding", "timezone", "time_column"])
def test_a_bad_option_is_named(load, option):
    with pytest.raises(InputError, match=f"--{option.replace('_', '-')} 'nonesuch'"):
        load(CLEAN, **{option: "nonesuch"})


@pytest.mark.parametrize("cell", ["1.5", "idle"])
def test_hundreds_of_columns_load_with_no_warning(load, cell):
    header = ",".join(f"p{n}/x" for n in range(350))
    rows = "".join(f"{NOON + 60 * n}{f',{cell}' * 350}\n" for n in range(3))
    assert len(load(f"time,{header}\n{rows}")) == 3 * 350

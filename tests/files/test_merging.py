"""Order: rows, columns, chunks and files can come in any, and the readings are the same."""

import random

import numpy as np
import pandas as pd
import pytest

from streamlearn import files
from streamlearn.errors import InputError

NAMES = ["a/x", "a/y", "a b/x", "b/x"]


def plant(seed):
    """Rows of cells, and their readings as a plain sort orders them."""
    rng = random.Random(seed)
    times = rng.sample(range(1_000), 150)
    rows = [(t, {n: rng.choice([rng.random(), "idle", "", 7]) for n in NAMES}) for t in times]
    readings = [(name, v, t) for t, cells in rows for name, v in cells.items() if v != ""]
    return rows, sorted(readings, key=lambda reading: (reading[2], reading[0].split("/")))


def wide(rows, names):
    lines = [["time", *names], *([t, *(cells[n] for n in names)] for t, cells in rows)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_chunked_and_split(load, save, tiny_chunks, seed):
    rows, readings = plant(seed)
    assert load(wide(rows, NAMES[::-1])) == readings
    assert load(save(wide(rows[:70], NAMES), "1.csv"), wide(rows[70:], NAMES)) == readings
    assert load(save(wide(rows, NAMES[2:]), "1.csv"), wide(rows, NAMES[:2])) == readings
    long = [f"{name},{value},{time}\n" for name, value, time in readings]
    random.Random(seed).shuffle(long)
    assert load("tag,value,time\n" + "".join(long)) == readings


def test_a_large_file_comes_in_small_pieces_with_rising_progress(save, tiny_chunks):
    rows, readings = plant(0)
    done = []
    sizes = [len(b) for b in files.read([save(wide(rows, NAMES))], progress=done.append)]
    assert sum(sizes) == len(readings)
    assert max(sizes) < len(readings) / 5
    assert done == sorted(done)
    assert done[0] < 0.5
    assert done[-1] == 1


def test_files_that_follow_or_repeat_each_other_share_their_sensors(load, save):
    first = save("time,temp\n0,1\n60,2\n", "jan.csv")
    for rest in "120,3\n180,4\n", "0,1\n60,2\n120,3\n":
        assert {name for name, _, _ in load(first, "time,temp\n" + rest)} == {"temp/value"}


@pytest.mark.parametrize(
    ("names", "processes"),
    [
        (["pump.csv", "tank.csv"], ["pump", "tank"]),
        (["a/log.csv", "b/log.csv"], ["a/log", "b/log"]),
    ],
)
def test_files_that_disagree_are_different_processes(load, save, caplog, names, processes):
    paths = [save(f"time,temp\n0,{n}\n60,{n}\n", name) for n, name in enumerate(names)]
    assert load(*paths)[:2] == [(f"{name}/temp", n, 0) for n, name in enumerate(processes)]
    assert "each file is read as a process" in caplog.text


def frame_readings(frame):
    return [(r.process, r.sensor, r.value, r.time) for b in files.frame_batches(frame) for r in b]


MOMENTS = pd.to_datetime([60, 120], unit="s")


@pytest.mark.parametrize(
    "index",
    [
        MOMENTS,
        MOMENTS.tz_localize("UTC").tz_convert("Asia/Tokyo"),
        MOMENTS.to_period("min"),
        MOMENTS.astype(str),
        pd.to_timedelta([60, 120], unit="s"),
        pd.Index([60.0, 120.0]),
        pd.Index([60, 120], name="time"),
        pd.RangeIndex(60, 180, 60),
    ],
    ids=lambda index: str(index.dtype),
)
def test_a_frame_with_time_in_its_index_or_a_column(index):
    frame = pd.DataFrame({"pump/on": [True, False]}, index)
    expected = [("pump", "on", True, 60), ("pump", "on", False, 120)]
    assert frame_readings(frame) == expected
    assert frame_readings(frame.reset_index(names="time")) == expected


def test_a_frame_of_every_kind_of_column():
    columns = {
        ("a", "counts"): pd.array([1, None], "Int64"),
        ("a", "levels"): pd.Categorical(["low", None]),
        ("b", "mixed"): [True, 1],
        ("b", "numbers"): [np.inf, np.float32(0.5)],
    }
    frame = pd.DataFrame(columns, MOMENTS)
    before = frame.copy()
    assert [repr(value) for _, _, value, _ in frame_readings(frame)] == [
        *("1.0", "'low'", "True", "1.0", "0.5")
    ]
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("index", [None, [0, 1, 3]])
def test_row_numbers_are_no_times(index):
    with pytest.raises(InputError, match="holds times"):
        frame_readings(pd.DataFrame({"a": [3.0, 1, 2], "b": 1}, index))


def test_static_samples(save):
    first = save("Survey\n\n;smoker;pain\n0;yes;none\n1;no;\n;;\n", "1.csv")
    second = save("pain,smoker\nmild,yes\n", "2.csv")
    assert files.read_static([first, second]).fillna("?").to_dict("list") == {
        "smoker": ["yes", "no", "yes"],
        "pain": ["none", "?", "mild"],
    }
    with pytest.raises(InputError, match="'age' is in only one"):
        files.read_static([first, save("pain,smoker,age\nmild,yes,3\n")])

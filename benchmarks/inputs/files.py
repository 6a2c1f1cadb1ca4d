"""Files to readings in time order, from Python, beside the quickest call of pandas."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.hmm import quickest
from streamlearn import files as reading

SIZES = {"small": (1_440, 6), "large": (20_160, 50)}
"""Steps and sensors. The forms that take a line for each reading get a fifth of the steps."""


def table(steps, sensors):
    times = pd.date_range("2026-01-13", periods=steps, freq="min", tz="UTC", name="time")
    values = np.random.default_rng(0).normal(20, 5, (steps, sensors)).round(2)
    return pd.DataFrame(values, times, [f"pump{n // 3}/s{n % 3}" for n in range(sensors)])


def _long(frame):
    rows = frame[: len(frame) // 5].rename_axis(columns="sensor").stack().rename("value")
    return rows.reset_index()


def wide_csv(frame, folder):
    frame.to_csv(path := folder / "wide.csv", date_format="%Y-%m-%dT%H:%M:%SZ")
    return path, frame.size, "pyarrow", lambda: pd.read_csv(path, engine="pyarrow")


def european_csv(frame, folder):
    form = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M:%S"}
    frame.to_csv(path := folder / "european.csv", **form)
    return (
        path,
        frame.size,
        "pandas, told the format",
        lambda: pd.read_csv(path, parse_dates=[0], **form),
    )


def long_csv(frame, folder):
    (rows := _long(frame)).to_csv(path := folder / "long.csv", index=False)
    return path, len(rows), "pyarrow", lambda: pd.read_csv(path, engine="pyarrow")


def influx_csv(frame, folder):
    rows = _long(frame).set_axis(["_time", "_field", "_value"], axis=1)
    rows = rows.assign(table=0, _measurement="plant")
    rows.to_csv(path := folder / "influx.csv", index=False, date_format="%Y-%m-%dT%H:%M:%SZ")
    return path, len(rows), "pyarrow", lambda: pd.read_csv(path, engine="pyarrow")


def parquet(frame, folder):
    frame.to_parquet(path := folder / "wide.parquet")
    return path, frame.size, "pyarrow", lambda: pd.read_parquet(path)


def excel(frame, folder):
    rows = frame[: len(frame) // 5].tz_localize(None)
    rows.to_excel(path := folder / "wide.xlsx")
    return path, rows.size, "pandas, calamine", lambda: pd.read_excel(path, engine="calamine")


def recording(frame, folder):
    lines = [
        json.dumps({"received": time.timestamp(), "topic": f"site/{name}", "payload": str(value)})
        for time, name, value in _long(frame).itertuples(index=False)
    ]
    (path := folder / "traffic.jsonl").write_text("\n".join(lines))
    return path, len(lines), "json.loads", lambda: [*map(json.loads, path.read_text().split("\n"))]


FORMS = {
    "Wide CSV": wide_csv,
    "European CSV": european_csv,
    "Long CSV": long_csv,
    "InfluxDB CSV": influx_csv,
    "Parquet": parquet,
    "Excel": excel,
    "Recording": recording,
}


def files():
    with tempfile.TemporaryDirectory() as folder:
        for name, form in FORMS.items():
            for size in SIZES.values():
                yield _timed(name, *form(table(*size), Path(folder)))
        for name, form in ("CSV", wide_csv), ("Parquet", parquet):
            yield _timed(f"{name}, 3,000 columns", *form(table(600, 3_000), Path(folder)))


def _timed(name, path, readings, peer, parse):
    def read():
        assert sum(map(len, reading.read([path]))) == readings, name

    ours, theirs = quickest(read, parse, rounds=3)
    return f"{name}: {readings:,}", ours, peer, theirs

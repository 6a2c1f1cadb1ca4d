import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tests.brokers import PATIENCE_S

COMMAND = [sys.executable, "-m", "streamlearn"]


@pytest.fixture
def cli(tmp_path):
    """Runs a command to its end, in the test's own folder."""

    def cli(*arguments, status=0):
        command = [*COMMAND, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, timeout=3 * PATIENCE_S
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return cli


@pytest.fixture
def start(tmp_path):
    """Starts a command. Its `output()` is all that it has printed so far."""
    started = []

    def start(*arguments):
        log = tmp_path / f"output-{len(started)}.txt"
        with log.open("w") as file:
            command = [*COMMAND, *map(str, arguments)]
            process = subprocess.Popen(
                command, cwd=tmp_path, stdout=file, stderr=file, start_new_session=True
            )
        process.output = log.read_text
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def plant_csv(tmp_path):
    """1,500 minutes in which a valve follows a pump by 3 minutes, and a fan goes its own way."""
    rng = np.random.default_rng(0)
    pump, fan = np.cumsum(rng.random((2, 1_500)) < 0.08, axis=1) % 2
    levels = {"pump/current": 10 * pump, "valve/flow": 5 * np.roll(pump, 3), "fan": 20 * fan}
    table = pd.DataFrame(levels, pd.date_range("2024-03-04", periods=1_500, freq="min", tz="UTC"))
    path = tmp_path / "plant.csv"
    (table + rng.normal(0, 0.3, table.shape)).round(2).to_csv(path, index_label="time")
    return path

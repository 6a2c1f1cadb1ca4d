"""How fast the graph is learned, beside other libraries, as a Markdown table.

    python -m benchmarks.learning SHARED [ROW...]

Every plant is the yardstick's `machines`, and every learner searches delays up to 10 steps. Times
are by the clock, so run it on an idle machine. It needs Linux and the "peers" extra. The exit
status is 1 if a target is missed.
"""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.accuracy.table import Row, print_table
from benchmarks.accuracy.yardstick import PROCESSES, STEPS, Truth, Yardstick, parse_command
from streamlearn import files, learn
from streamlearn.config.durations import Span
from streamlearn.config.settings import Settings
from streamlearn.graph import Graph
from streamlearn.pipeline import Pipeline
from streamlearn.structure import learn_structure
from streamlearn.structure.memory import Memory

MAX_DELAY, NEW_STEPS, LATER_JOBS, STEP_S = 10, 60, 5, 60


class Time(NamedTuple):
    clock_s: float
    cpu_s: float

    def __str__(self) -> str:
        return f"{self.clock_s:.3g} s ({self.cpu_s:.3g} s of CPU)"


def timed(call: Callable[[], object], repeats: int = 1) -> Time:
    """The median call."""
    times = []
    for _ in range(repeats):
        clock, cpu = time.perf_counter(), time.process_time()
        call()
        times.append(Time(time.perf_counter() - clock, time.process_time() - cpu))
    return sorted(times)[repeats // 2]


def beside(measure: str, ours: Time, theirs: Time, least: float | None) -> Row:
    ratio = theirs.clock_s / ours.clock_s
    figure = f"{ours} against {theirs}: {ratio:.3g} times as fast"
    if least is None:
        return Row(measure, "", figure)
    return Row(measure, f"≥ {least:g} times as fast", figure, ratio >= least)


def machines(yardstick: Yardstick, processes: int, steps: int) -> tuple[pd.DataFrame, Truth]:
    scenario = yardstick.scenario("machines", 0, processes, steps)
    times = pd.date_range("2024-01-01", periods=steps, freq=f"{STEP_S}s", tz="UTC", name="time")
    edges = [{"source": s, "target": t, "delay_steps": d} for s, t, d in scenario.edges]
    return pd.DataFrame(scenario.columns, times), {"edges": edges, "step_seconds": STEP_S}


def as_peers_take_it(yardstick: Yardstick, frame: pd.DataFrame) -> list[Any]:
    """Their reading and cleaning is not timed."""
    with TemporaryDirectory() as folder:
        frame.to_csv(Path(folder) / "readings.csv")
        return list(yardstick.module("peers").load(Path(folder)).values())


def warm_time(frame: pd.DataFrame, repeats: int = 5) -> Time:
    learn(frame, max_delay=MAX_DELAY)
    return timed(lambda: learn(frame, max_delay=MAX_DELAY), repeats)


def frame_to_graph(
    peer: str, least: float, repeats: int, yardstick: Yardstick, steps: int = STEPS
) -> Iterator[Row]:
    frame, _ = machines(yardstick, PROCESSES, steps)
    search, readings = getattr(yardstick.module("peers"), peer), as_peers_take_it(yardstick, frame)
    ours, theirs = warm_time(frame), timed(lambda: search(readings, STEP_S, MAX_DELAY), repeats)
    measure = f"DataFrame to graph, {PROCESSES} processes by {steps:,} steps, beside `{peer}`"
    yield beside(measure, ours, theirs, least)


class Jobs:
    """The service's pipeline and its periodic job, on a history that is `steps` long."""

    def __init__(self, steps: int) -> None:
        self._settings = Settings(max_delay=Span(MAX_DELAY), history=Span(steps))
        self._pipeline = Pipeline(self._settings, live=False)
        self._memory = Memory()
        self.graph: Graph

    def add(self, frame: pd.DataFrame) -> None:
        for batch in files.frame_batches(frame):
            self._pipeline.add_readings(batch)

    def run(self, warm: bool = True) -> None:
        history, previous = self._pipeline.history(), self._memory if warm else None
        assert history
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            model = learn_structure(history, self._settings, pool.map, previous=previous)
        self.graph, self._memory = model.graph, model.memory

    def later_time(self, frame: pd.DataFrame) -> Time:
        """Of the median job, as `frame` comes in a little at a time."""
        times = []
        for start in range(0, len(frame), NEW_STEPS):
            self.add(frame[start : start + NEW_STEPS])
            times.append(timed(self.run))
        return sorted(times)[len(times) // 2]


def later_job(yardstick: Yardstick, processes: int = 100, steps: int = STEPS) -> Iterator[Row]:
    frame, truth = machines(yardstick, processes, steps + LATER_JOBS * NEW_STEPS)
    jobs = Jobs(steps)
    jobs.add(frame[:steps])
    jobs.run()
    ours = jobs.later_time(frame[steps:])
    peers, readings = yardstick.module("peers"), as_peers_take_it(yardstick, frame[-steps:])
    job = f"The job after {NEW_STEPS} new steps, {processes} processes"
    # The yardstick's `granger` takes three components of each process.
    for most, least in (3, 10), (1, None):
        series = np.hstack([peers.components(process, STEP_S, most) for process in readings])
        theirs = timed(partial(peers.VAR(series).fit, MAX_DELAY))
        yield beside(f"{job}, beside a VAR refit on {series.shape[1]} series", ours, theirs, least)
    warm = yardstick.score(jobs.graph, truth)["f1"]
    jobs.run(warm=False)
    cold = yardstick.score(jobs.graph, truth)["f1"]
    yield Row(f"{job}, F1", f"≥ {cold:.3f}, a search from nothing", f"{warm:.3f}", warm >= cold)


def _run_site(folder: Path, steps: int) -> tuple[Time, Time, Time, float, list[Graph]]:
    """Has a process to itself and reads the plant in pieces, so that the memory is its own."""
    *pieces, later = sorted(folder.iterdir())
    learn(pd.read_pickle(pieces[0]).iloc[:, :20])  # Loads the kernels.
    jobs = Jobs(steps)

    def take_in() -> None:
        for piece in pieces:
            jobs.add(pd.read_pickle(piece))

    taking_in, first, first_graph = timed(take_in), timed(jobs.run), jobs.graph
    later_time = jobs.later_time(pd.read_pickle(later))
    # getrusage's peak would include the parent's.
    [peak_kib] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return taking_in, first, later_time, int(peak_kib) * 1024 / 1e9, [first_graph, jobs.graph]


def site(yardstick: Yardstick, processes: int = 1_000, steps: int = STEPS) -> Iterator[Row]:
    frame, truth = machines(yardstick, processes, steps + LATER_JOBS * NEW_STEPS)
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        for start in range(0, steps, 500):
            frame[start : min(start + 500, steps)].to_pickle(Path(folder) / f"{start:09}")
        frame[steps:].to_pickle(Path(folder) / "later")
        del frame
        taking_in, first, later, gb, graphs = fresh.submit(_run_site, Path(folder), steps).result()
    size = f"{processes:,} processes by {steps:,} steps"
    figure = f"{taking_in} to take the readings in, then {first}"
    yield Row(f"{size}, first graph", "≤ 60 s", figure, taking_in.clock_s + first.clock_s <= 60)
    yield Row(f"{size}, later graphs", "≤ 10 s", str(later), later.clock_s <= 10)
    yield Row(f"{size}, peak memory", "< 1.5 GB", f"{gb:.2f} GB", gb < 1.5)
    f1 = [yardstick.score(graph, truth)["f1"] for graph in graphs]
    yield Row(f"{size}, F1", "≥ 0.95", f"{f1[0]:.3f} first, {f1[1]:.3f} later", min(f1) >= 0.95)


def more_steps(yardstick: Yardstick, steps: int = STEPS) -> Iterator[Row]:
    frame, _ = machines(yardstick, PROCESSES, 10 * steps)
    short, long = warm_time(frame[:steps]), warm_time(frame, repeats=1)
    ratio = long.clock_s / short.clock_s
    figure = f"{long} against {short}: {ratio:.3g} times"
    yield Row(f"{10 * steps:,} steps, beside {steps:,}", "≤ 12 times the time", figure, ratio <= 12)


def cluster(yardstick: Yardstick, processes: int = 100) -> Iterator[Row]:
    from distributed import LocalCluster

    frame, _ = machines(yardstick, processes, STEPS)
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as dask:
        spread = partial(learn, frame, max_delay=MAX_DELAY, scheduler=dask.scheduler_address)
        same = spread().edges == learn(frame, max_delay=MAX_DELAY).edges
        figure = f"{timed(spread, 3).clock_s:.3g} s against {warm_time(frame, 3).clock_s:.3g} s"
    yield Row(
        f"{processes} processes, two Dask workers beside two threads",
        "The same edges",
        figure,
        same,
    )


def _command_s(*words: str | Path) -> float:
    """The first run fills the caches."""

    def run() -> None:
        ended = subprocess.run(words, capture_output=True, text=True)
        if ended.returncode:
            raise SystemExit(f"{' '.join(map(str, words))} failed:\n{ended.stderr}")

    run()
    return median(timed(run).clock_s for _ in range(5))


def command_line(yardstick: Yardstick) -> Iterator[Row]:
    program = Path(sys.executable).with_name("streamlearn")
    ours, bare = _command_s(program, "--help"), _command_s(sys.executable, "-c", "pass")
    figure = f"{ours:.2f} s; Python alone starts in {bare:.2f} s"
    yield Row("`streamlearn --help`", "≤ 0.3 s", figure, ours <= 0.3)
    with TemporaryDirectory() as folder:
        yardstick.write(yardstick.scenario("machines", 0, 6, 1_440), Path(folder))
        delay = "--max-delay", str(MAX_DELAY)
        ours = _command_s(program, "learn", Path(folder) / "readings.csv", *delay)
        peers = yardstick.shared / "yardstick" / "peers.py"
        theirs = _command_s(sys.executable, peers, "granger", folder, *delay)
    figure = f"{ours:.2f} s; `granger` takes {theirs:.2f} s"
    yield Row("`streamlearn learn`, 6 processes by 1,440 steps", "≤ 3 s", figure, ours <= 3)


ROWS: dict[str, Callable[[Yardstick], Iterator[Row]]] = {
    "granger": partial(frame_to_graph, "granger", 1, 5),
    "tigramite": partial(frame_to_graph, "pcmci_plus", 40, 1),
    "job": later_job,
    "20": partial(site, processes=20),
    "100": partial(site, processes=100),
    "site": site,
    "steps": more_steps,
    "cluster": cluster,
    "commands": command_line,
}


def main() -> int:
    yardstick, names = parse_command(__doc__, ROWS)
    return 0 if print_table(row for name in names for row in ROWS[name](yardstick)) else 1


if __name__ == "__main__":
    raise SystemExit(main())

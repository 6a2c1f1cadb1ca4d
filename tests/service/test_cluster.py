"""A real Dask scheduler and worker processes, all on loopback."""

import os
import pickle
import socket
import subprocess
import sys
import time
from collections import Counter, namedtuple
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info
from typer.testing import CliRunner

import streamlearn
from streamlearn.cli.app import app
from streamlearn.config.loading import load_settings
from streamlearn.config.settings import Settings
from streamlearn.errors import ClusterError, ConfigError
from streamlearn.files import write_readings
from streamlearn.pipeline import Pipeline
from streamlearn.service.pool import job_map
from streamlearn.simulate import load_plant
from streamlearn.structure import learn_structure
from tests.brokers import PATIENCE_S, free_port

distributed = pytest.importorskip("distributed")

# With a wildcard address, Dask would look for a route to the internet.
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SETTINGS = {
    "OPENBLAS_NUM_THREADS": "2",  # So that there is something to limit.
    # Now and then it drops an idle worker's copy of the function, and the tests count copies.
    "DASK_DISTRIBUTED__SCHEDULER__ACTIVE_MEMORY_MANAGER__START": "False",
}


class Dask:
    def __init__(self):
        self.url, self.workers = f"tcp://127.0.0.1:{(port := free_port())}", []
        self.scheduler = self._start("scheduler", "--port", str(port))
        self.wait_for(0)

    def _start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        environ = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
        return subprocess.Popen(command, env=environ | SETTINGS)

    def wait_for(self, workers):
        while len(self.workers) < workers:
            self.workers.append(self._start("worker", self.url, "--no-nanny", "--nthreads", "1"))
        with distributed.Client(self.url, timeout=PATIENCE_S, set_as_default=False) as client:
            if workers:
                client.wait_for_workers(workers, PATIENCE_S)

    def kill_worker(self):
        with self.workers.pop() as worker:
            worker.kill()

    def stop(self):
        while self.workers:
            self.kill_worker()
        with self.scheduler:
            self.scheduler.kill()


@pytest.fixture(scope="module")
def dask():
    cluster = Dask()
    yield cluster
    cluster.stop()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("streamlearn.service.cluster._PATIENCE_S", 2)


@pytest.fixture(scope="module")
def history():
    pipeline = Pipeline(bounded=False, live=False)
    for batch in load_plant("production-line").run(steps=1_500):
        pipeline.add(batch)
    return pipeline.history()


@pytest.fixture
def plant_csv(tmp_path):
    write_readings(load_plant("production-line").run(steps=100), tmp_path / "plant.csv")
    return tmp_path / "plant.csv"


Pair = namedtuple("Pair", "left right")


class Witness:
    """Tells which copy of itself was called, and how."""

    def __init__(self):
        self.ballast = np.zeros(2_000_000)  # Past the size at which Dask warns.

    def __setstate__(self, state):
        self.copy = os.getpid(), time.monotonic_ns()

    @cached_property
    def blas_threads(self):
        return {pool["num_threads"] for pool in threadpool_info()}

    def __call__(self, number, pair):
        task = distributed.get_worker().get_current_task()
        return number + pair.right, self.copy, task, self.blas_threads


def test_the_function_travels_once_and_small_items_travel_together(dask):
    dask.wait_for(2)
    with job_map(dask.url) as spread:
        answers = list(spread(Witness(), range(300), [Pair(0, 1000)] * 300))
        assert list(spread(abs, [])) == []
    sums, copies, tasks, blas_threads = zip(*answers, strict=True)
    assert sums == tuple(range(1000, 1300))
    assert set(Counter(pid for pid, _ in set(copies)).values()) == {1}
    assert len(set(tasks)) < 100
    assert set().union(*blas_threads) == {1}


def test_the_graph_is_the_local_one_though_a_worker_is_killed(dask, history):
    with job_map(None) as spread:
        local = learn_structure(history, Settings(), spread).graph

    def kill_one(stage, done, total):
        if stage.startswith("Search") and done < total and len(dask.workers) == 2:
            dask.kill_worker()

    dask.wait_for(2)
    with job_map(dask.url) as spread:
        remote = learn_structure(history, Settings(), spread, kill_one).graph
    assert len(dask.workers) == 1
    assert len(local.edges) > 3
    assert remote == local


def test_an_unreachable_scheduler_is_named_by_the_api_and_the_command(impatient, plant_csv):
    url = f"tcp://127.0.0.1:{free_port()}"
    with pytest.raises(ClusterError, match=f"Cannot reach .* at {url}"):
        streamlearn.study(plant_csv, scheduler=url)
    failure = CliRunner().invoke(app, ["learn", str(plant_csv), "--scheduler", url]).exception
    assert isinstance(failure, ClusterError)


def test_no_password_is_sent(history):
    sent = []

    def spread(function, *sequences):
        sent.append(pickle.dumps((function, sequences)))
        return map(function, *sequences)

    settings = load_settings(overrides={"broker": "mqtt://user:open-sesame@127.0.0.1"})
    assert b"open-sesame" in pickle.dumps(settings)
    learn_structure(history, settings, spread)
    assert sent and not any(b"open-sesame" in work for work in sent)


def test_an_error_in_a_worker_is_raised_as_it_is(dask):
    dask.wait_for(1)
    with pytest.raises(ZeroDivisionError), job_map(dask.url) as spread:
        list(spread(partial(divmod, 1), [1, 0]))


def test_a_worker_with_another_version_is_named(dask, monkeypatch):
    dask.wait_for(1)
    monkeypatch.setattr("streamlearn.service.cluster._VERSION", "99")
    with pytest.raises(ClusterError, match="Install streamlearn 99 for"), job_map(dask.url):
        pass


def test_the_job_ends_when_the_last_worker_dies(dask, impatient):
    dask.wait_for(1)
    with pytest.raises(ClusterError, match="has no worker"), job_map(dask.url) as spread:
        results = spread(time.sleep, [0, PATIENCE_S])
        next(results)
        while dask.workers:
            dask.kill_worker()
        next(results)


def test_the_job_ends_when_the_scheduler_dies(impatient):
    dask = Dask()
    try:
        dask.wait_for(1)
        with pytest.raises(ClusterError, match="Lost the Dask"), job_map(dask.url) as spread:
            results = spread(time.sleep, [0, PATIENCE_S])
            next(results)
            dask.stop()
            next(results)
    finally:
        dask.stop()


def test_a_port_that_says_nothing_is_given_up(impatient):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ClusterError, match="no answer"), job_map(url):
            pass


def test_tls_needs_certificates():
    url = f"tls://127.0.0.1:{free_port()}"
    with pytest.raises(ClusterError, match="needs certificates"), job_map(url):
        pass


@pytest.mark.parametrize("written", ["host", "http://host:8787", "tcp://:1", "tcp://host:99999", 4])
def test_what_is_no_scheduler_is_refused(written):
    with pytest.raises(ConfigError, match="scheduler: this is no Dask scheduler"):
        load_settings(overrides={"scheduler": written})


def test_the_scheme_may_be_left_out():
    settings = load_settings(environ={"STREAMLEARN_SCHEDULER": "host:8786"})
    assert settings.scheduler == "tcp://host:8786"

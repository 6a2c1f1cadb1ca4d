"""How long each question takes through each interface, about the process with most upstream."""

import subprocess
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

import networkx as nx
import pandas as pd

import streamlearn
from benchmarks.accuracy.table import Row
from benchmarks.questions.plants import random_plant, run
from streamlearn.errors import NotReadyError
from tests.brokers import Mosquitto, free_port
from tests.service.rig import COMMAND, Service

SIZES = (6, 2_000), (100, 10_080)
_MAX_DELAY, _SINCE, _REPEATS = "10m", "6h", 5


def speed_rows(_):
    streamlearn.study(_table(*SIZES[0]), max_delay=_MAX_DELAY).timeline()  # Loads the kernels.
    for size in SIZES:
        table, name = _table(*size), "{} processes, {:,} steps".format(*size)
        study = streamlearn.study(table, max_delay=_MAX_DELAY)
        graph = study.graph().to_networkx()
        process = max(graph, key=lambda node: len(nx.ancestors(graph, node)))
        for question, ask in _questions(study, process).items():
            yield Row(f"{name}: {question}, Python", "", _first_and_again(ask))
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(path := Path(folder, "plant.csv"))
            for measure, figure in _of_a_service(path, process):
                yield Row(f"{name}: {measure}", "", figure)
            for words in _commands(process) if size == SIZES[0] else ():
                ask = partial(_command, *words, path, "--max-delay", _MAX_DELAY)
                yield Row(f"{name}: {words[0]}, command on a file", "", _ms(_seconds(ask)))


def _table(processes, steps):
    history = run(random_plant(0, processes), 0, steps)[0]
    columns = {
        f"{process}/{column.sensor}": column.values
        for process, window in history.windows.items()
        for column in window
        if not column.words
    }
    return pd.DataFrame(columns, pd.to_datetime(history.times, unit="s", utc=True).rename("time"))


def _questions(asked, process):
    return {
        "why": partial(asked.why, process),
        "forecast": partial(asked.forecast, process),
        "changes": partial(asked.changes, _SINCE),
        "alerts": asked.timeline,
    }


def _commands(process):
    return ("why", process), ("forecast", process), ("changes", "--since", _SINCE), ("alerts",)


def _of_a_service(path, process):
    broker, address = Mosquitto(path.parent).start(), f"127.0.0.1:{free_port()}"
    remote = streamlearn.RemoteService(address)
    try:
        with Service(path.parent, broker.url, "--max-delay", _MAX_DELAY) as service:
            service.start("--http", address, "--warm-start", path)
            while not _has_a_model(remote):
                assert service.process.poll() is None, service.log
                time.sleep(0.2)
            for question, ask in _questions(remote, process).items():
                yield f"{question}, HTTP", _first_and_again(ask)
            for words in _commands(process):
                ask = partial(_command, *words, "--http", address)
                yield f"{words[0]}, command to a service", _ms(_typical(ask))
    finally:
        broker.stop()


def _has_a_model(remote):
    with suppress(NotReadyError):
        return bool(remote.why(remote.graph().nodes[0].id))


def _command(*words):
    subprocess.run([*COMMAND, *words], check=True, capture_output=True)


def _first_and_again(ask):
    return f"{_ms(_seconds(ask))}, then {_ms(_typical(ask))}"


def _typical(ask):
    return median(_seconds(ask) for _ in range(_REPEATS))


def _seconds(ask):
    began = time.perf_counter()
    ask()
    return time.perf_counter() - began


def _ms(seconds):
    return f"{1_000 * seconds:,.0f} ms"

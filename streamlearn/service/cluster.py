"""The job's `map` on a Dask cluster.

The function may hold the whole network, so it travels once to each worker (or twice, if Dask tidies
it away from an idle one). The scheduler keeps a copy, and so a worker that dies costs only its
tasks, which the others run again.
"""

import asyncio
import math
import pickle
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any, TypeAlias

import dask.config
from distributed import Client, Future, KilledWorker, Security, wait
from distributed.comm import core as comm
from threadpoolctl import threadpool_limits

from streamlearn.config.scheduler import Scheduler
from streamlearn.errors import ClusterError
from streamlearn.structure.work import Map, Nearby

Task: TypeAlias = "Future[Any]"

_VERSION = version("streamlearn")
_TASK_S = 0.1  # Dask itself spends 5 to 8 ms on a task.
_PATIENCE_S = 10
"""For the scheduler to answer, and for a worker to join a cluster that has none."""
_ANY_SIZE = {"distributed.admin.large-graph-warning-threshold": "1 TB"}


@contextmanager
def connect(scheduler: Scheduler, nearby: Map) -> Iterator["Cluster"]:
    _check_answers(scheduler)
    client = Client(scheduler, timeout=_PATIENCE_S, set_as_default=False)
    try:
        with dask.config.set(_ANY_SIZE), client.as_current():
            yield Cluster(client, scheduler, nearby)
    except KilledWorker:
        raise ClusterError(
            f"Workers of {scheduler} keep dying on one task. They may be short of memory."
        ) from None
    except (CancelledError, comm.CommClosedError, ConnectionError):
        raise ClusterError(f"Lost the Dask scheduler at {scheduler} during the job.") from None
    finally:
        client.close()


def _check_answers(scheduler: Scheduler) -> None:
    """Dask's client would wait for ever on a port that accepts and then says nothing."""
    if scheduler.startswith("tls:") and not dask.config.get("distributed.comm.tls.ca-file"):
        raise ClusterError(
            f"{scheduler} needs certificates. Name them in Dask's own settings, under "
            "distributed.comm.tls: ca-file, client.cert and client.key."
        )

    async def greet() -> None:
        security = Security().get_connection_args("client")
        async with asyncio.timeout(_PATIENCE_S + 1):
            await (await comm.connect(scheduler, _PATIENCE_S, **security)).close()

    try:
        with ThreadPoolExecutor(1) as thread:  # A notebook's own thread already runs a loop.
            thread.submit(asyncio.run, greet()).result()
    except Exception as error:  # Another kind of server's answer can fail in any way.
        reason = re.sub(r"in <.*?>: ", "", str(error.__cause__ or error))
        raise ClusterError(
            f"Cannot reach a Dask scheduler at {scheduler} ({reason or 'no answer'}). "
            "Start it, or leave out `scheduler` to learn on this machine."
        ) from None


class Cluster:
    def __init__(self, client: Client, scheduler: Scheduler, nearby: Map) -> None:
        self._client, self._scheduler, self._nearby = client, scheduler, nearby
        self._check_installs()

    def map(self, function: Callable[..., Any], *sequences: Sequence[Any]) -> Iterator[Any]:
        """Results in order. One item for each thread goes first, to show how long an item takes."""
        if isinstance(function, Nearby):
            yield from self._nearby(function, *sequences)
            return
        items = list(zip(*sequences, strict=True))
        if not items:
            return
        threads = self._threads()
        parcel = self._client.submit(_Parcel, pickle.dumps(function), pure=False)
        tasks = self._submit(parcel, items[:threads], 1)
        if rest := items[threads:]:
            _, item_s = self._first(tasks)
            size = min(_TASK_S / max(item_s, 1e-6), len(rest) / threads)
            tasks += self._submit(parcel, rest, math.ceil(size))
        for task in tasks:
            results, _ = self._first([task])
            yield from results

    def _submit(self, parcel: Task, items: list[Any], size: int) -> list[Task]:
        # As bytes, or Dask would look through the items for tasks, and rebuild their tuples.
        batches = [pickle.dumps(items[at : at + size]) for at in range(0, len(items), size)]
        return list(self._client.map(_run, [parcel] * len(batches), batches, pure=False))

    def _first(self, tasks: list[Task]) -> Any:
        """The result of the first task to end. With no worker left, Dask would wait for ever."""
        fetch_s = 0
        while True:
            fetch_s += _PATIENCE_S  # It grows, for the sake of a slow link.
            with suppress(TimeoutError):
                done, _ = wait(tasks, _PATIENCE_S, return_when="FIRST_COMPLETED")
                return done.pop().result(fetch_s)
            self._threads()

    def _threads(self) -> int:
        try:
            self._client.wait_for_workers(1, _PATIENCE_S)
        except TimeoutError:
            raise ClusterError(
                f"The Dask scheduler has no worker. Start one: dask worker {self._scheduler}"
            ) from None
        return max(sum(self._client.nthreads().values()), 1)

    def _check_installs(self) -> None:
        """Tasks name our functions, so the scheduler must import them too."""
        found = self._client.run(version, "streamlearn", on_error="return")
        try:
            found[self._scheduler] = self._client.run_on_scheduler(version, "streamlearn")
        except PackageNotFoundError as error:
            found[self._scheduler] = error
        for address, theirs in found.items():
            if isinstance(theirs, PackageNotFoundError | str) and theirs != _VERSION:
                raise ClusterError(f"Install streamlearn {_VERSION} for Dask at {address}.")


class _Parcel:
    """A pickled function. It moves between workers as bytes, and each one opens it once."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled, self._lock = pickled, threading.Lock()
        self._function: Callable[..., Any] | None = None

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return _Parcel, (self._pickled,)

    def open(self) -> Callable[..., Any]:
        with self._lock:
            if self._function is None:
                self._function = pickle.loads(self._pickled)
                threadpool_limits(1)  # Only now has BLAS been loaded. Dask has a thread a core.
            return self._function


def _run(parcel: _Parcel, batch: bytes) -> tuple[list[Any], float]:
    """The batch's results, and the CPU time that they took."""
    function, items = parcel.open(), pickle.loads(batch)
    began = time.thread_time()
    return [function(*item) for item in items], time.thread_time() - began

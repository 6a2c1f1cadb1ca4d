"""Where the job's work runs: on this machine's cores, or on a Dask cluster."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from streamlearn.config.scheduler import Scheduler
from streamlearn.errors import MissingExtraError

if TYPE_CHECKING:
    from streamlearn.structure.work import Map


def check_extra(scheduler: Scheduler | None) -> None:
    if scheduler and not find_spec("distributed"):
        raise MissingExtraError("A scheduler", "dask")


@contextmanager
def job_map(scheduler: Scheduler | None) -> Iterator["Map"]:
    """The `map` for one job. Threads will do here, since the kernels release the GIL."""
    check_extra(scheduler)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        if scheduler:
            from streamlearn.service.cluster import connect

            with connect(scheduler, pool.map) as cluster:
                yield cluster.map
        else:
            yield pool.map

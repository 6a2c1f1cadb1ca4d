"""The job: structure learning, in a process that lives on so that its kernels stay loaded."""

import logging
import os
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Self

from streamlearn.config.settings import Settings
from streamlearn.errors import StreamlearnError
from streamlearn.graph import Graph
from streamlearn.service.child import Child, ChildDiedError

if TYPE_CHECKING:
    from streamlearn.history import History

log = logging.getLogger(__name__)

Learn = Callable[["History", Settings], Graph]

_NICENESS = 10  # Readings come first.


class Job:
    def __init__(self, settings: Settings, learn: Learn | None = None) -> None:
        """`learn` stands in for the structure learner."""
        self._spawn = partial(Child, "job", _work, learn, settings)
        self._child = self._spawn()
        self._courier = ThreadPoolExecutor(1)  # A pipe blocks until the other side reads it.
        self._outcome: Future[Graph | str] | None = None

    @property
    def running(self) -> bool:
        """True from `start` until `collect` has seen the end."""
        return self._outcome is not None

    def start(self, history: "History") -> None:
        """Begin learning, unless the last job is still running."""
        if self.running:
            return
        if not self._child.alive:
            self._child.close()
            self._child = self._spawn()
        self._outcome = self._courier.submit(self._ask, history)

    def collect(self) -> Graph | None:
        """The graph of a job that has just ended well. A failure is logged."""
        if not (self._outcome and self._outcome.done()):
            return None
        outcome, self._outcome = self._outcome.result(), None
        if isinstance(outcome, Graph):
            return outcome
        log.error("Learning failed, so the last graph stands. %s", outcome)
        return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._child.kill()
        self._courier.shutdown()
        self._child.close()

    def _ask(self, history: "History") -> Graph | str:
        try:
            self._child.send(history)
            outcome: Graph | str = self._child.receive()
        except ChildDiedError as error:
            return str(error)
        return outcome


def _work(pipe: Connection, learn: Learn | None, settings: Settings) -> None:
    if learn is None:
        from streamlearn.service import learning

        learn = learning.learn_graph
        learning.rehearse()
    os.nice(_NICENESS)
    while True:
        history = pipe.recv()
        outcome: Graph | str
        try:
            outcome = learn(history, settings)
        except StreamlearnError as error:
            outcome = str(error)
        except Exception:
            outcome = traceback.format_exc()
        del history
        pipe.send(outcome)

"""The job: structure learning, in a process that lives on so that its kernels stay loaded."""

import logging
import os
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Self

from streamlearn.config.settings import Settings
from streamlearn.errors import StreamlearnError
from streamlearn.graph import Graph
from streamlearn.service.child import Child, ChildDiedError, receive_large
from streamlearn.service.memory import release_memory
from streamlearn.service.questions_line import Line

if TYPE_CHECKING:
    from streamlearn.history import History

log = logging.getLogger(__name__)

Learn = Callable[["History", Settings], Graph]

_NICENESS = 10  # Readings come first.
_FIRST_PATIENCE_S = 600  # It may have kernels to compile.
_LEAST_PATIENCE_S = 60
_PATIENCE = 20
"""Times as long as the last job took."""
_FAILURES_OF_NOTE = 3
_TIDY_EVERY_S = 2


class Job:
    def __init__(self, settings: Settings, learn: Learn | None = None) -> None:
        """`learn` stands in for the structure learner."""
        self.finished = self.failed = 0
        self.last_s: float | None = None
        self.last_cpu_s = 0.0
        self._failed_in_a_row = 0
        self._started_at, self._patience_s = 0.0, float(_FIRST_PATIENCE_S)
        self._hung = False
        self._learn, self._settings = learn, settings
        self.line = Line()
        self._child = self._spawn()
        self._courier = ThreadPoolExecutor(1)  # A pipe blocks until the other side reads it.
        self._outcome: Future[Graph | str] | None = None

    @property
    def running(self) -> bool:
        """True from `start` until `collect` has seen the end."""
        return self._outcome is not None

    @property
    def alive(self) -> bool:
        return self._child.alive

    @property
    def trouble(self) -> str:
        if self._failed_in_a_row < _FAILURES_OF_NOTE:
            return ""
        return f"The last {self._failed_in_a_row} jobs have failed. The log says why."

    def start(self, history: "History", now: float) -> None:
        """Begin learning, unless the last job is still running. `now` is on a steady clock."""
        if self.running:
            return
        if not self.alive:
            self._child.close()
            self._child = self._spawn()
        self._started_at, self._hung = now, False
        self._outcome = self._courier.submit(self._ask, [history])

    def collect(self, now: float) -> Graph | None:
        """The graph of a job that has just ended well. A failure is logged."""
        if not self._outcome:
            return None
        took_s = now - self._started_at
        if not self._outcome.done():
            if took_s > self._patience_s:
                self._hung = True
                self._child.kill()
            return None
        outcome, self._outcome = self._outcome.result(), None
        if isinstance(outcome, Graph):
            self.finished, self.last_s, self._failed_in_a_row = self.finished + 1, took_s, 0
            self._patience_s = max(_PATIENCE * took_s, _LEAST_PATIENCE_S)
            return outcome
        if self._hung:  # Or it was only slow, and then a later one will have time enough.
            self._patience_s *= 4
            outcome = f"The job gave no answer in {took_s:.0f} s, so its process is replaced."
        self.note_failure(outcome)
        return None

    def note_failure(self, reason: str) -> None:
        self.failed += 1
        self._failed_in_a_row += 1
        log.error("Learning failed, so the last graph stands. %s", reason)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._child.kill()
        self._courier.shutdown()
        self.line.close()
        self._child.close()

    def _spawn(self) -> Child:
        with self.line.open() as far_end:
            line = far_end.fileno()
            return Child("job", _work, self._learn, self._settings, line, shared=[line])

    def _ask(self, parcel: list["History"]) -> Graph | str:
        """The history is taken out of its list, so that nothing here holds it during the job."""
        try:
            self._child.send_large(parcel.pop())
            release_memory()
            answer: tuple[Graph | str, float] = self._child.receive()
        except ChildDiedError as error:
            return str(error)
        outcome, self.last_cpu_s = answer
        return outcome


def _work(pipe: Connection, learn: Learn | None, settings: Settings, line: int) -> None:
    if learn is None:
        from streamlearn.service import learning

        learn = partial(learning.learn_graph, learning.prepare(settings, Connection(line)))
    os.nice(_NICENESS)
    while True:
        while not pipe.poll(_TIDY_EVERY_S):  # Questions and alerts leave memory behind too.
            release_memory()
        history, began = receive_large(pipe), time.process_time()
        outcome: Graph | str
        try:
            outcome = learn(history, settings)
        except StreamlearnError as error:
            outcome = str(error)
        except Exception:
            outcome = traceback.format_exc()
        del history
        pipe.send((outcome, time.process_time() - began))
        release_memory()

"""A second pipe to the job's process, where the model is. Requests go down it one at a time."""

from concurrent.futures import Future, ThreadPoolExecutor
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from streamlearn.errors import NotReadyError, StreamlearnError

_STARTING = "The service is starting its learner. Ask again shortly."


class Line:
    """The far end first says that it is listening, and then answers each request."""

    def __init__(self) -> None:
        self._courier = ThreadPoolExecutor(1)
        self._pipe: Connection | None = None
        self._listening: Connection | None = None

    def open(self) -> Connection:
        """The far end, for a new process."""
        self._pipe, far_end = Pipe()
        return far_end

    def post(self, name: str, *arguments: object) -> Future[Any]:
        """Call a method of the `Answerer`. This returns at once."""
        return self._courier.submit(self._ask, self._pipe, (name, arguments))

    def close(self) -> None:
        """Once the far process has ended."""
        self._courier.shutdown(cancel_futures=True)

    def _ask(self, pipe: Connection | None, request: object) -> object:
        try:
            if pipe and pipe is not self._listening and pipe.poll() and pipe.recv():
                self._listening = pipe
            if not pipe or pipe is not self._listening:
                raise NotReadyError(_STARTING)
            pipe.send(request)
            answer = pipe.recv()
        except (EOFError, OSError):
            raise NotReadyError(_STARTING) from None
        if isinstance(answer, StreamlearnError):
            raise answer
        return answer

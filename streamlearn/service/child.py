"""A function run in a fresh process, which talks over a pipe and cannot outlive its parent."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, Self

from streamlearn.errors import StreamlearnError


class ChildDiedError(StreamlearnError):
    pass


class Child:
    """Runs `target(pipe, *arguments)`. Signals meant for the service leave it to the parent."""

    def __init__(
        self, name: str, target: Callable[..., None], *arguments: object, shared: Sequence[int] = ()
    ) -> None:
        """It inherits the file descriptors that are `shared`."""
        self._name = name
        self._pipe, far_end = Pipe()
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(far_end.fileno()), name],
                stdin=subprocess.PIPE,  # Never written to: its end tells the child of ours.
                pass_fds=[far_end.fileno(), *shared],
                # With a heap for each thread, glibc keeps 50 MB of a job's that it cannot trim.
                env={
                    "MALLOC_ARENA_MAX": "1",
                    **os.environ,
                    "PYTHONPATH": os.pathsep.join(sys.path),
                },
                start_new_session=True,
            )
        self.send((target, arguments))

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    @property
    def was_killed(self) -> bool:
        return (self._process.poll() or 0) < 0

    def check(self) -> None:
        if not self.alive:
            raise self._died()

    def send(self, request: object) -> None:
        try:
            self._pipe.send(request)
        except OSError:
            raise self._died() from None

    def send_large(self, request: object) -> None:
        """Arrays go from memory to memory, with no copy. Send no more until it is answered."""
        try:
            with open(self._pipe.fileno(), "wb", closefd=False) as stream:
                pickle.dump(request, stream, protocol=5)
        except OSError:
            raise self._died() from None

    def receive(self) -> Any:
        try:
            return self._pipe.recv()
        except (EOFError, OSError):
            raise self._died() from None

    def kill(self) -> None:
        """End the process. A thread that is waiting on it gets a ChildDiedError."""
        self._process.kill()

    def close(self) -> None:
        with self._process, self._pipe:
            self.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _died(self) -> ChildDiedError:
        code = self._process.wait()
        how = f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
        hint = " The machine may be short of memory." if code == -signal.SIGKILL else ""
        return ChildDiedError(f"The {self._name} process {how}.{hint}")


def receive_large(pipe: Connection) -> Any:
    with open(pipe.fileno(), "rb", closefd=False) as stream:
        return pickle.load(stream)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _main() -> None:
    # A service manager signals every process at once, and the parent still needs us to wind up.
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    pipe = Connection(int(sys.argv[1]))
    try:
        target, arguments = pipe.recv()
        target(pipe, *arguments)
    except (EOFError, ConnectionError, pickle.UnpicklingError):
        pass  # The parent has gone.


if __name__ == "__main__":
    _main()

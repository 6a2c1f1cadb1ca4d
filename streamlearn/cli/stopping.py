"""Lets a long-running command finish what it is doing when it is told to stop."""

import math
import signal
import time
from collections.abc import Callable


def stop_request(after_s: float | None = None) -> Callable[[], bool]:
    """A function that says whether Ctrl-C or SIGTERM has come, or `after_s` has passed."""
    deadline = math.inf if after_s is None else time.monotonic() + after_s

    def stop(*_: object) -> None:
        nonlocal deadline
        deadline = -math.inf
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl-C does not wait.

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    return lambda: time.monotonic() >= deadline

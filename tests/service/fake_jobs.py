"""Runs in the job's process, in place of the learner. The "history" says what to do."""

import os
import signal
import time
from pathlib import Path

from streamlearn.graph import About, Graph


def obey(order, settings):
    if order == "fail":
        raise ZeroDivisionError("a bug")
    if order == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    while isinstance(order, Path) and not order.exists():
        time.sleep(0.01)
    return Graph(about=About(readings=os.getpid()), nodes=[], edges=[])

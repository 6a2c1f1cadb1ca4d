"""All that reaches the terminal. Results go to standard output, and the rest to standard error.

Names come from the network, so no markup is read in them and no control character is obeyed.
"""

import json
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from rich import box
from rich.console import Console
from rich.table import Column, Table

from streamlearn.values import printable

_TIME = "%Y-%m-%dT%H:%M:%S%z"

out = Console(
    markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 240
)
err = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)
plain = printable


def show_error(message: str) -> None:
    err.print("Error: " + "\n".join(map(plain, message.split("\n"))), style="red")


def table(*headers: str, numeric: tuple[str, ...] = ()) -> Table:
    """An empty table. Its cells wrap, since a name that is cut short may be mistaken."""
    columns = (
        Column(h, justify="right" if h in numeric else "left", overflow="fold") for h in headers
    )
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float, float], None]]:
    """Yields a function of a stage's name, the work done and its total."""
    from rich.progress import Progress

    with Progress(console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )


def log_to_stderr() -> None:
    _log_through(_Handler(), logging.Formatter("%(message)s"))


def log_as_service(log_format: str) -> None:
    if log_format == "json":
        _log_through(logging.StreamHandler(), _JsonFormatter())
    else:
        _log_through(_Handler(), logging.Formatter("%(asctime)s %(levelname)s %(message)s", _TIME))


def _log_through(handler: logging.Handler, formatter: logging.Formatter) -> None:
    handler.setFormatter(formatter)
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("streamlearn").setLevel(logging.INFO)


class _JsonFormatter(logging.Formatter):
    """One object to a line, all in ASCII."""

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level = record.levelname.lower()
        return json.dumps({"time": time, "level": level, "message": super().format(record)})


class _Handler(logging.Handler):
    """Writes through the console, so that a line lands above a progress bar and not in it."""

    def emit(self, record: logging.LogRecord) -> None:
        # Further lines are indented, so that no name can pose as an entry of its own.
        text = "\n    ".join(map(plain, self.format(record).split("\n")))
        err.print(text, style="yellow" if record.levelno > logging.INFO else None)

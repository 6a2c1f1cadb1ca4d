"""`streamlearn run`: the service."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from streamlearn.cli import options, terminal
from streamlearn.cli.stopping import stop_request
from streamlearn.config.files import FileOptions
from streamlearn.readings import Message

if TYPE_CHECKING:
    from streamlearn.batch import Batch


def run(
    config: options.Config = None,
    broker: options.BrokerUrl = None,
    subscribe: options.Subscribe = None,
    state_dir: Annotated[
        str | None, Option(metavar="DIR", help="By default under $XDG_STATE_HOME/streamlearn.")
    ] = None,
    step: options.Step = None,
    max_delay: options.MaxDelay = None,
    history: Annotated[
        str | None, Option(metavar="TIME", help="How much to learn from: 14d, or a count of steps.")
    ] = None,
    relearn_every: Annotated[
        str | None, Option(metavar="TIME", help="How often to learn the graph again: 60s.")
    ] = None,
    prefix: options.Prefix = None,
    http: Annotated[
        str | None,
        Option(metavar="HOST:PORT|off", help="Where to serve /healthz and /graph: 127.0.0.1:8765."),
    ] = None,
    warm_start: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Learn from this history before going live.")
    ] = None,
    time_column: options.TimeColumn = None,
    date_order: options.DateOrder = None,
    timezone: options.Timezone = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Run the service: readings in from a broker, and the graph out on a topic."""
    stopping = stop_request()
    terminal.log_to_stderr(with_time=True)
    settings = options.read_settings(
        config,
        broker=broker,
        subscribe=subscribe,
        state_dir=state_dir,
        step=step,
        max_delay=max_delay,
        history=history,
        relearn_every=relearn_every,
        prefix=prefix,
        http=http,
    )
    from streamlearn.service.serving import serve

    reading = FileOptions(time_column, date_order, timezone, decimal, encoding)
    serve(settings, stopping, _read_past(warm_start, reading) if warm_start else ())


def _read_past(paths: list[Path], reading: FileOptions) -> "Iterator[Batch | list[Message]]":
    from streamlearn import files

    with terminal.progress_bar() as progress:
        yield from files.read(paths, reading, lambda done: progress("warm start", done, 1))

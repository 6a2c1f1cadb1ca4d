"""`streamlearn run`: the service."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from streamlearn.cli import options, terminal
from streamlearn.cli.file_flags import with_file_flags
from streamlearn.cli.stopping import stop_request
from streamlearn.config.files import FileOptions
from streamlearn.errors import StreamlearnError
from streamlearn.readings import Message
from streamlearn.service.pool import check_extra

if TYPE_CHECKING:
    from streamlearn.batch import Batch


def _login(metavar: str, help: str) -> object:
    return Option(metavar=metavar, help=help, rich_help_panel="Logging in")


@with_file_flags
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
        str | None, Option(metavar="TIME", help="How often to learn the graph again: 60s, or auto.")
    ] = None,
    scheduler: options.Scheduler = None,
    prefix: options.Prefix = None,
    http: Annotated[
        str | None,
        Option(metavar="HOST:PORT|off", help="Where to serve the web view: 127.0.0.1:8765."),
    ] = None,
    warm_start: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Learn from this history before going live.")
    ] = None,
    forget: Annotated[
        bool, Option("--forget", help="Drop stored readings that no longer fit the settings.")
    ] = False,
    log_format: Annotated[str | None, Option(metavar="text|json", help="Of the log.")] = None,
    username: Annotated[str | None, _login("NAME", "Who we are to the broker.")] = None,
    password_file: Annotated[str | None, _login("FILE", "Holds the broker's password.")] = None,
    ca_file: Annotated[str | None, _login("FILE", "The certificate of a private CA.")] = None,
    cert_file: Annotated[str | None, _login("FILE", "Our client certificate.")] = None,
    key_file: Annotated[str | None, _login("FILE", "Its private key.")] = None,
    reading: FileOptions = FileOptions(),
) -> None:
    """Run the service: readings in from a broker, and the graph out on a topic."""
    stopping = stop_request()
    settings = options.read_settings(
        config,
        broker=broker,
        subscribe=subscribe,
        state_dir=state_dir,
        step=step,
        max_delay=max_delay,
        history=history,
        relearn_every=relearn_every,
        scheduler=scheduler,
        prefix=prefix,
        http=http,
        log_format=log_format,
        username=username,
        password_file=password_file,
        ca_file=ca_file,
        cert_file=cert_file,
        key_file=key_file,
    )
    check_extra(settings.scheduler)
    terminal.log_as_service(settings.log_format)
    from streamlearn.service.serving import serve

    try:
        serve(settings, stopping, _read_past(warm_start, reading) if warm_start else None, forget)
    except StreamlearnError as error:
        logging.getLogger(__name__).error("%s", error)  # In the log's format, like all the rest.
        raise Exit(1) from None


def _read_past(paths: list[Path], reading: FileOptions) -> "Iterator[Batch | list[Message]]":
    from streamlearn import files

    with terminal.progress_bar() as progress:
        yield from files.read(paths, reading, lambda done: progress("warm start", done, 1))

"""`streamlearn run`: the service."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from streamlearn.cli import options, terminal
from streamlearn.cli.stopping import stop_request
from streamlearn.config.files import FileOptions
from streamlearn.config.settings import Settings
from streamlearn.errors import StreamlearnError
from streamlearn.service.pool import check_extra

if TYPE_CHECKING:
    from collections.abc import Iterator

    from streamlearn.batch import Batch
    from streamlearn.readings import Message


@options.with_file_flags
@options.with_settings(*options.EVERY_SETTING)
def run(
    settings: Settings,
    reading: FileOptions,
    warm_start: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Learn from this history before going live.")
    ] = None,
    forget: Annotated[
        bool, Option("--forget", help="Drop stored readings that no longer fit the settings.")
    ] = False,
) -> None:
    """Run the service: readings in from a broker, and the graph out on a topic."""
    stopping = stop_request()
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

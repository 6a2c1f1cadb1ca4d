"""`streamlearn inspect`: what would be learned from, in a file or on a broker."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from streamlearn.cli import options, terminal
from streamlearn.cli.stopping import stop_request
from streamlearn.config.files import FileOptions
from streamlearn.config.settings import Settings
from streamlearn.errors import ConfigError

if TYPE_CHECKING:
    from streamlearn.mqtt.replay import Chunks

Read = Callable[[Callable[[float], None]], "Chunks"]


@options.with_file_flags
@options.with_settings("broker", "subscribe", *options.LOGIN)
def inspect(
    settings: Settings,
    reading: FileOptions,
    paths: Annotated[
        list[Path] | None, Argument(metavar="FILE", help="With none, it listens to a broker.")
    ] = None,
    broker: Annotated[str | None, Option(metavar="URL", help="The broker to listen to.")] = None,
    seconds: Annotated[float, Option(metavar="N", min=0, help="How long to listen.")] = 30,
    readings: Annotated[
        bool, Option("--readings", help="Print each reading as a line of JSON instead.")
    ] = False,
    write_config: Annotated[
        Path | None, Option(metavar="FILE", help="Save a starter config for what was found.")
    ] = None,
) -> None:
    """Show the processes and sensors in a file or on a broker, and what is skipped."""
    if paths and broker:
        raise ConfigError("Inspect either files or a broker, not both.")
    if write_config and readings:
        raise ConfigError("Give either --readings or --write-config, not both.")
    if write_config and write_config.exists():
        raise ConfigError(f"{write_config} already exists. Name another file, or remove it.")
    read = _from_files(paths, reading) if paths else _from_broker(settings, seconds)
    if readings:
        _print_readings(read, settings, twice=bool(paths))
    else:
        _print_survey(read, settings, write_config)


def _from_files(paths: list[Path], reading: FileOptions) -> Read:
    from streamlearn import files

    return lambda progress: files.read(paths, reading, progress)


def _from_broker(settings: Settings, seconds: float) -> Read:
    from streamlearn.mqtt.listening import listen

    def read(progress: Callable[[float], None]) -> "Chunks":
        terminal.err.print(f"Listening for {seconds:g} s. Ctrl-C stops sooner.")
        began = time.monotonic()
        for messages in listen(settings.broker, settings.subscribe, stop_request(seconds)):
            progress((time.monotonic() - began) / (seconds or 1))
            yield messages

    return read


def _print_readings(read: Read, settings: Settings, twice: bool) -> None:
    from streamlearn.cli.reader import Reader

    first = Reader(settings)
    if twice:  # A later message can rename a process, and a file lets us know that beforehand.
        for chunk in read(lambda done: None):
            for message in chunk if isinstance(chunk, list) else ():
                first.decode(message)
    reader = Reader(settings, first.renames)
    for chunk in read(lambda done: None):
        sys.stdout.buffer.writelines(reader.lines(chunk))
        sys.stdout.buffer.flush()


def _print_survey(read: Read, settings: Settings, write_config: Path | None) -> None:
    from streamlearn.cli.findings import findings, starter_config
    from streamlearn.pipeline import Pipeline

    pipeline = Pipeline(settings, bounded=False, live=False)
    with terminal.progress_bar() as progress:
        for chunk in read(lambda done: progress("reading", done, 1)):
            pipeline.add(chunk)
        survey = pipeline.survey()
    terminal.out.print(findings(survey, pipeline))
    if write_config:
        write_config.write_text(starter_config(survey, settings), encoding="utf-8")
        terminal.err.print(f"Saved {terminal.plain(str(write_config))}.")

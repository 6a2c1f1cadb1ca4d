"""`why`, `forecast`, `changes`, `alerts` and `states`: asked of files, or else of the service."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import msgspec
from rich.console import RenderableType
from typer import Argument, BadParameter, Option

from streamlearn.answers import Questions
from streamlearn.cli import answers, options, terminal
from streamlearn.config.files import FileOptions
from streamlearn.config.settings import Settings
from streamlearn.errors import ConfigError

Process = Annotated[str, Argument(metavar="PROCESS", show_default=False)]
Told = tuple[object, RenderableType]
"""An answer, and how it looks."""

_TIMES = "Such as 2026-03-09T14:30Z, or 2h for that long before the latest reading."


@options.with_file_flags
@options.with_settings("step", "max_delay")
def _ask(
    question: Callable[[Questions], Told],
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="FILE", help="Tables or recordings. With none, the service is asked."),
    ] = None,
    http: Annotated[
        str | None, Option(metavar="HOST:PORT", help="The service's address: 127.0.0.1:8765.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print the answer as JSON.")] = False,
    step: Annotated[str | None, Option(metavar="TIME", help="For files: the time grid.")] = None,
    max_delay: Annotated[
        str | None, Option(metavar="TIME", help="For files: the longest delay to look for.")
    ] = None,
    *,
    settings: Settings,
    reading: FileOptions,
) -> None:
    if paths and http:
        raise ConfigError("Both files and --http are given. Ask one or the other.")
    if not paths and (step or max_delay or reading != FileOptions()):
        raise ConfigError("Flags for learning are given, but no file. The service has its own.")
    if paths:
        with terminal.progress_bar() as progress:
            from streamlearn.api import study

            answer, shown = question(
                study(paths, settings=settings, options=reading, progress=progress)
            )
    else:
        answer, shown = question(_service(http, settings))
    if json:
        sys.stdout.buffer.write(msgspec.json.encode(answer) + b"\n")
    else:
        terminal.out.print(shown)


def _service(http: str | None, settings: Settings) -> Questions:
    from streamlearn.remote import RemoteService

    if not (http or settings.http.address):
        raise ConfigError("http is off, so no service can be asked. Give --http, or name files.")
    return RemoteService(http or str(settings.http.address), settings.http.token)


def _command(question: Callable[..., Told]) -> Callable[..., None]:
    """A command with the question's parameters and then `_ask`'s, but for the first of each."""
    own, shared = ([*inspect.signature(f).parameters.values()][1:] for f in (question, _ask))

    @wraps(question, assigned=("__name__", "__doc__"))
    def command(**given: Any) -> None:
        parts = {parameter.name: given.pop(parameter.name) for parameter in own}
        _ask(lambda asked: question(asked, **parts), **given)

    return options.with_parameters(command, own + shared)


@_command
def why(
    asked: Questions,
    process: Process,
    at: Annotated[
        str | None, Option(metavar="TIME", help=f"Its last change up to this time. {_TIMES}")
    ] = None,
) -> Told:
    """Rank the upstream changes that explain a process's last change."""
    answer = asked.why(process, at)
    return answer, answers.why_report(answer)


def _holds(written: list[str] | None) -> list[str] | None:
    for hold in written or ():
        if not all(hold.rpartition("=")):
            raise BadParameter("write PROCESS=STATE, such as pump=running or tank=2.5")
    return written


@_command
def forecast(
    asked: Questions,
    process: Process,
    ahead: Annotated[
        str | None, Option(metavar="TIME", help="How far, such as 10m. By default ten steps.")
    ] = None,
    holds: Annotated[
        list[str] | None,
        Option(
            "--if",
            metavar="PROCESS=STATE",
            help="Hold another process in a state, or at a reading; give it once for each.",
            callback=_holds,
        ),
    ] = None,
) -> Told:
    """Show the chances of a process's coming states, and the range of its readings."""
    answer = asked.forecast(process, ahead, dict(hold.rpartition("=")[::2] for hold in holds or ()))
    return answer, answers.forecast_report(answer)


@_command
def changes(asked: Questions, since: Annotated[str, Option(metavar="TIME", help=_TIMES)]) -> Told:
    """Show what has changed in the graph since a time."""
    answer = asked.changes(since)
    return answer, answers.difference_report(answer)


@_command
def alerts(asked: Questions) -> Told:
    """List missed responses, unfamiliar behaviour and silences."""
    answer = asked.timeline().alerts
    return answer, answers.alerts_report(answer)


@_command
def states(asked: Questions) -> Told:
    """List each process's states in its sensors' own values, and mark the present one."""
    nodes, now = asked.graph().nodes, asked.states()
    return {"nodes": nodes, "now": now}, answers.states_report(nodes, now)

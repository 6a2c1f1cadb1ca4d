"""The list of commands, and what becomes of their errors."""

import sys
from typing import Annotated

import typer

import streamlearn
from streamlearn.cli.demo import demo
from streamlearn.cli.inspect import inspect
from streamlearn.cli.learn import learn
from streamlearn.cli.questions import alerts, changes, forecast, states, why
from streamlearn.cli.record import record
from streamlearn.cli.replay import replay, simulate
from streamlearn.cli.run import run
from streamlearn.cli.terminal import log_to_stderr, show_error
from streamlearn.cli.watch import watch
from streamlearn.errors import StreamlearnError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They can show local variables, and so passwords.
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in demo, run, learn, inspect, watch, record, replay, simulate:
    app.command()(command)
for question in why, forecast, changes, alerts, states:
    app.command(rich_help_panel="Questions, to a running service or to files")(question)


def _show_version(asked: bool) -> None:
    if asked:
        print(streamlearn.__version__)
        raise typer.Exit


@app.callback()
def _streamlearn(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Learn what drives what, after how long and how surely, from IoT sensor streams."""


def main() -> None:
    log_to_stderr()
    try:
        app(prog_name="streamlearn")
    except StreamlearnError as error:
        show_error(str(error))
        sys.exit(1)
    except OSError as error:
        show_error(": ".join(str(part) for part in (error.filename, error.strerror) if part))
        sys.exit(1)

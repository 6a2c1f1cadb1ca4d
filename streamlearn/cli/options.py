"""The flags that several commands share. A decorator gathers them into one parameter."""

import os
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from streamlearn.config.files import FileOptions
from streamlearn.config.loading import load_settings
from streamlearn.config.settings import Settings

Command = Callable[..., None]


def _flag(metavar: str | None, help: str, kind: Any = str, panel: str | None = None) -> Any:
    return Annotated[kind | None, Option(metavar=metavar, help=help, rich_help_panel=panel)]


_SETTINGS = {
    "config": _flag("FILE", "Settings. By default ./config.yaml, if it exists.", Path),
    "broker": _flag("URL", "Such as mqtt://localhost:1883."),
    "subscribe": _flag("FILTER", "Topics to read; once for each. By default all (#).", list[str]),
    "prefix": _flag("TOPIC", "The start of the service's topics: streamlearn."),
    "state_dir": _flag("DIR", "By default under $XDG_STATE_HOME/streamlearn."),
    "http": _flag("HOST:PORT|off", "Where to serve the web view: 127.0.0.1:8765."),
    "log_format": _flag("text|json", "Of the log."),
    "step": _flag("TIME", "The time grid, such as 60s, or auto."),
    "max_delay": _flag("TIME", "The longest delay to look for, such as 10m, or auto."),
    "history": _flag("TIME", "How much to learn from: 14d, or a count of steps."),
    "relearn_every": _flag("TIME", "How often to learn the graph again: 60s, or auto."),
    "scheduler": _flag("URL", "Learn on a Dask cluster: tcp://HOST:8786."),
    "username": _flag("NAME", "Who we are to the broker.", panel="Logging in"),
    "password_file": _flag("FILE", "Or set STREAMLEARN_PASSWORD.", panel="Logging in"),
    "ca_file": _flag("FILE", "The certificate of a private CA.", panel="Logging in"),
    "cert_file": _flag("FILE", "Our client certificate.", panel="Logging in"),
    "key_file": _flag("FILE", "Its private key.", panel="Logging in"),
}
EVERY_SETTING = [*_SETTINGS]
LOGIN = "username", "password_file", "ca_file", "cert_file", "key_file"

_TABLES = "Reading tables"
_FILE_OPTIONS = {
    "time_column": _flag("NAME", "The column of times.", panel=_TABLES),
    "date_order": _flag(None, "Is 03/04 in April or March?", Literal["dmy", "mdy", "ymd"], _TABLES),
    "timezone": _flag("ZONE", "Of times that name none. By default UTC.", panel=_TABLES),
    "decimal": _flag(None, "The decimal mark.", Literal["point", "comma"], _TABLES),
    "encoding": _flag("NAME", "Of the text. By default UTF-8.", panel=_TABLES),
    "sheet": _flag("NAME", "Of a workbook that has several.", panel=_TABLES),
}

Duration = Annotated[
    float | None, Option("--seconds", metavar="N", min=0, help="Stop after this long.")
]
Seed = Annotated[int, Option(metavar="N", min=0, help="The same seed, the same readings.")]
PLANTS = "production-line, building, traffic, water, or a YAML file."


def with_settings(*names: str) -> Callable[[Command], Command]:
    """Adds --config and a flag for each of these settings. The parameter `settings` gets them."""
    flags = {name: _SETTINGS[name] for name in ("config", *names)}
    return lambda command: _gathering(command, "settings", flags, read_settings)


def with_file_flags(command: Command) -> Command:
    """Adds the flags that say how to read a table. The parameter `reading` gets them."""
    return _gathering(command, "reading", _FILE_OPTIONS, FileOptions)


def read_settings(config: Path | None = None, **flags: object) -> Settings:
    if config is None:
        if named := os.environ.get("STREAMLEARN_CONFIG"):
            config = Path(named)
        elif Path("config.yaml").is_file():
            config = Path("config.yaml")
    return load_settings(config, flags, os.environ)


def with_parameters(command: Command, parameters: list[Parameter]) -> Command:
    """Typer makes a command's flags from its signature and its annotations."""
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _gathering(
    command: Command, into: str, flags: dict[str, Any], make: Callable[..., object]
) -> Command:
    """A flag that the command declares itself keeps its own help, and is passed on as well."""
    own = {name: p for name, p in signature(command).parameters.items() if name != into}
    added = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in flags.items()
        if name not in own
    ]

    @wraps(command)
    def flagged(*arguments: Any, **given: Any) -> None:
        gathered = make(**{name: given[name] for name in flags if given[name] is not None})
        command(*arguments, **{n: v for n, v in given.items() if n in own}, **{into: gathered})

    return with_parameters(flagged, [*own.values(), *added])

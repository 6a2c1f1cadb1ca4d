"""The flags that say how to read a table, for every command that takes files."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Literal

from typer import Option

from streamlearn.config.files import FileOptions


def _flag(metavar: str | None, help: str) -> object:
    return Option(metavar=metavar, help=help, rich_help_panel="Reading tables")


def _file_options(
    time_column: Annotated[str | None, _flag("NAME", "The column of times.")] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, _flag(None, "Whether 03/04 is in April or March.")
    ] = None,
    timezone: Annotated[
        str | None, _flag("ZONE", "Of times that name none. By default UTC.")
    ] = None,
    decimal: Annotated[Literal["point", "comma"] | None, _flag(None, "The decimal mark.")] = None,
    encoding: Annotated[str, _flag("NAME", "Of the text.")] = "utf-8",
) -> FileOptions:
    return FileOptions(time_column, date_order, timezone, decimal, encoding)


def with_file_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees the flags in place of the command's parameter `reading`, which gets them."""
    flags = inspect.signature(_file_options).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]

    @wraps(command)
    def flagged(*arguments: Any, **given: Any) -> None:
        reading = _file_options(**{name: given.pop(name) for name in flags})
        command(*arguments, **given, reading=reading)

    return with_parameters(flagged, [*own, *flags.values()])


def with_parameters(
    command: Callable[..., None], parameters: list[inspect.Parameter]
) -> Callable[..., None]:
    """Typer makes a command's flags from its signature and its annotations."""
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command

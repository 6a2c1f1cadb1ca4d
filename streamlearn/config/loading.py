"""Reads settings. A flag beats an environment variable, which beats the config file."""

import re
from collections.abc import Hashable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml
from yaml.parser import ParserError

from streamlearn.config.converting import convert
from streamlearn.config.credentials import with_credentials
from streamlearn.config.section import Section
from streamlearn.config.settings import Settings
from streamlearn.errors import ConfigError

__all__ = ["convert", "given_settings", "load_settings", "load_yaml"]

T = TypeVar("T")

_MAY_BE_AUTO = ("step", "max_delay", "relearn_every", "state_dir", "http")
_IMPLICIT = {
    "bool": r"(?i)(true|false)$",
    "int": r"[-+]?(0|[1-9][\d_]*)$",
    "float": r"[-+]?(\d[\d_]*\.\d*(e[-+]\d+)?|\.\d+|\.inf)$|\.nan$",
    "timestamp": r"(?!)",
}
"""Narrower than YAML 1.1's, which would make other values of off, 007, 0x00158d01 and 1:30."""


def load_settings(
    path: Path | None = None,
    overrides: Mapping[str, object] = {},
    environ: Mapping[str, str] = {},
) -> Settings:
    """The defaults, changed by the file at `path`, then `environ`, then each override not None."""
    written = _read_yaml(path) if path else {}
    if not isinstance(written, dict):
        raise ConfigError(f'{path}: expected settings, one to a line, such as "step: 60s"')
    if written.get("subscribe", ...) in (None, []):
        raise ConfigError(f'{path}: subscribe: give a topic filter, in quotes, such as "#"')
    settings = _apply(Settings(), written, str(path))

    for name, default in msgspec.structs.asdict(Settings()).items():
        variable = f"STREAMLEARN_{name.upper()}"
        if (text := environ.get(variable)) and not isinstance(default, Section):
            value = [part.strip() for part in text.split(",")] if name == "subscribe" else text
            settings = _apply(settings, {name: value}, variable)

    return with_credentials(_apply(settings, _without_none(overrides), ""), environ)


def given_settings(
    settings: Settings | None, config: str | PathLike[str] | None, **overrides: object
) -> Settings:
    """Those of a call from Python. They are checked here, since `Settings(...)` checks nothing."""
    if config is not None and settings is not None:
        raise ConfigError("Both `settings` and `config` are given. Pass one of them.")
    settings = settings or load_settings(None if config is None else Path(config))
    return _apply(settings, msgspec.structs.asdict(settings) | _without_none(overrides), "")


def load_yaml(path: Path, type: type[T]) -> T:
    """The YAML file at `path` as a `type`."""
    return convert(_read_yaml(path), type, str(path))


def _without_none(overrides: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in overrides.items() if value is not None}


def _apply(settings: Settings, written: Mapping[str, object], origin: str) -> Settings:
    explicit = {k: v for k, v in written.items() if not (k in _MAY_BE_AUTO and v == "auto")}
    given = convert(explicit, Settings, origin)
    return msgspec.structs.replace(settings, **{name: getattr(given, name) for name in written})


def _read_yaml(path: Path) -> object:
    try:
        with Path(path).open("rb") as file:  # From a file, errors quote no line, so no password.
            data = yaml.load(file, _Loader)
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = ", ".join(filter(None, [error.context, error.problem]))
        if "'\\t'" in problem:
            problem = "YAML allows no tabs; indent with spaces"
        elif isinstance(error, ParserError) or "mapping values" in problem:
            problem += ". Here and above, check the indents, and for a plain space after each colon"
        raise ConfigError(f"{path}{line}: {problem}") from None
    except yaml.YAMLError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid YAML: {error}") from None
    return {} if data is None else data


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, and leaves names as they are written."""

    yaml_implicit_resolvers = {
        first: [
            (tag, re.compile(_IMPLICIT.get(tag.rpartition(":")[2], pattern)))
            for tag, pattern in resolvers
        ]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f'"{key.value}" is given twice; keep one'
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

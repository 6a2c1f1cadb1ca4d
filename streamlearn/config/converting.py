"""Plain data to typed values, with errors that give the path to the fault and the likely fix.

msgspec converts the leaves. The walk down to them is here, to know the path and the valid names.
"""

import difflib
from collections.abc import Iterable
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin

import msgspec

from streamlearn.config.durations import Span
from streamlearn.errors import ConfigError

T = TypeVar("T")

_PLAIN_WORDS = {
    " | null": "",
    "`object`": "keys with values",
    "`array`": "a list",
    "`str`": "text",
    "`int`": "a whole number",
    "`float`": "a number",
    "`bool`": "true or false",
    "`null`": "nothing",
}


class _RefusedError(Exception):
    """Its arguments are the path to a value, and what is wrong with it."""


def convert(data: object, type: type[T], origin: str) -> T:
    """`data` as a `type`, or a ConfigError that starts with `origin`.

    A key with no value keeps its default, and a lone value stands for a list of one. A class with
    a `parse` method is read by that method.
    """
    try:
        return cast(T, _convert(data, type, ""))
    except _RefusedError as error:
        path, reason = error.args
        raise ConfigError(": ".join(filter(None, [origin, path.lstrip("."), reason]))) from None


def _convert(data: Any, wanted: Any, path: str) -> Any:
    wanted = _narrow(wanted, data)
    container, parts = get_origin(wanted), get_args(wanted)
    try:
        if _is_struct(wanted) and isinstance(data, dict):
            return wanted(**_convert_fields(data, wanted, path))
        if container is dict and isinstance(data, dict):
            return {
                _convert(key, parts[0], path): _convert(value, parts[1], f"{path}.{key}")
                for key, value in data.items()
            }
        if container is list or (container is tuple and parts[-1] is ...):
            items = data if isinstance(data, list | tuple) else [data]
            return container(_convert(x, parts[0], f"{path}[{at}]") for at, x in enumerate(items))
        return _convert_leaf(data, wanted)
    except ValueError as error:
        reason = str(error)
        for term, words in _PLAIN_WORDS.items():
            reason = reason.replace(term, words)
        raise _RefusedError(path, reason.replace("Expected", "expected")) from None


def _convert_fields(data: dict[Any, Any], struct: Any, path: str) -> dict[str, Any]:
    fields = {field.encode_name: field for field in msgspec.structs.fields(struct)}
    given = {}
    for key, value in data.items():
        if key in fields and value is not None:
            given[fields[key].name] = _convert(value, fields[key].type, f"{path}.{key}")
        elif key not in fields and key != (struct.__struct_config__.tag_field or ...):
            raise _RefusedError(f"{path}.{key}", f"unknown key; {suggest(key, fields)}")
    for key, field in fields.items():
        if field.required and field.name not in given:
            raise _RefusedError(f"{path}.{key}", "this key is needed; add it")
    return given


def _convert_leaf(data: Any, wanted: Any) -> Any:
    if wanted is Span or hasattr(wanted, "parse"):
        return _parse(wanted, data)
    if get_origin(wanted) is Literal and data not in get_args(wanted):
        raise ValueError(f"{data!r} is not a choice; {suggest(data, get_args(wanted))}")
    if wanted is str and type(data) is int:
        return str(data)
    return msgspec.convert(data, wanted, strict=False, dec_hook=_parse)


def _parse(wanted: Any, data: object) -> object:
    return data if isinstance(data, wanted) else getattr(wanted, "parse", wanted)(data)


def _narrow(wanted: Any, data: object) -> Any:
    """The one member of a union that `data` can be, or else all of `wanted`."""
    if get_origin(wanted) not in (Union, UnionType) or data is None:
        return wanted
    members = [member for member in get_args(wanted) if member is not NoneType]
    if len(members) > 1:
        members = [member for member in members if _could_hold(member, data)]
    return members[0] if len(members) == 1 else wanted


def _could_hold(wanted: Any, data: object) -> bool:
    if not isinstance(data, dict):
        return isinstance(data, list) and get_origin(wanted) in (list, tuple)
    if _is_struct(wanted):
        config = wanted.__struct_config__
        return bool(data.get(config.tag_field) == config.tag)
    return get_origin(wanted) is dict


def _is_struct(wanted: object) -> bool:
    return hasattr(wanted, "__struct_fields__")


def suggest(written: object, valid: Iterable[object]) -> str:
    names = [str(name) for name in valid]
    nearest = difflib.get_close_matches(str(written).lower(), names, n=1)
    return f'did you mean "{nearest[0]}"?' if nearest else f"use one of: {', '.join(names)}"

"""The small language of profiles: paths into a payload, templates over them, conditions on them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from streamlearn.config.profiles import CAPTURE, PLACEHOLDER, Conditions
from streamlearn.decode import limits

Scope = Sequence[Mapping[str, Any]]
"""Where a path is looked for, in order: the topic's parts, the record, the payload around it."""

ABSENT: Any = object()

_COMPARISON = re.compile(r"([<>])(-?\d+\.?\d*)")
_WILDCARD = re.compile(rf"{CAPTURE.pattern}|.", re.DOTALL)


def find(path: str, scope: Scope) -> Any:
    """What the path leads to, or ABSENT."""
    for node in scope:
        found = node.get(path, ABSENT)
        if found is ABSENT and "." in path:
            found = _descend(node, path.split("."))
        if found is not ABSENT:
            return found
    return ABSENT


def find_first(paths: Iterable[str], scope: Scope) -> Any:
    return next((found for path in paths if (found := find(path, scope)) is not ABSENT), ABSENT)


def _descend(node: Any, keys: list[str]) -> Any:
    for key in keys:
        if not isinstance(node, dict) or key not in node:
            return ABSENT
        node = node[key]
    return node


def text_of(value: object) -> str:
    """A value as it would stand in a name. Empty if it cannot."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return repr(value).removesuffix(".0")
    return ""


class Template:
    """Text with placeholders. A level whose `{optional?}` placeholder is empty is left out."""

    def __init__(self, written: str) -> None:
        self.paths = [path for path, _ in PLACEHOLDER.findall(written)]
        self._levels = [PLACEHOLDER.split(level) for level in written.split("/")]

    def fill(self, scope: Scope) -> str:
        """Empty if a placeholder that is not optional is."""
        levels = []
        for level, *pieces in self._levels:
            for at in range(0, len(pieces), 3):
                path, optional, after = pieces[at : at + 3]
                if text := text_of(find(path, scope)):
                    level += text + after
                elif optional:
                    break
                else:
                    return ""
            else:
                levels.append(level)
        return "/".join(levels)


class Condition:
    """That one of the paths, written `a|b`, holds one of the values. Case does not matter."""

    def __init__(self, paths: str, values: Iterable[str | bool | float]) -> None:
        self.paths = paths.split("|")
        self.keys = {*self.paths, *(path.partition(".")[0] for path in self.paths)}
        """It cannot hold for an object that has none of these."""
        written = [text_of(value) for value in values]
        self._anything = "*" in written
        self.telling_keys = set() if self._anything else self.keys
        """Those whose values matter, and not only their presence."""
        self._bounds = [(m[1], float(m[2])) for w in written if (m := _COMPARISON.fullmatch(w))]
        self._patterns = [
            re.compile(_WILDCARD.sub(_translate, pattern), re.IGNORECASE | re.DOTALL)
            for pattern in written
        ]

    def captures(self, scope: Scope) -> dict[str, str] | None:
        """What its patterns captured, or None if it does not hold."""
        for path in self.paths:
            value = find(path, scope)
            if value is ABSENT:
                continue
            if self._anything:
                return {}
            if 0 < len(text := text_of(value)) <= limits.NAME_LENGTH:
                if self._bounds and self._is_past_a_bound(text):
                    return {}
                for pattern in self._patterns:
                    if match := pattern.fullmatch(text):
                        return match.groupdict()
        return None

    def _is_past_a_bound(self, text: str) -> bool:
        try:
            number = float(text)
        except ValueError:
            return False
        return any(number > at if sign == ">" else number < at for sign, at in self._bounds)


def conditions(written: Conditions) -> list[Condition]:
    return [Condition(paths, values) for paths, values in written.items()]


def any_holds(choices: Iterable[Condition], scope: Scope) -> bool:
    return any(condition.captures(scope) is not None for condition in choices)


def _translate(piece: re.Match[str]) -> str:
    if piece[1]:
        return f"(?P<{piece[1]}>.+?)"
    return {"*": ".*", "?": "."}.get(piece[0]) or re.escape(piece[0])

"""Topic patterns, and the names that a topic gives by default."""

import re

from streamlearn.config.profiles import CAPTURE

_LEVEL = "[^/]*"
_LEVELS = f"{_LEVEL}(?:/{_LEVEL})*"


def default_names(topic: str) -> tuple[str, str]:
    """The full and short names of a topic's process. The short one lacks the first level."""
    return topic, topic.removeprefix("/").partition("/")[2] or topic


def parts_of(topic: str) -> dict[str, str]:
    """The placeholders that every topic offers."""
    rest = default_names(topic)[1]
    return {"topic": topic, "root": topic.removesuffix(rest)[:-1], "rest": rest}


class TopicPattern:
    """An MQTT filter whose levels may be captured, and in which `#` may stand anywhere."""

    def __init__(self, written: str) -> None:
        levels = written.removeprefix("/").split("/")
        self.needs_root = levels[0] == "~"
        self._expression = re.compile("".join(map(_translate, levels)))

    def captures(self, topic: str) -> dict[str, str] | None:
        """None if the topic, given without a leading slash, does not fit."""
        match = self._expression.fullmatch("/" + topic)
        return match and {name: text for name, text in match.groupdict().items() if text}


def _translate(level: str) -> str:
    if level == "#":
        return f"(?:/{_LEVEL})*"
    if level in ("+", "~"):
        return f"/{_LEVEL}"
    if capture := CAPTURE.fullmatch(level):
        name, dots = capture.groups("")
        group = f"/(?P<{name}>{_LEVELS if dots else _LEVEL})"
        return f"(?:{group})?" if dots.endswith("?") else group
    choices = (re.escape(choice).replace(r"\*", _LEVEL) for choice in level.split("|"))
    return f"/(?:{'|'.join(choices)})"

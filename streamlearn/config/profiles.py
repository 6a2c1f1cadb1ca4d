"""Profiles: how a family of gateways lays out its topics and payloads.

A *path* leads into a payload, as `deviceInfo.deviceName` does. A *template* is text with
`{placeholders}`, each a path or a part of the topic. Where a list is allowed, the first entry that
is found is used. docs/inputs.md has examples.
"""

import re
from typing import Literal

from streamlearn.config.durations import Seconds
from streamlearn.config.section import Section

Conditions = dict[str, tuple[str | bool | float, ...]]
"""For each path, the values that it may hold: patterns, or comparisons such as ">1000"."""

PLACEHOLDER = re.compile(r"\{([^{}?]+)(\??)\}")
CAPTURE = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)(\.\.\.\??)?\}")


class Rule(Section, frozen=True):
    """Which messages it takes, and what they mean. The first rule that takes a message reads it."""

    topics: tuple[str, ...] = ("#",)
    payload: Literal["any", "json", "value"] = "any"
    when: Conditions = {}
    unless: Conditions = {}
    """On the topic's parts. The rule leaves a topic alone if any of these holds."""

    skip: Literal["command", "housekeeping", "discovery"] | None = None
    offline: Conditions = {}
    """Makes it a rule about availability: the process is offline if any of these holds."""
    resends: Seconds | None = None
    """A gateway that comes online sends its cached values again for this long."""
    marks_root: bool = False
    """Such a message shows that its topic's first level is one of the profile's roots."""

    each: str | None = None
    """The path to the records of a batch."""
    process: tuple[str, ...] = ()
    within: str = ""
    """What sets the process apart from another of the same name."""
    sensor: tuple[str, ...] = ()
    """The name of a lone value, or the start of each field's name."""
    fields: tuple[str, ...] = ()
    """The path to the measurements. By default they are the whole record."""
    tags: str | None = None
    """The path to labels that set one series apart from another."""
    time: tuple[str, ...] = ()
    bad: Conditions = {}
    """A value is unavailable if any of these holds."""
    value_keys: tuple[str, ...] = ()
    name_keys: tuple[str, ...] = ()
    device_keys: tuple[str, ...] = ()
    """Keys under which an object at any depth holds its value, its name and its device's id."""
    only: tuple[str, ...] = ()
    housekeeping: tuple[str, ...] = ()
    housekeeping_when: dict[str, Conditions] = {}
    """Sensors that are housekeeping only in a record for which one of their conditions holds."""
    repeats: Seconds | None = None
    """The same values again within this long, or with the same time, are one reading."""
    hint: str = ""
    """What to tell the user when `fields` is not there."""

    def __post_init__(self) -> None:
        for topic in self.topics:
            _check_topic(topic)
        groups = self.when, self.unless, self.offline, self.bad, *self.housekeeping_when.values()
        for conditions in groups:
            for values in conditions.values():
                for value in values:
                    _check_captures(str(value))
        for template in (*self.process, self.within, *self.sensor):
            if set("{}") & set(PLACEHOLDER.sub("", template)):
                raise ValueError(f"{template!r} has a stray brace; write {{name}} or {{name?}}")
        if self.skip and self.offline:
            raise ValueError("a rule has either skip or offline; make it two rules")
        if self.offline and not (self.process or self.within):
            raise ValueError("say what is offline: add process, or within for a whole gateway")


class Profile(Section, frozen=True):
    roots: tuple[str, ...] = ()
    """Patterns of the first topic levels that `~` stands for."""
    rules: tuple[Rule, ...] = ()


def _check_topic(topic: str) -> None:
    _check_captures(topic)
    for at, level in enumerate(topic.split("/")):
        whole = level in ("+", "#") or CAPTURE.fullmatch(level) or (level, at) == ("~", 0)
        if not whole and (set("+#{}") & set(level) or level == "~"):
            raise ValueError(
                f"in {topic!r}, {level!r} is no topic level; write a name, +, #, {{name}} or "
                "{name...} as a whole level, and ~ only as the first"
            )


def _check_captures(pattern: str) -> None:
    names = [name for name, _ in CAPTURE.findall(pattern)]
    if len(set(names)) < len(names):
        raise ValueError(f"{pattern!r} uses one {{name}} twice; rename one")

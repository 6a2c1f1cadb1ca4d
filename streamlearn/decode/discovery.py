"""Home Assistant discovery, which says what device a topic belongs to and what it is for."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import msgspec

from streamlearn.decode import limits
from streamlearn.decode.paths import find_first, text_of
from streamlearn.decode.payloads import Document
from streamlearn.decode.tables import remember

_COMMAND_KEYS = ("command_topic", "cmd_t", "set_position_topic", "set_pos_t")
_MOST_ENTITIES = 1_000
_MOST_AVAILABILITY_TOPICS = 8


class Announcement(msgspec.Struct, frozen=True, gc=False):
    """Rules see its fields as parts of the topic: `{announced.device}`."""

    role: str
    device_id: str
    device: str
    entity: str
    prefix: str = ""
    """Sets this topic's fields apart from those on the device's first state topic."""


ANNOUNCED_PARTS = tuple(f"announced.{field}" for field in Announcement.__struct_fields__)


class Discovery(msgspec.Struct):
    topics: dict[str, Announcement] = {}
    first_state_topics: dict[str, str] = {}
    """By device id."""

    def parts_of(self, topic: str) -> dict[str, str]:
        found = self.topics.get(topic)
        return (
            dict(zip(ANNOUNCED_PARTS, msgspec.structs.astuple(found), strict=True)) if found else {}
        )

    def learn(self, config_topic: str, config: Document) -> list[str]:
        """Take in the config of an entity or of a whole device. Returns the topics it names."""
        components = find_first(("components", "cmps"), [config])
        if not isinstance(components, dict):
            components = {config_topic.removesuffix("/config").rpartition("/")[2]: config}
        return [
            topic
            for object_id, component in islice(components.items(), _MOST_ENTITIES)
            if isinstance(component, dict)
            for topic in self._learn_entity(object_id, [component, config])
        ]

    def _learn_entity(self, object_id: str, config: list[Document]) -> Iterator[str]:
        entity = _text(config, "name") or object_id[: limits.NAME_LENGTH]
        device_name = _text(config, "device.name", "dev.name")
        device_id = _text(config, "device.identifiers", "device.ids", "dev.identifiers", "dev.ids")
        device_id = device_id or device_name or _text(config, "unique_id", "uniq_id") or entity
        # Of a device's entities, only one need give its name.
        first = self.topics.get(self.first_state_topics.get(device_id, ""))
        device = first.device if first else device_name or device_id

        for role, topic in _topics(config):
            known = self.topics.get(topic)
            if known and (known.role == "state" or role != "state"):
                continue
            prefix = ""
            if role == "state":
                if device_id in self.first_state_topics:
                    prefix = entity
                else:
                    remember(self.first_state_topics, device_id, topic)
            remember(self.topics, topic, Announcement(role, device_id, device, entity, prefix))
            yield topic


def _topics(config: list[Document]) -> Iterator[tuple[str, str]]:
    """Each role and its topic, with `~` spelt out."""
    written = [("state", _text(config, "state_topic", "stat_t"))]
    written += [("availability", _text(config, "availability_topic", "avty_t"))]
    listed = find_first(("availability", "avty"), config)
    for entry in listed[:_MOST_AVAILABILITY_TOPICS] if isinstance(listed, list) else [listed]:
        if isinstance(entry, dict):
            written.append(("availability", _text([entry], "topic", "t")))
    written += [("command", _text(config, key)) for key in config[0] if key.endswith(_COMMAND_KEYS)]

    base = _text(config, "~")
    for role, topic in written:
        if topic.startswith("~"):
            yield role, base + topic[1:]
        elif topic:
            yield role, topic[:-1] + base if topic.endswith("~") else topic


def _text(config: list[Document], *paths: str) -> str:
    found: Any = find_first(paths, config)
    return text_of(found[0] if isinstance(found, list) and found else found)[: limits.NAME_LENGTH]

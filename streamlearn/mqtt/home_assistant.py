"""Home Assistant's MQTT discovery: one device, with a sensor for each process and an alert event.

The messages only point Home Assistant at topics that are published anyway.
"""

import hashlib
import re
from collections.abc import Iterable
from typing import get_args

import msgspec

from streamlearn.answers import AlertKind
from streamlearn.config.settings import Settings
from streamlearn.mqtt.outbox import Outgoing
from streamlearn.mqtt.topics import Topics

_EVENT_TYPES = [kind + ending for kind in get_args(AlertKind) for ending in ("", "_over")]
_AS_EVENT = (
    "{{ dict(value_json, event_type=value_json.kind ~ ('' if value_json.active else '_over'))"
    " | tojson }}"
)


class Discovery:
    """Its messages are retained, so each is sent once. While it is turned off there are none."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings.home_assistant
        self._topics = Topics(settings.prefix)
        self._device_id = _identifier(settings.prefix)
        # Entity ids start with this name, which is how they are known if Statestream returns them.
        self._device_name = f"streamlearn {settings.prefix.removeprefix('streamlearn')}".strip()
        self._announced: set[str] = set()

    def announce(self, processes: Iterable[str]) -> list[Outgoing]:
        if not self._settings.discovery:
            return []
        new = sorted(set(processes) - self._announced)
        alerts = [self._alerts()] if new and not self._announced else []
        self._announced.update(new)
        return [*alerts, *map(self._sensor, new)]

    def withdraw(self, processes: Iterable[str]) -> list[Outgoing]:
        gone = list(processes) if self._settings.discovery else []
        self._announced.difference_update(gone)
        return [Outgoing(self._topic("sensor", _identifier(p)), b"", retain=True) for p in gone]

    def _sensor(self, process: str) -> Outgoing:
        return self._config(
            "sensor",
            _identifier(process),
            name=process,
            state_topic=self._topics.state(process),
            value_template="{{ value_json.state }}",
            json_attributes_topic=self._topics.state(process),
        )

    def _alerts(self) -> Outgoing:
        return self._config(
            "event",
            "alert",
            name="Alert",
            state_topic=self._topics.alerts,
            value_template=_AS_EVENT,
            event_types=_EVENT_TYPES,
        )

    def _config(self, component: str, entity_id: str, **fields: object) -> Outgoing:
        shared = {
            "unique_id": f"{self._device_id}_{entity_id}",
            "availability_topic": self._topics.status,
            "qos": 1,
            "device": {"identifiers": [self._device_id], "name": self._device_name},
            "origin": {"name": "streamlearn"},
        }
        payload = msgspec.json.encode(fields | shared)
        return Outgoing(self._topic(component, entity_id), payload, retain=True)

    def _topic(self, component: str, entity_id: str) -> str:
        return f"{self._settings.prefix}/{component}/{self._device_id}/{entity_id}/config"


def _identifier(name: str) -> str:
    """In the few characters that Home Assistant allows. The digest keeps "a/b" apart from "a b"."""
    digest = hashlib.sha256(name.encode()).hexdigest()[:10]
    return f"{re.sub('[^A-Za-z0-9_-]', '_', name)[:40]}_{digest}"

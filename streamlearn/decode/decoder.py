"""One message in, its readings out."""

from collections import Counter

import msgspec

from streamlearn.config.settings import Settings
from streamlearn.decode.names import Names
from streamlearn.decode.rows import sensor_of, unescape_topic
from streamlearn.decode.times import trusted_time
from streamlearn.readings import Message, Reading
from streamlearn.values import parse_value


class Decoder:
    def __init__(self, settings: Settings) -> None:
        self.skipped: Counter[str] = Counter()
        self._own = settings.prefix + "/"
        self._names = Names()

    def decode(self, message: Message) -> list[Reading]:
        if message.topic.startswith(self._own):
            return []
        try:
            return self._read(message)
        except (ValueError, RecursionError, OverflowError):
            self.skipped["unreadable"] += 1
            return []

    def take_renames(self) -> list[tuple[str, str]]:
        renames, self._names.renames = self._names.renames, []
        return renames

    def _read(self, message: Message) -> list[Reading]:
        full = unescape_topic(message.topic)
        if message.payload.lstrip().startswith(b"{"):
            fields = msgspec.json.decode(message.payload)
        elif full.strip("/").count("/") > 1:
            full, _, sensor = full.rpartition("/")
            fields = {sensor: message.payload.decode()}
        else:
            fields = {"value": message.payload.decode()}
        time = trusted_time(fields.pop("time", None), message.received)
        if time is None and message.retain:
            self.skipped["retained, of unknown age"] += 1
            return []
        process = self._names.of(full, full.lstrip("/").partition("/")[2] or full)
        return [
            Reading(
                process,
                sensor_of(field),
                parse_value(v) if isinstance(v, str) else float(v) if type(v) is int else v,
                time or message.received,
                time is not None,
            )
            for field, v in fields.items()
            if not isinstance(v, dict | list)
        ]

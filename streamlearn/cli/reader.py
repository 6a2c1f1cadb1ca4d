"""Readings as `inspect` shows them: decoded and named, but not yet checked or put on the grid."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cache

import msgspec

from streamlearn.batch import Batch
from streamlearn.config.settings import Settings
from streamlearn.decode import Decoder
from streamlearn.readings import Message, Reading


class Reader:
    def __init__(self, settings: Settings, renames: dict[str, str] | None = None) -> None:
        self.renames = dict(renames or {})
        """Of the processes whose first name turned out to be shared."""
        self._decoder = Decoder(settings)
        self._resolve = cache(settings.inputs.resolve)

    def decode(self, message: Message) -> list[Reading]:
        readings = self._decoder.decode(message)
        self.renames.update(self._decoder.take_renames())
        return readings

    def lines(self, chunk: Batch | list[Message]) -> Iterator[bytes]:
        """One line of JSON for each reading."""
        readings: Iterable[Reading] = (
            chunk if isinstance(chunk, Batch) else (r for m in chunk for r in self.decode(m))
        )
        for reading in readings:
            name = self._resolve(self.renames.get(reading.process, reading.process), reading.sensor)
            if name and reading.value is not None:
                time = datetime.fromtimestamp(reading.time, UTC)
                line = {"process": name[0], "sensor": name[1], "value": reading.value, "time": time}
                yield msgspec.json.encode(line) + b"\n"

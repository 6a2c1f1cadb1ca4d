"""One message in, its readings out."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import product
from typing import TypeVar

import msgspec

from streamlearn.config.settings import Settings
from streamlearn.decode import limits
from streamlearn.decode.names import Name, Names
from streamlearn.decode.reader import Reader
from streamlearn.decode.repeats import Repeats
from streamlearn.decode.reports import Event, Offline, Report, Series
from streamlearn.decode.routes import Learned
from streamlearn.decode.skips import Reason, SkipError, Skips
from streamlearn.decode.sparkplug import Nodes
from streamlearn.readings import WHOLE_PROCESS, Message, Reading, Value

T = TypeVar("T")

Rows = tuple[Name, Collection[str], Iterable[Value | None], Sequence[float], bool]
"""One process's name, its sensors, their values row by row, each row's time, and whether the times
are its own."""


class DecoderState(msgspec.Struct):
    """All that a decoder remembers. It is bounded, and msgspec can write it as JSON."""

    names: Names = msgspec.field(default_factory=Names)
    repeats: Repeats = msgspec.field(default_factory=Repeats)
    learned: Learned = msgspec.field(default_factory=Learned)
    sparkplug: Nodes = msgspec.field(default_factory=Nodes)


class Decoder:
    """Finds the measurements in MQTT messages of many formats.

    >>> decoder = Decoder(Settings())
    >>> decoder.decode(Message("plant/pump/current", b"9.4", received=1773216000.0))
    [Reading(process='pump', sensor='current', value=9.4, time=1773216000.0, timed=False)]
    """

    def __init__(self, settings: Settings, state: DecoderState | None = None) -> None:
        self.state = state or DecoderState()
        self._own_topics = settings.prefix + "/"
        self._skips = Skips()
        self._reader = Reader(
            settings.inputs, self.state.learned, self.state.sparkplug, self._skips
        )

    @property
    def skipped(self) -> Counter[str]:
        """How many messages, or parts of messages, gave no reading, by reason."""
        return self._skips.counts

    def decode(self, message: Message) -> list[Reading]:
        """Never raises: what cannot be read is counted in `skipped`."""
        return [
            Reading(name.in_use, sensor, value, time, timed)
            for name, sensors, values, times, timed in self.rows(message)
            for (time, sensor), value in zip(product(times, sensors), values, strict=True)
        ]

    def rows(self, message: Message) -> list[Rows]:
        """The same, without an object for each reading. Read the names before the next message."""
        if message.topic.startswith(self._own_topics):
            return []
        self._skips.message = message
        try:
            return self._name(self._reader.read(message), message)
        except SkipError as skip:
            self._skips.add(skip.reason)
        except Exception as error:  # One message must not stop a service that runs for months.
            self._skips.add(Reason.FAULT, f"This is a bug in streamlearn ({type(error).__name__}).")
        return []

    def take_renames(self) -> list[tuple[str, str]]:
        """Old and new process names. Apply them in order, before the latest readings."""
        return _drain(self.state.names.renames)

    def take_notices(self) -> list[str]:
        """Sentences for the log, about skipped data that the user could do something about."""
        return _drain(self._skips.notices)

    def take_requests(self) -> list[tuple[str, bytes]]:
        """Topics and payloads to publish at QoS 0, not retained: Sparkplug rebirth requests."""
        return _drain(self._reader.sparkplug.requests)

    def _name(self, events: list[Event], message: Message) -> list[Rows]:
        """A name is read only once all are entered, because a later one may rename an earlier."""
        names = self.state.names
        rows: list[Rows] = []
        offline: dict[Offline, None] = {}
        for event in events:
            if isinstance(event, Report):
                if self._is_news(event, message):
                    name = names.enter(event.full_name, event.short_name)
                    time = event.time or message.received - event.age_s
                    values = event.values
                    rows.append((name, values, values.values(), [time], event.time is not None))
            elif isinstance(event, Series):
                name = names.enter(event.full_name, event.short_name)
                rows.append((name, event.sensors, event.values, event.times, True))
            elif isinstance(event, Offline):
                offline[event] = None
            else:
                self.state.repeats.note_restart(event, message.received)
        for gone in offline:
            for name in names.find(gone.full_name, with_children=gone.with_children):
                rows.append((name, [WHOLE_PROCESS], [None], [message.received], False))
        return rows

    def _is_news(self, report: Report, message: Message) -> bool:
        if not report.values:
            return False
        if len(report.full_name) > limits.NAME_LENGTH:
            reason = Reason.TOO_LONG
        elif report.time is None and message.retain:
            reason = Reason.RETAINED
        elif report.repeats_s and not self.state.repeats.is_new(
            report, message.received, report.repeats_s
        ):
            reason = Reason.REPEAT
        else:
            return True
        self._skips.add(reason)
        return False


def _drain(items: list[T]) -> list[T]:
    taken = items.copy()
    items.clear()
    return taken

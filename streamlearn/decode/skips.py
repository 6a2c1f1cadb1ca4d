"""What gave no reading and why, as counts, and as sentences where the user can do something."""

from collections import Counter
from enum import StrEnum

from streamlearn.decode import limits
from streamlearn.readings import Message

_NOTICE_EVERY_S = 3_600
_MOST_NOTICES = 100


class Reason(StrEnum):
    COMMAND = "command"
    HOUSEKEEPING = "housekeeping"
    DISCOVERY = "discovery"
    AVAILABILITY = "availability"
    EMPTY = "empty payload"
    RETAINED = "retained, of unknown age"
    REPEAT = "sent again"
    BINARY = "binary payload"
    UNREADABLE = "unreadable"
    NO_FIELDS = "no measurements"
    NO_DEVICE = "no device named"
    TOO_LARGE = "payload too large"
    TOO_DEEP = "nested too deeply"
    TOO_MANY = "too many fields"
    TOO_LONG = "name or word too long"
    WAVEFORM = "array too long"
    NO_BIRTH = "Sparkplug birth not seen"
    LOST = "Sparkplug sequence gap"
    NO_EXTRA = "Sparkplug extra not installed"
    FAULT = "decoder fault"


_ADVICE = {
    Reason.UNREADABLE: "It is not valid in any format that is read here.",
    Reason.NO_DEVICE: "Its topic or payload lacks what the process is named by.",
    Reason.TOO_LARGE: f"The limit is {limits.PAYLOAD_BYTES:,} bytes.",
    Reason.TOO_DEEP: f"The limit is {limits.NESTING} levels.",
    Reason.TOO_MANY: f"The limit is {limits.FIELDS:,} in a message.",
    Reason.TOO_LONG: (
        f"A name may have {limits.NAME_LENGTH} characters, a word {limits.WORD_LENGTH}, "
        f"and a topic {limits.TOPIC_LEVELS} levels."
    ),
    Reason.WAVEFORM: f"An array may hold {limits.CHANNELS} values without times.",
    Reason.NO_BIRTH: (
        "Its metrics cannot be read until the node sends its births again. Restart the node, "
        "or set inputs.sparkplug_rebirth to true to ask it."
    ),
}


class SkipError(Exception):
    """Nothing more can be read from this message."""

    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class Skips:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.notices: list[str] = []
        self.message = Message("", b"", 0.0)
        """The one being read."""
        self._told: dict[str, float] = {}

    def add(self, reason: Reason, advice: str = "") -> None:
        """Count a message, or a part of one. Each piece of advice is given once an hour at most."""
        self.counts[reason.value] += 1
        advice = advice or _ADVICE.get(reason, "")
        now = self.message.received
        if advice and now >= self._told.get(advice, now) and len(self.notices) < _MOST_NOTICES:
            self._told[advice] = now + _NOTICE_EVERY_S
            topic = self.message.topic[:120]
            self.notices.append(f"Skipped data on {topic!r}: {reason.value}. {advice}")

"""How much one message may hold, and how much is remembered between messages."""

PAYLOAD_BYTES = 1 << 20
TOPIC_LEVELS = 32
NAME_LENGTH = 512
"""Of a topic, a process or a sensor."""
WORD_LENGTH = 256
NESTING = 16
FIELDS = 20_000
"""In one message, counting every record of a batch."""
CHANNELS = 64
"""A longer array of numbers is a waveform or a buffer, not so many sensors."""

TOPICS = 20_000
"""Whose rules are kept at hand. More are read just the same, but more slowly."""
SHAPES_BYTES = 32 << 20
"""Of short cuts for those topics."""
REMEMBERED = 50_000
"""Entries in each table: process names, last values, Sparkplug nodes."""
SPARKPLUG_METRICS = 200_000

"""How much one message may hold, and how much is remembered between messages."""

PAYLOAD_BYTES = 1 << 20
TOPIC_LEVELS = 32
NAME_LENGTH = 512
"""Of a topic, a process or a sensor."""
NESTING = 16
FIELDS = 20_000
"""In one message, counting every record of a batch."""
WORD_LENGTH = 256
REMEMBERED = 100_000
"""Entries in each table: topics, process names, last values, Sparkplug metrics."""

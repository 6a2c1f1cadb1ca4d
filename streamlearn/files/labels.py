"""The text that stands beside nodes and edges in DOT and in pictures."""

from streamlearn.config.durations import spoken
from streamlearn.graph import Edge


def printable(text: str) -> str:
    """Control characters are spelt as Python escapes, so names that differ in them still differ."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def delay_label(edge: Edge) -> str:
    return spoken(edge.delay_s) if edge.delay_s else ""

"""The topics that streamlearn publishes to, and the arithmetic of topic filters."""

from collections.abc import Iterable
from itertools import zip_longest

from streamlearn.decode import escape_topic

ONLINE = b"online"
OFFLINE = b"offline"


class Topics:
    def __init__(self, prefix: str) -> None:
        self.graph = f"{prefix}/graph"
        self.changes = f"{prefix}/graph/changes"
        self.alerts = f"{prefix}/alerts"
        self.status = f"{prefix}/status"
        self.states = f"{prefix}/state/#"

    def state(self, process: str) -> str:
        return self.states.removesuffix("#") + escape_topic(process)


def covers(wide: str, narrow: str) -> bool:
    """Whether the filter `wide` matches every topic that `narrow`, a filter or a topic, does."""
    if narrow.startswith("$") and wide[0] in "+#":
        return False
    for outer, inner in zip_longest(wide.split("/"), narrow.split("/")):
        if outer == "#":
            return True
        if outer != inner and (outer != "+" or inner in ("#", None)):
            return False
    return True


def reduce_filters(filters: Iterable[str]) -> tuple[str, ...]:
    """`filters` without those that another covers, since a broker may deliver once for each."""
    unique = list(dict.fromkeys(filters))
    return tuple(f for f in unique if not any(other != f and covers(other, f) for other in unique))

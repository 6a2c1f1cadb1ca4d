"""The parts of a question as people write them: names, times and lengths of time."""

import difflib
import math
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta

from streamlearn.answers import Length, Moment
from streamlearn.config.durations import Seconds
from streamlearn.errors import QuestionError
from streamlearn.graph import Edge, dated

_EARLIEST_UNIX_TIME = 1e8  # 1973. Any smaller number is likelier a length with its unit left off.


def written(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S %Z}"


def known_process(name: str, processes: Collection[str]) -> str:
    if name in processes:
        return name
    nearest = difflib.get_close_matches(name[:200], processes, n=1, cutoff=0)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise QuestionError(f"There is no process {name[:200]!r}.{hint}")


def moment(given: Moment, latest: datetime) -> datetime:
    """A time with no zone is in UTC, as in a table."""
    try:
        time = _read_moment(given.strip(), latest) if isinstance(given, str) else given
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError, AttributeError):
        raise QuestionError(
            f"{str(given)[:200]!r} is no time. Write one such as 2026-03-09T14:30Z, a Unix time, "
            "or how long before the latest reading, such as 2h."
        ) from None


def _read_moment(text: str, latest: datetime) -> datetime:
    if text[-1:].islower():
        return latest - timedelta(seconds=Seconds.parse(text))
    if not text.replace(".", "", 1).isdecimal():
        return datetime.fromisoformat(text)
    if float(text) < _EARLIEST_UNIX_TIME:
        raise ValueError
    return dated(float(text))


def length_s(given: Length) -> float:
    try:
        if isinstance(given, str):
            return float(Seconds.parse(given[:200]))
        seconds = given.total_seconds() if isinstance(given, timedelta) else float(given)
        if not 0 < seconds < math.inf:
            raise ValueError(f"{given} is no length of time above zero")
    except ValueError as error:
        raise QuestionError(f"{error}.") from None
    return seconds


def edge_between(edges: Sequence[Edge], source: str, target: str) -> Edge:
    for edge in edges:
        ends = edge.source, edge.target
        if ends == (source, target) or (not edge.directed and ends == (target, source)):
            return edge
    raise QuestionError(f"The graph has no edge from {source[:200]!r} to {target[:200]!r}.")

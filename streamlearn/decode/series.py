"""A short cut for batches: records that differ from the first only in their time and numbers."""

from collections.abc import Iterable
from itertools import chain

from streamlearn.decode import limits
from streamlearn.decode.payloads import Document
from streamlearn.decode.reports import Report, Series
from streamlearn.decode.rules import BoundRule
from streamlearn.decode.scalars import read_exactly
from streamlearn.decode.times import trusted_time

_NUMBERS = frozenset({float, int, bool})
_NESTED = frozenset({dict, list})


def read_series(
    records: list[Document], first: Report, rules: Iterable[BoundRule], received: float
) -> Series | None:
    """All the records, given how the first was read. None if the others could be read otherwise."""
    keys = [*records[0]]
    if not first.values or first.repeats_s or len(first.full_name) > limits.NAME_LENGTH:
        return None
    if any([*record] != keys for record in records):
        return None
    columns = dict(zip(keys, zip(*map(dict.values, records), strict=True), strict=True))
    kinds = {key: set(map(type, column)) for key, column in columns.items()}
    telling, times = set[str](), {"time"}
    for bound in rules:
        telling.update(bound.compiled.telling_keys, bound.rule.fields)
        times.update(bound.rule.time)
    if len(timed := times & columns.keys()) != 1 or timed & telling:
        return None
    [time_key] = timed
    if str in kinds[time_key] and len(kinds[time_key]) > 1:
        return None
    for key in columns.keys() - timed:
        free = kinds[key] <= _NUMBERS and key not in telling
        if not (free or (key not in first.values and _is_constant(columns[key], kinds[key]))):
            return None
    if any(s not in columns or value != records[0][s] for s, value in first.values.items()):
        return None
    stamps = [trusted_time(written, received) or 0.0 for written in columns[time_key]]
    if not all(stamps) or stamps[0] != first.time or time_key in first.values:
        return None
    sent = chain.from_iterable(zip(*(columns[sensor] for sensor in first.values), strict=True))
    values = [value if type(value) is float else read_exactly(value) for value in sent]
    return Series(first.full_name, first.short_name, [*first.values], values, stamps)


def _is_constant(column: tuple[object, ...], kinds: set[type]) -> bool:
    return len(kinds) == 1 and kinds.isdisjoint(_NESTED) and len(set(column)) == 1

"""Tables that cannot grow without end."""

from itertools import islice
from typing import Any, TypeVar

from streamlearn.decode import limits

Key = TypeVar("Key")
Entry = TypeVar("Entry")


def remember(table: dict[Key, Entry], key: Key, entry: Entry) -> None:
    """Store an entry as the table's newest."""
    if table.pop(key, None) is None:
        make_room(table)
    table[key] = entry


def make_room(table: dict[Any, Any]) -> bool:
    """If the table is full, forget its oldest tenth and say so."""
    if len(table) < limits.REMEMBERED:
        return False
    for key in list(islice(table, limits.REMEMBERED // 10 + 1)):
        del table[key]
    return True

"""Tables that cannot grow without end."""

from itertools import islice
from typing import TypeVar

from streamlearn.decode import limits

Key = TypeVar("Key")
Entry = TypeVar("Entry")


def remember(table: dict[Key, Entry], key: Key, entry: Entry) -> None:
    """Store an entry. A full table first forgets the tenth of it that was stored longest ago."""
    table.pop(key, None)
    if len(table) >= limits.REMEMBERED:
        for old in list(islice(table, limits.REMEMBERED // 10 + 1)):
            del table[old]
    table[key] = entry

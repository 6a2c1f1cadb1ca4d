"""Short names for processes, without two of them ever sharing one.

A process has a full name, `site1/pump`, and goes by a short one, `pump`, until another wants the
same. From then on both go by their full names.
"""

import msgspec

from streamlearn.decode.tables import make_room


class Name(msgspec.Struct, gc=False, array_like=True):
    short: str
    in_use: str


class Names(msgspec.Struct):
    known: dict[str, Name] = {}
    """By full name, from the longest silent to the last heard."""
    holders: dict[str, str | None] = {}
    """Name in use to full name. None marks a short name that was contested."""
    renames: list[tuple[str, str]] = []

    def enter(self, full: str, short: str) -> Name:
        """The name of a process that was just heard. Its `in_use` follows later renames."""
        name = self.known.pop(full, None)
        if name is None:
            return self._add(full, short)
        self.known[full] = name
        return name

    def find(self, full: str, *, with_children: bool) -> list[Name]:
        found = [self.known[full]] if full in self.known else []
        if with_children:
            parent = full + "/"
            found += [name for key, name in self.known.items() if key.startswith(parent)]
        return found

    def _add(self, full: str, short: str) -> Name:
        if make_room(self.known):
            self.holders = dict.fromkeys(name.short for name in self.known.values())
            self.holders.update((name.in_use, key) for key, name in self.known.items())
        name = self.known[full] = Name(short, short)
        if short in self.holders:
            self._vacate(short)
            self._use_full(full)
        else:
            self.holders[short] = full
        return name

    def _use_full(self, full: str) -> None:
        self._vacate(full)
        self.known[full].in_use = self.holders[full] = full

    def _vacate(self, name: str) -> None:
        """Move whoever holds `name` as a short name to its full name."""
        holder = self.holders.get(name)
        if holder is not None and holder != name:
            self.holders[name] = None
            self._use_full(holder)
            self.renames.append((name, holder))

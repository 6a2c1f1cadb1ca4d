"""Short names for processes, without two of them ever sharing one.

A process has a full name, `site1/pump`, and goes by a short one, `pump`, until another wants the
same. From then on both go by their full names.
"""

import msgspec

from streamlearn.decode import limits
from streamlearn.decode.tables import remember


class Names(msgspec.Struct):
    given: dict[str, str] = {}
    """Full name to the name in use."""
    holders: dict[str, str | None] = {}
    """Name in use to full name. None marks a short name that was contested."""
    renames: list[tuple[str, str]] = []

    def of(self, full: str, short: str) -> str:
        return self.given.get(full) or self._give(full, short)

    def _give(self, full: str, short: str) -> str:
        if len(self.given) >= limits.REMEMBERED:
            self.holders.pop(self.given.pop(next(iter(self.given))), None)
        name = full if self.holders.get(short, full) != full else short
        if name != short:
            self._vacate(short)
        self._take(name, full)
        return name

    def _take(self, name: str, full: str) -> None:
        self._vacate(name)
        self.given[full] = name
        remember(self.holders, name, full)

    def _vacate(self, name: str) -> None:
        """Move whoever holds `name` as a short name to its full name."""
        holder = self.holders.get(name)
        if holder is not None and holder != name:
            self.holders[name] = None
            self._take(holder, holder)
            self.renames.append((name, holder))

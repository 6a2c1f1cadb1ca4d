"""What a stage remembers, as plain values: dicts, lists, sets, scalars and numpy arrays.

The keys are part of the checkpoint's format. A snapshot shares its arrays with the stage, since
they can be most of the service's memory: write it out before the stage takes more readings.
"""

from enum import Enum
from typing import Any, ClassVar

import numpy as np

Snapshot = dict[str, Any]


class Resumable:
    """A stage that can carry on where another left off. `_KEPT` names the attributes to carry."""

    _KEPT: ClassVar[tuple[str, ...]]

    def snapshot(self) -> Snapshot:
        return {name.lstrip("_"): _plain(getattr(self, name)) for name in self._KEPT}

    def resume(self, saved: Snapshot) -> None:
        """Call it on a new instance."""
        for name in self._KEPT:
            setattr(self, name, _like(getattr(self, name), saved[name.lstrip("_")]))


def _like(fresh: Any, saved: Any) -> Any:
    """`saved` in the type of `fresh`, which a file does not keep."""
    if isinstance(fresh, Resumable):
        fresh.resume(saved)
        return fresh
    if isinstance(fresh, np.ndarray):
        return saved.astype(fresh.dtype) if fresh.dtype.names else saved
    if hasattr(fresh, "_make"):
        return fresh._make(map(_like, fresh, saved))
    return type(fresh)(saved) if isinstance(fresh, set | dict | Enum) else saved


def _plain(value: object) -> object:
    return value.snapshot() if isinstance(value, Resumable) else value

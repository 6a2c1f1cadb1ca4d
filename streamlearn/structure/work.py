"""Spreading the job's work over a `map`, and saying how far it has come."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

Result = TypeVar("Result")
Map = Callable[..., Iterable[Any]]
Progress = Callable[[str, int, int], None]


class Nearby(partial[Result]):
    """A function that is quicker to run than to send, so a cluster leaves it on this machine."""


@dataclass(frozen=True)
class Work:
    map: Map = map
    progress: Progress | None = None

    def __call__(
        self, stage: str, function: Callable[..., Result], *arguments: Sequence[Any]
    ) -> list[Result]:
        results = []
        for result in self.map(function, *arguments):
            results.append(result)
            if self.progress:
                self.progress(stage, len(results), len(arguments[0]))
        return results

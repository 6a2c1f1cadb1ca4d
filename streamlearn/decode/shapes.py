"""A short cut for flat documents: a device sends the same keys again and again.

What the rules make of a flat document depends on its keys, and on the values under the few keys
that they look into. So they are asked once, with a marker in place of each other value, and where
the markers come out shows which key feeds which sensor.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from streamlearn.decode.payloads import Document
from streamlearn.decode.reports import Event, Report
from streamlearn.decode.rules import BoundRule
from streamlearn.decode.scalars import read_scalar
from streamlearn.decode.skips import SkipError, Skips
from streamlearn.decode.times import trusted_time
from streamlearn.readings import Value

Ask = Callable[[Sequence[BoundRule], Document, Skips], list[Event] | None]

_NESTED = frozenset({dict, list})
_MOST_VARIANTS = 1_000
_OVERHEAD_BYTES = 150


class Shape(NamedTuple):
    full_name: str
    short_name: str
    repeats_s: float | None
    sources: list[tuple[str, str]]
    """Each sensor, and the key of its value."""


class Form(NamedTuple):
    """Of documents with the same keys."""

    times: list[str]
    telling: list[str]
    """The keys whose values the rules look into."""
    shapes: dict[tuple[Any, ...], Shape | None]
    """By those values. None where there is no short cut."""


Forms = dict[tuple[object, ...], Form]


class Shapes:
    def __init__(self, ask: Ask, skips: Skips) -> None:
        self.size_bytes = 0
        """Roughly, of all that has been put in `Forms`."""
        self._ask, self._skips = ask, skips

    def read(self, document: Document, rules: Sequence[BoundRule], forms: Forms) -> Report | None:
        """What `rules` would read, or None if they have to be asked."""
        if not _NESTED.isdisjoint(map(type, document.values())):
            return None
        keys = type(document), *document
        times, telling, shapes = forms.get(keys) or self._add_form(keys, document, rules, forms)
        time = trusted_time(document[times[0]], self._skips.message.received) if times else None
        if times and (time is None or len(times) > 1):
            return None
        # True equals 1, but is spelt differently in a name.
        told = tuple([(document[key], type(document[key])) for key in telling]) if telling else ()
        if told not in shapes and len(shapes) < _MOST_VARIANTS:
            shapes[told] = self._probe(document, rules, {*times, *telling}, time)
            self.size_bytes += len(str(told)) + _OVERHEAD_BYTES * (1 + len(document))
        if not (shape := shapes.get(told)):
            return None
        values: dict[str, Value | None] = {}
        try:
            for sensor, key in shape.sources:
                sent = document[key]
                values[sensor] = sent if type(sent) is float else read_scalar(sent)
        except SkipError:
            return None
        return Report(shape.full_name, shape.short_name, values, time, 0.0, shape.repeats_s)

    def _add_form(
        self, keys: tuple[object, ...], document: Document, rules: Sequence[BoundRule], forms: Forms
    ) -> Form:
        times = {key for bound in rules for key in bound.rule.time}
        telling = {key for bound in rules for key in bound.compiled.telling_keys}
        forms[keys] = Form(
            [k for k in document if k in times], [k for k in document if k in telling], {}
        )
        self.size_bytes += sum(map(len, document)) + _OVERHEAD_BYTES * (1 + len(document))
        return forms[keys]

    def _probe(
        self, document: Document, rules: Sequence[BoundRule], kept: set[str], time: float | None
    ) -> Shape | None:
        if any(bound.rule.skip == "discovery" for bound in rules):
            return None  # It would learn from the markers.
        markers: dict[object, str] = {
            _marker(at): key for at, key in enumerate(document) if key not in kept
        }
        probe = type(document)(document | {key: marker for marker, key in markers.items()})
        skips = Skips()
        skips.message = self._skips.message
        match self._ask(rules, probe, skips):
            case [Report(full, short, values, found, _, repeats_s)] if found == time:
                if not skips.counts and all(value in markers for value in values.values()):
                    return Shape(
                        full, short, repeats_s, [(s, markers[v]) for s, v in values.items()]
                    )
        return None


def _marker(at: int) -> float:
    """A number that no device sends."""
    return -1.2345e-200 * (at + 1)

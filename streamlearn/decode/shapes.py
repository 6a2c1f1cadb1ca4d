"""A short cut: a device sends the same keys again and again.

What the rules make of a document depends on its keys, on which of its times can be trusted, and on
the values under the few keys that they look into. So they are asked once, with a marker in place of
each other value, and where the markers come out shows which value feeds which sensor.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import msgspec

from streamlearn.decode import limits
from streamlearn.decode.payloads import Document
from streamlearn.decode.reports import Event, Report
from streamlearn.decode.rules import BoundRule
from streamlearn.decode.scalars import read_scalar
from streamlearn.decode.skips import SkipError, Skips
from streamlearn.decode.times import EARLIEST, trusted_time
from streamlearn.readings import Value

Ask = Callable[[Sequence[BoundRule], Document, Skips], list[Event] | None]

_NESTED = frozenset({dict, list})
_MOST_CREDIT = 500
_OVERHEAD_BYTES = 150


class Blank(NamedTuple):
    """A report that waits for its values. A place is an index into a document's values."""

    full_name: str
    short_name: str
    repeats_s: float | None
    time: int | None
    """Which of the form's times it has."""
    sources: list[tuple[str, int]]
    """Each sensor, and the place of its value."""


class Form(NamedTuple):
    """Of documents with the same keys."""

    times: list[int]
    """The places where the rules may look for a time."""
    telling: list[int]
    """The places whose values the rules look into."""
    shapes: dict[tuple[Any, ...], list[Blank] | None]
    """By what those hold. None where there is no short cut."""


class Forms(msgspec.Struct):
    """Of one topic."""

    by_keys: dict[tuple[object, ...], Form] = {}
    credit: int = _MOST_CREDIT
    """Asking spends it and a short cut earns it, so a topic that never repeats itself gives up."""


class Shapes:
    def __init__(self, ask: Ask, skips: Skips) -> None:
        self.size_bytes = 0
        """Roughly, of all that has been put in `Forms`."""
        self._ask, self._skips = ask, skips

    def read(self, document: Document, rules: Sequence[BoundRule], forms: Forms) -> list[Event]:
        """What `rules` would read. Empty if they have to be asked."""
        if not (flattened := forms.credit and _flattened(document)):
            return []
        keys, values, nodes = flattened
        if not (form := forms.by_keys.get(keys)):
            form = forms.by_keys[keys] = _form(nodes, rules)
            self.size_bytes += len(str(keys)) + _OVERHEAD_BYTES * (1 + len(values))
        times, received = [], self._skips.message.received
        told: list[object] = []
        for at in form.times:
            times.append(time := trusted_time(values[at], received))
            told.append(time is None)
        for at in form.telling:
            told += values[at], type(values[at])  # True equals 1, but is spelt differently.
        if blanks := form.shapes.get(variant := tuple(told)):
            forms.credit += forms.credit < _MOST_CREDIT
        elif variant not in form.shapes:
            forms.credit -= 1
            blanks = form.shapes[variant] = self._probe(nodes, form, times, rules)
            self.size_bytes += len(str(told)) + _OVERHEAD_BYTES * (1 + len(values))
        reports: list[Event] = []
        for full_name, short_name, repeats_s, which, sources in blanks or ():
            read: dict[str, Value | None] = {}
            try:
                for sensor, at in sources:
                    sent = values[at]
                    read[sensor] = sent if type(sent) is float else read_scalar(sent)
            except SkipError:
                return []
            time = None if which is None else times[which]
            reports.append(Report(full_name, short_name, read, time, 0.0, repeats_s))
        return reports

    def _probe(
        self, nodes: list[Any], form: Form, times: list[float | None], rules: Sequence[BoundRule]
    ) -> list[Blank] | None:
        if any(bound.rule.skip == "discovery" for bound in rules):
            return None  # It would learn from the markers.
        which = {at: n for n, at in enumerate(form.times) if times[n]}
        entries, kept = _entries(nodes), set(form.telling)
        places: dict[object, int] = {}
        for at, (node, key, value) in enumerate(entries):
            if at not in kept and type(value) not in _NESTED:
                node[key] = EARLIEST + 1e-4 * (at + 0.123) if at in which else -1.23e-200 * (at + 1)
                places[node[key]] = at
        skips = Skips()
        skips.message = self._skips.message
        try:
            events = self._ask(rules, nodes[0], skips) or []
        except SkipError:
            return None
        finally:
            for node, key, value in entries:
                node[key] = value
        blanks = [
            Blank(
                *(event.full_name, event.short_name, event.repeats_s),
                which[places[event.time]] if event.time else None,
                [(sensor, places[marker]) for sensor, marker in event.values.items()],
            )
            for event in events
            if isinstance(event, Report)
            and places.keys() >= {*event.values.values(), *filter(None, [event.time])}
        ]
        return blanks if len(blanks) == len(events) and not skips.counts else None


def _flattened(document: Document) -> tuple[tuple[object, ...], list[Any], list[Any]] | None:
    """What documents of one form share; all the values; and the objects and arrays, by depth."""
    if _NESTED.isdisjoint(map(type, document.values())):
        return (type(document), *document), [*document.values()], [document]
    keys: list[object] = [type(document)]
    values: list[Any] = []
    nodes: list[Any] = [document]
    for node in nodes:
        if type(node) is list and len(node) > limits.CHANNELS and type(node[0]) is not dict:
            return None  # The rules pass over a waveform sooner than it is flattened.
        keys.append(range(len(node)) if type(node) is list else (*node,))
        for value in node if type(node) is list else node.values():
            if type(value) in _NESTED:
                keys.append(len(values))
                nodes.append(value)
            values.append(value)
    return tuple(keys), values, nodes


def _entries(nodes: list[Any]) -> list[tuple[Any, Any, Any]]:
    """For each place: the object or array, the key or index, and the value."""
    return [
        (node, *entry)
        for node in nodes
        for entry in (enumerate(node) if type(node) is list else node.items())
    ]


def _form(nodes: list[Any], rules: Sequence[BoundRule]) -> Form:
    times = _with_endings(path for bound in rules for path in bound.rule.time)
    telling = _with_endings(path for bound in rules for path in bound.compiled.telling_keys)
    tags = {bound.rule.tags.rpartition(".")[2] for bound in rules if bound.rule.tags}
    form, parents = Form([], [], {}), {}
    for at, (node, key, value) in enumerate(_entries(nodes)):
        if type(value) in _NESTED:
            parents[id(value)] = str(key).rpartition(".")[2]
            continue
        parent = parents.get(id(node))
        names = key, f"{parent}.{key}"
        if type(node) is list or not times.isdisjoint(names):
            form.times.append(at)
        if parent in tags or not telling.isdisjoint(names):
            form.telling.append(at)
    return form


def _with_endings(paths: Iterable[str]) -> set[str]:
    """A path may start at any depth, so a value is known by its own key and its parent's."""
    return {name for path in paths for name in (path, ".".join(path.split(".")[-2:]))}

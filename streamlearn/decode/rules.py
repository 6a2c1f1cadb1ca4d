"""A profile's rule at work: whether it takes a document, and what it reads there."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from streamlearn.config.profiles import CAPTURE, Rule
from streamlearn.decode import limits
from streamlearn.decode.discovery import ANNOUNCED_PARTS
from streamlearn.decode.fields import Layout, Walk
from streamlearn.decode.paths import (
    ABSENT,
    Scope,
    Template,
    any_holds,
    conditions,
    find,
    find_first,
    text_of,
)
from streamlearn.decode.payloads import Bare, Document
from streamlearn.decode.reports import Event, Offline, Report, Restart
from streamlearn.decode.skips import Reason, Skips
from streamlearn.decode.times import trusted_time
from streamlearn.decode.topics import TopicPattern, parts_of


class Naming(NamedTuple):
    full: str
    short: str
    sensor: str


class CompiledRule:
    """What can be worked out from a rule alone."""

    def __init__(self, profile: str, rule: Rule) -> None:
        self.profile = profile
        self.rule = rule
        self.topics = [TopicPattern(topic) for topic in rule.topics]
        self.unless = conditions(rule.unless)
        self.offline = conditions(rule.offline)
        self.housekeeping_when = {s: conditions(c) for s, c in rule.housekeeping_when.items()}

        by_default = not (rule.process or rule.offline)
        self._process = [Template(t) for t in (("{rest}",) if by_default else rule.process)]
        self._within = Template(rule.within or ("{root?}" if by_default else ""))
        self._sensor = [Template(template) for template in rule.sensor]
        templates = (*self._process, self._within, *self._sensor)
        name_paths = {path for template in templates for path in template.paths}

        captured = {name for topic in rule.topics for name, _ in CAPTURE.findall(topic)}
        topic_parts = {*captured, *parts_of(""), *ANNOUNCED_PARTS}
        when = conditions(rule.when)
        self.when_topic = [one for one in when if topic_parts.issuperset(one.paths)]
        self.when_payload = [one for one in when if one not in self.when_topic]
        from_payload = name_paths - topic_parts
        self.layout = Layout(rule, () if rule.fields else sorted(from_payload))
        self.names_by_topic = not (from_payload or rule.tags)
        self.has_nested_time = any("." in path for path in rule.time)
        tests = [*when, *self.offline, *self.layout.bad, *chain(*self.housekeeping_when.values())]
        self.telling_keys = {*from_payload, *rule.name_keys, *rule.device_keys}
        """The paths whose values decide how a document is read."""
        self.telling_keys.update(rule.fields if rule.hint else ())
        self.telling_keys.update(*(test.telling_keys for test in tests))

    def name(self, scope: Scope) -> Naming:
        """`full` is empty if the scope lacks what the rule names the process by."""
        short, used = _fill_first(self._process, scope)
        sensor = _fill_first(self._sensor, scope)[0].replace("/", ".")
        if self.rule.tags:
            series = self._series(find(self.rule.tags, scope[1:2]), {*used, *self._within.paths})
            if not short or "rest" in used:  # Any tag names a device better than the topic does.
                short, series = series or short, ""
            sensor = ".".join(filter(None, [sensor, series]))
        if self._process and not short:
            return Naming("", "", "")
        return Naming("/".join(filter(None, [self._within.fill(scope), short])), short, sensor)

    def _series(self, tags: object, used: set[str]) -> str:
        """The values of the tags that the process's name leaves out, lest two series merge."""
        if not isinstance(tags, dict):
            return ""
        unused = (key for key in sorted(tags) if f"{self.rule.tags}.{key}" not in used)
        labels = ((key, text_of(tags[key])) for key in unused)
        return ".".join(key + text if text.isdigit() else text for key, text in labels if text)


class BoundRule:
    """A rule on one topic that it fits. Whatever the topic settles is worked out once, here."""

    __slots__ = ("_keys", "_naming", "_parts", "_when", "compiled", "rule")

    def __init__(self, compiled: CompiledRule, parts: dict[str, str]) -> None:
        self.compiled = compiled
        self.rule = compiled.rule
        self._parts = parts
        self._when = when = compiled.when_payload
        self._naming: Naming | None = None
        self._keys = when[0].keys if when else None

    @property
    def takes_everything(self) -> bool:
        return self.rule.payload == "any" and not (self._when or self.rule.each)

    @property
    def may_take_a_value(self) -> bool:
        return self.rule.payload != "json" and all("value" in when.keys for when in self._when)

    def records(self, document: Document) -> list[Scope]:
        """The scope of each record that the rule takes: its captures, itself, the document."""
        rule = self.rule
        if rule.payload != "any" and (rule.payload == "value") != (type(document) is Bare):
            return []
        if rule.each and (batch := self._batch(document, rule.each)):
            scopes = [self._admit(parts, record, document) for parts, record in batch]
        elif self._keys is None:
            return [(self._parts, document)]
        elif self._keys.isdisjoint(document):
            return []
        else:
            scopes = [self._admit(self._parts, document)]
        return [scope for scope in scopes if scope]

    def read(self, scope: Scope, skips: Skips) -> list[Event]:
        naming = self._naming or self._name(scope)
        if not naming.full:
            skips.add(Reason.NO_DEVICE)
            return []
        if max(len(naming.full), len(naming.sensor)) > limits.NAME_LENGTH:
            skips.add(Reason.TOO_LONG)
            return []
        if self.rule.offline:
            return self._availability(naming, scope, skips)
        return self._measurements(naming, scope, skips)

    def _name(self, scope: Scope) -> Naming:
        if not self.compiled.names_by_topic:
            return self.compiled.name(scope)
        self._naming = self.compiled.name([self._parts])
        return self._naming

    def _batch(self, document: Document, each: str) -> list[tuple[dict[str, str], Document]]:
        if each not in document and "." not in each and each[0] != "{":
            return []
        return list(_unpack(document, each.split("."), self._parts))

    def _admit(self, parts: dict[str, str], *payload: Document) -> Scope | None:
        for condition in self._when:
            captures = condition.captures((parts, *payload))
            if captures is None:
                return None
            parts = parts | captures if captures else parts
        return parts, *payload

    def _availability(self, naming: Naming, scope: Scope, skips: Skips) -> list[Event]:
        skips.add(Reason.AVAILABILITY)
        if any_holds(self.compiled.offline, scope):
            return [Offline(naming.full, with_children=not self.rule.process)]
        if self.rule.resends and not skips.message.retain:
            return [Restart(naming.full, self.rule.resends)]
        return []

    def _measurements(self, naming: Naming, scope: Scope, skips: Skips) -> list[Event]:
        rule, layout, record = self.rule, self.compiled.layout, scope[1]
        report = Report(naming.full, naming.short, {}, None, 0.0, rule.repeats)
        fields: Any = record["value"] if type(record) is Bare else record
        if rule.fields:
            fields = find_first(rule.fields, [record])
            if fields is ABSENT or (fields is None and rule.hint):
                skips.add(Reason.NO_FIELDS, rule.hint)
                return []
        # The walk finds a time that is one of the fields.
        if rule.fields or len(scope) > 2 or self.compiled.has_nested_time:
            times = (trusted_time(find(p, scope), skips.message.received) for p in rule.time)
            report.time = next(filter(None, times), None)

        walk = Walk(layout, report, skips)
        walk.visit(fields, naming.sensor, report)
        if rule.housekeeping_when or (rule.bad and rule.fields):
            self._strike(walk.reports, scope)
        reports: list[Event] = [found for found in walk.reports if found.values]
        if not reports:
            skips.add(Reason.HOUSEKEEPING)
        return reports

    def _strike(self, reports: list[Report], scope: Scope) -> None:
        """Apply what the record says about its own fields."""
        is_bad = self.rule.fields and any_holds(self.compiled.layout.bad, scope[1:])
        idle = {s for s, when in self.compiled.housekeeping_when.items() if any_holds(when, scope)}
        for report in reports:
            kept = {sensor: value for sensor, value in report.values.items() if sensor not in idle}
            report.values = dict.fromkeys(kept) if is_bad else kept


def bind(compiled: CompiledRule, parts: dict[str, str]) -> BoundRule | None:
    """None if one of the rule's conditions on the topic's parts does not hold."""
    if any_holds(compiled.unless, [parts]):
        return None
    for condition in compiled.when_topic:
        if (captures := condition.captures([parts])) is None:
            return None
        parts = parts | captures
    return BoundRule(compiled, parts)


def _fill_first(templates: list[Template], scope: Scope) -> tuple[str, list[str]]:
    """The first template that can be filled, and the paths that it used."""
    for template in templates:
        if text := template.fill(scope):
            return text, template.paths
    return "", []


def _unpack(
    node: object, path: list[str], parts: dict[str, str]
) -> Iterator[tuple[dict[str, str], Document]]:
    """The objects at the end of the path. A step written `{name}` takes every key, as `name`."""
    if not path:
        items = node if isinstance(node, list) else [node]
        yield from ((parts, item) for item in items if isinstance(item, dict))
    elif isinstance(node, dict):
        step, *rest = path
        if capture := CAPTURE.fullmatch(step):
            for key, child in node.items():
                yield from _unpack(child, rest, parts | {capture[1]: key})
        else:
            yield from _unpack(node.get(step), rest, parts)

"""Nested fields to flat sensors: `{"motor": {"amps": [3, 4]}}` is motor.amps.0 and motor.amps.1."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from streamlearn.config.patterns import any_of
from streamlearn.config.profiles import Rule
from streamlearn.decode import limits
from streamlearn.decode.paths import any_holds, conditions, text_of
from streamlearn.decode.payloads import Listed
from streamlearn.decode.reports import Report
from streamlearn.decode.scalars import read_scalar
from streamlearn.decode.skips import Reason, SkipError, Skips
from streamlearn.decode.times import trusted_time

LONE_SENSOR = "value"


class Layout:
    """What a rule says about the keys of an object at any depth, and about sensors' names."""

    def __init__(self, rule: Rule, used_paths: Iterable[str]) -> None:
        self.rule = rule
        self.bad = conditions(rule.bad)
        self.quality_keys = {key for condition in self.bad for key in condition.keys}
        self.special_keys = frozenset(
            {*rule.time, *rule.value_keys, *rule.name_keys, *rule.device_keys}
        )
        # A `t` that holds no time is a temperature as often as not.
        used = [path for path in (*used_paths, *rule.time) if path != "t"]
        used += [f"*.{path}" for path in used if rule.sensor]
        self._housekeeping = any_of((*rule.housekeeping, *used), ignore_case=True).match
        self._only = any_of(rule.only or ("*",), ignore_case=True).match
        self.sure_name_keys = [key for key in rule.name_keys if not self._housekeeping(key)]
        self.is_sensor = lru_cache(maxsize=4096)(self._is_sensor)

    def is_housekeeping(self, name: str) -> bool:
        return bool(self._housekeeping(name))

    def _is_sensor(self, name: str) -> bool:
        return bool(self._only(name)) and not self._housekeeping(name)


class Walk:
    """One pass over one record. An object with a time or a device of its own starts a report."""

    def __init__(self, layout: Layout, report: Report, skips: Skips) -> None:
        self.reports = [report]
        self._layout = layout
        self._skips = skips

    def visit(self, node: Any, name: str, report: Report, depth: int = 0) -> None:
        if len(name) > limits.NAME_LENGTH:
            self._skips.add(Reason.TOO_LONG)
        elif not isinstance(node, (dict, list)):
            if self._layout.is_sensor(name := name or LONE_SENSOR):
                try:
                    report.values[name] = read_scalar(node)
                except SkipError as skip:
                    self._skips.add(skip.reason)
        elif name and self._layout.is_housekeeping(name):
            return
        elif depth >= limits.NESTING:
            self._skips.add(Reason.TOO_DEEP)
        elif isinstance(node, dict):
            self._visit_object(node, name, report, depth, listed=type(node) is Listed)
        else:
            self._visit_array(node, name, report, depth)

    def _visit_fields(self, fields: dict[str, Any], name: str, report: Report, depth: int) -> None:
        prefix = name and name + "."
        for key, child in fields.items():
            if key:
                self.visit(child, prefix + key, report, depth + 1)

    def _visit_array(self, items: list[Any], name: str, report: Report, depth: int) -> None:
        if len(items) > limits.CHANNELS and not isinstance(items[0], (dict, list)):
            self._skips.add(Reason.WAVEFORM)
            return
        for index, item in enumerate(items):
            if isinstance(item, dict) and self._stands_alone(item, name):
                self._visit_object(item, name, report, depth + 1, listed=True)
            elif isinstance(item, list) and len(item) == 2 and (time := self._time(item[0])):
                self.visit(item[1], name, self._branch(report, time), depth + 1)
            else:
                self.visit(item, f"{name or LONE_SENSOR}.{index}", report, depth + 1)

    def _stands_alone(self, item: dict[str, Any], name: str) -> bool:
        """Whether it says what or when it is, so that its place in the array means nothing."""
        rule = self._layout.rule
        return any(text_of(item.get(key)) for key in (*rule.name_keys, *rule.device_keys)) or any(
            self._time(item[key]) or self._layout.is_housekeeping(_join(name, key))
            for key in rule.time
            if key in item
        )

    def _visit_object(
        self, node: dict[str, Any], name: str, report: Report, depth: int, *, listed: bool
    ) -> None:
        if self._layout.special_keys.isdisjoint(node):
            self._visit_fields(node, name, report, depth)
            return
        rule, fields = self._layout.rule, dict(node)
        if (listed or not depth) and (device := _take_text(fields, rule.device_keys)):
            report = self._branch(report, report.time, device)
        report = self._take_time(fields, name, report, depth)
        # Directly under `fields` every key is a sensor, even one called Value.
        value_keys = rule.value_keys if depth or not rule.fields else ()
        value_key = next(filter(fields.__contains__, value_keys), None)
        label = self._take_label(fields, report, listed) if listed or value_key else ""
        if label and not (value_key or depth):
            report = self._branch(report, report.time, label)
        else:
            name = _join(name, label)
        if value_key and (name or value_key == LONE_SENSOR or _is_nested(fields[value_key])):
            self._take_value(fields, value_key, name, report, depth)
        self._visit_fields(fields, name, report, depth)

    def _take_label(self, fields: dict[str, Any], report: Report, listed: bool) -> str:
        """What the object calls itself.

        A key that is also housekeeping, such as `id`, may number messages instead. It counts only
        as a last resort in an array, and not as a number beside a time.
        """
        layout = self._layout
        label = ".".join(filter(None, (_take_text(fields, [key]) for key in layout.sure_name_keys)))
        if label or not listed:
            return label
        keys = layout.rule.name_keys
        return _take_text(
            fields, (k for k in keys if not report.time or type(fields.get(k)) is str)
        )

    def _take_value(
        self, fields: dict[str, Any], key: str, name: str, report: Report, depth: int
    ) -> None:
        is_bad = any_holds(self._layout.bad, [fields])
        value = fields.pop(key)
        for quality in self._layout.quality_keys:
            fields.pop(quality, None)
        self.visit(None if is_bad else value, name, report, depth + 1)

    def _take_time(self, fields: dict[str, Any], name: str, report: Report, depth: int) -> Report:
        for key in filter(fields.__contains__, self._layout.rule.time):
            if isinstance(fields[key], list):
                self._take_columns(fields, fields.pop(key), name, report, depth)
            elif time := self._time(fields[key]):
                del fields[key]
                return self._branch(report, time)
        return report

    def _take_columns(
        self, fields: dict[str, Any], times: list[Any], name: str, report: Report, depth: int
    ) -> None:
        """A batch sent as an array of times beside an array for each sensor."""
        keys = [k for k, v in fields.items() if isinstance(v, list) and len(v) == len(times)]
        for time, *row in zip(times, *map(fields.pop, keys), strict=True):
            timed = self._branch(report, self._time(time))
            self._visit_fields(dict(zip(keys, row, strict=True)), name, timed, depth)

    def _time(self, written: object) -> float | None:
        return trusted_time(written, self._skips.message.received)

    def _branch(self, report: Report, time: float | None, device: str = "") -> Report:
        full = report.full_name
        if device and device not in full.split("/"):
            full = f"{full}/{device}"
            if len(full) > limits.NAME_LENGTH:
                raise SkipError(Reason.TOO_LONG)
        self.reports.append(Report(full, report.short_name, {}, time, 0.0, report.repeats_s))
        return self.reports[-1]


def _take_text(fields: dict[str, Any], keys: Iterable[str]) -> str:
    for key in keys:
        if key in fields and (text := text_of(fields[key])):
            del fields[key]
            return text
    return ""


def _is_nested(node: object) -> bool:
    return isinstance(node, (dict, list))


def _join(name: str, key: str) -> str:
    return f"{name}.{key}" if name and key else name or key

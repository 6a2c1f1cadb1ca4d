"""Hands a message to the codec or the rule that can read it."""

from collections.abc import Sequence

from streamlearn.config.inputs import Inputs
from streamlearn.decode import limits, rows, senml
from streamlearn.decode.ids import ID_KEYS
from streamlearn.decode.payloads import Bare, Document, Listed, read_payload
from streamlearn.decode.reports import Event, Report
from streamlearn.decode.routes import Learned, Route, Router
from streamlearn.decode.rules import BoundRule
from streamlearn.decode.series import read_series
from streamlearn.decode.shapes import Shapes
from streamlearn.decode.skips import Reason, SkipError, Skips
from streamlearn.decode.sparkplug import NAMESPACE, Nodes, Sparkplug
from streamlearn.readings import Message

_WORTH_A_SERIES = 8


class Reader:
    def __init__(self, inputs: Inputs, learned: Learned, nodes: Nodes, skips: Skips) -> None:
        self.sparkplug = Sparkplug(nodes, skips, ask_rebirth=inputs.sparkplug_rebirth)
        self._router = Router(inputs.profiles, learned)
        self._ids = learned.ids
        self._skips = skips
        self._shapes = Shapes(self._apply, skips)

    def read(self, message: Message) -> list[Event]:
        """Raises SkipError if there is nothing to read."""
        route = self._router.routes.get(message.topic) or self._add_route(message.topic)
        may_be_row = rows.may_be_row(message)
        is_sparkplug = message.topic.startswith(NAMESPACE)
        if route.skip and not (may_be_row or is_sparkplug):
            raise SkipError(route.skip)
        if message.oversized or len(message.payload) > limits.PAYLOAD_BYTES:
            raise SkipError(Reason.TOO_LARGE)
        if is_sparkplug:
            return self.sparkplug.read(message)

        documents = read_payload(message.payload, self._skips)
        if type(documents[0]) is Listed and self._is_senml(documents, route):
            return senml.read_pack(documents, message, self._skips)
        if len(documents) >= _WORTH_A_SERIES:
            return self._read_batch(documents, route, may_be_row)
        events = []
        for document in documents:
            events += self._read_document(document, route, may_be_row)
        return events

    def _read_batch(self, records: list[Document], route: Route, may_be_row: bool) -> list[Event]:
        skipped = self._skips.counts.total()
        events = self._read_document(records[0], route, may_be_row)
        match events:
            case [Report() as first] if self._skips.counts.total() == skipped:
                rules = route.own_rules + route.json_rules
                if series := read_series(records, first, rules, self._skips.message.received):
                    return [series]
        for record in records[1:]:
            events += self._read_document(record, route, may_be_row)
        return events

    def _add_route(self, topic: str) -> Route:
        if not topic:
            raise SkipError(Reason.NO_DEVICE)
        if len(topic) > limits.NAME_LENGTH or topic.count("/") >= limits.TOPIC_LEVELS:
            raise SkipError(Reason.TOO_LONG)
        return self._router.add_route(topic)

    @staticmethod
    def _is_senml(documents: list[Document], route: Route) -> bool:
        """A pack's records depend on one another, so rules cannot read them one by one."""
        if route.skip or not senml.is_pack(documents):
            return False
        return not any(rule.records(documents[0]) for rule in route.own_rules)

    def _read_document(self, document: Document, route: Route, may_be_row: bool) -> list[Event]:
        if (
            route.own_rules
            and (events := self._apply(route.own_rules, document, self._skips)) is not None
        ):
            return events
        if may_be_row and (row := rows.read_row(document, route.row_names, self._skips)):
            return [row]
        rules = route.value_rules if type(document) is Bare else route.json_rules
        if self._shapes.size_bytes > limits.SHAPES_BYTES:
            self._shapes.size_bytes = 0
            for known in route, *self._router.routes.values():
                known.forms.by_keys.clear()
        events = self._shapes.read(document, rules, route.forms)
        events = events or self._apply(rules, document, self._skips) or []
        if not ID_KEYS.isdisjoint(document) and type(document) is dict:
            self._ids.tell_apart(events, self._skips.message.topic, document)
        return events

    def _apply(
        self, rules: Sequence[BoundRule], document: Document, skips: Skips
    ) -> list[Event] | None:
        """What the first rule that takes the document reads in it. None if no rule does."""
        for bound in rules:
            if not (records := bound.records(document)):
                continue
            if bound.rule.skip or bound.rule.marks_root:
                self._router.learn_from(bound, skips.message.topic, document)
            if bound.rule.skip:
                skips.add(Reason(bound.rule.skip))
                return []
            return [event for record in records for event in bound.read(record, skips)]
        return None

"""Tells whether a payload's `id` names one of several devices on a topic, or numbers messages.

A device's id comes back after others have spoken. A message's does so only if it is redelivered.
"""

import msgspec

from streamlearn.decode import limits
from streamlearn.decode.paths import text_of
from streamlearn.decode.payloads import Document
from streamlearn.decode.reports import Event, Report
from streamlearn.decode.tables import remember

_HOUSEKEEPING = "id", "mac"
_WORDS = "sensor", "machine", "node"
"""These count only where they were read as a word, and not as a number or a sensor's name."""
ID_KEYS = frozenset({*_HOUSEKEEPING, *_WORDS})

_RETURNS = 3
_SHORTEST_COUNT = 100
"""A number that takes this many turns to come back is a counter that has wrapped or restarted."""


class Turns(msgspec.Struct, gc=False, array_like=True):
    first_id: str
    last_id: str
    count: int = 0


class Ids(msgspec.Struct):
    topics: dict[str, Turns] = {}
    returns: dict[str, tuple[int, int]] = {}
    """By topic and id: how often it has come back, and its last turn."""

    def tell_apart(self, events: list[Event], topic: str, document: Document) -> None:
        """Adds the device's id to the reports that only their topic names."""
        reports = [e for e in events if isinstance(e, Report) and e.full_name == topic]
        words = (r.values[key] for r in reports for key in _WORDS if type(r.values.get(key)) is str)
        ids = map(text_of, (*words, *map(document.get, _HOUSEKEEPING)))
        id = next(filter(None, ids), "")[: limits.WORD_LENGTH]
        if reports and id and self._is_another_device(topic, id):
            for report in reports:
                report.full_name += f"/{id}"

    def _is_another_device(self, topic: str, id: str) -> bool:
        """The topic's first id never is: it keeps the name that it has had so far."""
        turns = self.topics.get(topic) or Turns(id, id)
        remember(self.topics, topic, turns)
        key = f"{topic}/{id}"
        returns, last_turn = self.returns.get(key, (-1, turns.count))
        if id != turns.last_id:
            turns.last_id, turns.count = id, turns.count + 1
            if returns < _RETURNS:
                counting = id.isdigit() and turns.count - last_turn >= _SHORTEST_COUNT
                returns = 0 if counting else returns + 1
            remember(self.returns, key, (returns, turns.count))
        return returns == _RETURNS and id != turns.first_id

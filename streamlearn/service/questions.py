"""The main process's side of questions and alerts. The loop never waits on either.

What needs a model is passed down the line to the job's process. The rest is answered here, from
values that the loop replaces whole, so that other threads need no lock.
"""

import logging
import time
from collections.abc import Mapping
from concurrent.futures import CancelledError, Future
from datetime import UTC, datetime
from typing import Any, cast

import msgspec

from streamlearn import answers
from streamlearn.answers import Length, Moment
from streamlearn.config.settings import Settings
from streamlearn.errors import NotReadyError
from streamlearn.explain.asking import edge_between, moment
from streamlearn.explain.ledger import Ledger, Review
from streamlearn.graph import Graph, LiveState
from streamlearn.mqtt.outbox import Outgoing
from streamlearn.mqtt.topics import Topics
from streamlearn.pipeline import Pipeline
from streamlearn.service.questions_line import Line
from streamlearn.store import StateDirectory, StoreError

log = logging.getLogger(__name__)

_UPDATE_EVERY_S = 1.0
_UPDATE_SHARE = 0.01  # of the loop's time
_PATIENCE_S = 30
_BEFORE_ALL = datetime.min.replace(tzinfo=UTC)


class Desk:
    """A running service's `answers.Questions`."""

    def __init__(
        self, settings: Settings, pipeline: Pipeline, line: Line, state: StateDirectory
    ) -> None:
        self._pipeline, self._line, self._state = pipeline, line, state
        self._topic = Topics(settings.prefix).alerts
        saved = state.read("timeline")
        self._ledger = self._saved = msgspec.json.decode(saved or b"{}", type=Ledger)
        self._graph: Graph | None = None
        self._states = pipeline.live_states()
        # What was over before this run began is no news.
        self._reviewed = max((state.time for state in self._states), default=_BEFORE_ALL)
        self._update: Future[Review | None] | None = None
        self._update_at = self._quiet_since = 0.0
        self._revision: int | None = None

    def turn(self, graph: Graph | None, now: float, connected: bool) -> list[Outgoing]:
        """Take the published graph, and return the alerts to send. `now` is on a steady clock."""
        self._states = self._pipeline.live_states()
        if graph and graph is not self._graph:
            self._ledger, self._graph = self._ledger.with_graph(graph), graph
        alerts = []
        if self._update and self._update.done():
            if not self._update.exception() and (review := self._update.result()):
                alerts = self._take(review)
            self._update = None
        due = not self._update and now >= self._update_at
        if due:
            self._send_update(now, connected)
        events = [(self._topic, msgspec.json.encode(alert)) for alert in alerts]
        if self._ledger is not self._saved and (due or alerts):
            self._save(events)
        return [Outgoing(*event) for event in events]

    def _send_update(self, now: float, connected: bool) -> None:
        began, news = time.thread_time(), self._revision != self._pipeline.revision
        if news or not connected:  # With no connection, nobody can be called silent.
            self._revision, self._quiet_since = self._pipeline.revision, now
        sequel = self._pipeline.sequel() if news else None
        shown = {node.id: node.states for node in self._graph.nodes} if self._graph else {}
        self._update = self._line.post("update", sequel, shown, now - self._quiet_since)
        self._update_at = now + max(_UPDATE_EVERY_S, (time.thread_time() - began) / _UPDATE_SHARE)

    def _take(self, review: Review) -> list[answers.Alert]:
        faults, kinds, until = review
        self._ledger, alerts = self._ledger.with_faults(faults, kinds, self._reviewed, until)
        if "unfamiliar" in kinds:
            self._reviewed = until
        for alert in alerts:
            log.log(logging.WARNING if alert.active else logging.INFO, "%s", alert.summary)
        return alerts

    def _save(self, events: list[tuple[str, bytes]]) -> None:
        """An alert is sent even if the disk is full. The next turn tries again."""
        try:
            self._state.write("timeline", msgspec.json.encode(self._ledger), events)
        except StoreError as error:
            log.debug("The timeline is not saved yet. %s", error)
        else:
            self._saved = self._ledger

    def graph(self) -> Graph:
        if self._graph is None:
            raise NotReadyError("There is no graph yet.")
        return self._graph

    def states(self) -> list[LiveState]:
        return self._states

    def changes(self, since: Moment) -> answers.Difference:
        graph = self.graph()
        return self._ledger.difference(moment(since, graph.about.data_until or _BEFORE_ALL), graph)

    def timeline(self) -> answers.Timeline:
        return self._ledger.timeline()

    def why(self, process: str, at: Moment | None = None) -> answers.Why:
        return cast(answers.Why, self._ask("why", process, at))

    def forecast(
        self, process: str, ahead: Length | None = None, held: Mapping[str, str] | None = None
    ) -> answers.Forecast:
        return cast(answers.Forecast, self._ask("forecast", process, ahead, held))

    def response(self, source: str, target: str) -> answers.EdgeResponse:
        edge = edge_between(self.graph().edges, source, target)
        return cast(answers.EdgeResponse, self._ask("response", edge))

    def recent(self, process: str, steps: int = answers.RECENT_STEPS) -> answers.Recent:
        return cast(answers.Recent, self._ask("recent", process, steps))

    def progress(self) -> answers.Progress:
        return cast(answers.Progress, self._ask("progress"))

    def _ask(self, name: str, *arguments: object) -> Any:
        answer = self._line.post(name, *arguments)
        try:
            return answer.result(_PATIENCE_S)
        except (TimeoutError, CancelledError):
            answer.cancel()
            raise NotReadyError("The service is too busy to answer. Ask again shortly.") from None

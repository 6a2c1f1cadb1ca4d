"""Turns what arrives into what is to be published: states at once, and graphs as jobs end."""

import logging
from collections.abc import Iterable, Sequence

import msgspec

from streamlearn.batch import Batch
from streamlearn.config.settings import Settings
from streamlearn.errors import StreamlearnError
from streamlearn.graph import Changes, Graph, LiveState
from streamlearn.mqtt.inbox import Delivery
from streamlearn.mqtt.outbox import Outgoing
from streamlearn.mqtt.topics import Topics
from streamlearn.pipeline import Pipeline, Publisher
from streamlearn.readings import Message
from streamlearn.service.job import Job
from streamlearn.service.schedule import Schedule
from streamlearn.store import StateDirectory

log = logging.getLogger(__name__)


class Learner:
    def __init__(self, settings: Settings, job: Job, state: StateDirectory) -> None:
        self.pipeline = Pipeline(settings)
        self.graph: bytes | None = None
        self._job, self._state = job, state
        self._learned: Graph | None = None
        self._publisher = Publisher(state.saved.version)
        self._schedule = Schedule(settings.relearn_every)
        self._topics = Topics(settings.prefix)

    def warm_up(self, chunks: Iterable[Batch | list[Message]]) -> list[Outgoing]:
        """Take in the past. Of the states it went through, only the last are news."""
        latest: dict[str, LiveState] = {}
        for chunk in chunks:
            latest.update((state.process, state) for state in self.pipeline.add(chunk))
        self.pipeline.take_requests()  # Devices are asked nothing on account of old messages.
        latest.update((state.process, state) for state in self.pipeline.flush())
        return self._announce(list(latest.values()))

    def take(self, delivery: Delivery, now: float) -> list[Outgoing]:
        """`now` is the time of arrival that the stream has reached."""
        states: list[LiveState] = []
        try:
            if delivery.reconnected is not None:
                self.pipeline.reconnected(delivery.reconnected)
            if delivery.messages:
                states += self.pipeline.add_messages(delivery.messages)
            states += self.pipeline.tick(now)
        except Exception:
            # Ending here would bring the same messages back at every restart.
            log.exception("Could not learn from %d messages.", len(delivery.messages))
        return self._announce(states)

    def relearn(self, now: float) -> list[Outgoing]:
        """Collect the job's graph, or start a job if one is due. `now` is on a steady clock."""
        self._schedule.observe(now, self.pipeline.revision, self.pipeline.counts["readings"])
        if self._job.running:
            self._learned = self._job.collect()
            if self._learned:
                return self._publish(self._learned)
            if not self._job.running:
                self._schedule.failed()
        elif self._schedule.due(now, self._publisher.settled):
            unchanged = self._schedule.up_to_date
            self._schedule.started(now)
            if unchanged and self._learned:  # A job would only find the same again.
                return self._publish(self._learned)
            self._start_job()
        return []

    def _start_job(self) -> None:
        self._learned = None
        try:
            if history := self.pipeline.history():
                self._job.start(history)
        except StreamlearnError as error:
            log.error("Cannot learn, so the last graph stands. %s", error)

    def _announce(self, states: Sequence[LiveState]) -> list[Outgoing]:
        for notice in self.pipeline.take_notices():
            log.warning("%s", notice)
        topic = self._topics.state
        return [
            *(Outgoing(topic(s.process), msgspec.json.encode(s), retain=True) for s in states),
            *(Outgoing(topic(name), b"", retain=True) for name in self.pipeline.take_retired()),
            *(Outgoing(*request, qos=0) for request in self.pipeline.take_requests()),
        ]

    def _publish(self, learned: Graph) -> list[Outgoing]:
        graph, changes = self._publisher.update(learned, self.pipeline.states())
        self._state.save(version=graph.about.version)  # First, so that no restart can repeat it.
        self.graph = graph.to_json()
        log.info("%s", _describe(graph, changes))
        outgoing = [Outgoing(self._topics.graph, self.graph, retain=True)]
        if changes:
            outgoing.append(Outgoing(self._topics.changes, msgspec.json.encode(changes)))
        return outgoing


def _describe(graph: Graph, changes: Changes | None) -> str:
    about = graph.about
    news = f" (+{len(changes.added)} -{len(changes.removed)})" if changes else ""
    return (
        f"Published graph {about.version}. Edges: {len(graph.edges):,}{news}. "
        f"Processes: {len(graph.nodes):,}. Readings: {about.readings:,}."
    )

"""Runs the job when it is due, and publishes its graphs. The clock is passed in.

A graph and its changes are saved before they are published. So no restart can repeat a version or
lose a change, and the first graph after one is compared with what subscribers last saw.
"""

import logging

import msgspec

from streamlearn.config.settings import Settings
from streamlearn.errors import StreamlearnError
from streamlearn.graph import Changes, Graph
from streamlearn.mqtt.outbox import Outgoing
from streamlearn.mqtt.topics import Topics
from streamlearn.pipeline import Pipeline, Publisher
from streamlearn.service.job import Job
from streamlearn.service.schedule import Schedule
from streamlearn.store import StateDirectory, StoreError

log = logging.getLogger(__name__)

_RETRY_S = 1.0


class Graphs:
    def __init__(
        self, settings: Settings, pipeline: Pipeline, job: Job, state: StateDirectory
    ) -> None:
        self._pipeline, self._job, self._state = pipeline, job, state
        self._schedule = Schedule(settings.relearn_every)
        self._topics = Topics(settings.prefix)
        self._publisher = Publisher(history=settings.history)
        if saved := state.read("publisher"):
            self._publisher.resume(msgspec.json.decode(saved))
        self.published = self._publisher.published
        self.json = self.published.to_json() if self.published else None
        self.published_at: float | None = None
        self.trouble = ""
        self._learned: Graph | None = None
        self._unsaved: tuple[Graph, Changes | None] | None = None
        self._retry_at = 0.0

    def retained(self) -> list[Outgoing]:
        return [Outgoing(self._topics.graph, self.json, retain=True)] if self.json else []

    def turn(self, now: float, readings: int) -> list[Outgoing]:
        """Collect the job's graph, or start a job if one is due. `now` is on a steady clock."""
        self._schedule.observe(now, self._pipeline.revision, readings)
        if not self._unsaved and (learned := self._relearn(now)):
            self._unsaved = self._publisher.update(learned, self._pipeline.states())
        return self._publish(*self._unsaved, now) if self._unsaved and now >= self._retry_at else []

    def _relearn(self, now: float) -> Graph | None:
        if self._job.running:
            self._learned = self._job.collect(now)
            if self._learned:
                self._schedule.finished(self._job.last_cpu_s)
            elif not self._job.running:
                self._schedule.failed()
            return self._learned
        if self._learned and not self._job.alive:  # Its model, which answers questions, is gone.
            self._learned = None
            self._schedule.failed()
        if self._schedule.due(now, self._publisher.settled):
            unchanged = self._schedule.up_to_date
            self._schedule.started(now)
            if unchanged and self._learned:  # A job would only find the same again.
                return self._learned
            self._start_job(now)
        return None

    def _start_job(self, now: float) -> None:
        self._learned = None
        try:
            if history := self._pipeline.history():
                self._job.start(history, now)
        except StreamlearnError as error:
            self._job.note_failure(str(error))

    def _publish(self, graph: Graph, changes: Changes | None, now: float) -> list[Outgoing]:
        events = [(self._topics.changes, msgspec.json.encode(changes))] if changes else []
        try:
            self._state.write("publisher", msgspec.json.encode(self._publisher.snapshot()), events)
        except StoreError as error:
            if not self.trouble:
                log.error("%s The new graph waits until there is room.", error)
            self.trouble, self._retry_at = str(error), now + _RETRY_S
            return []
        self._unsaved, self.trouble = None, ""
        self.published, self.json, self.published_at = graph, graph.to_json(), now
        log.info("%s", _describe(graph, changes))
        return self.retained() + [Outgoing(*event) for event in events]


def _describe(graph: Graph, changes: Changes | None) -> str:
    about = graph.about
    news = f" (+{len(changes.added)} -{len(changes.removed)})" if changes else ""
    return (
        f"Published graph {about.version}. Edges: {len(graph.edges):,}{news}. "
        f"Processes: {len(graph.nodes):,}. Readings: {about.readings:,}."
    )

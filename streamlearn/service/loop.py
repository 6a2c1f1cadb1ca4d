"""The main process's turns: entries in, states and graphs out, and how it is all going."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

from streamlearn.mqtt.outbox import Outgoing
from streamlearn.service.graphs import Graphs
from streamlearn.service.job import Job
from streamlearn.service.keeper import Keeper
from streamlearn.service.learner import Learner
from streamlearn.service.link import Link
from streamlearn.service.questions import Desk
from streamlearn.service.relay import Reply, Request
from streamlearn.service.silence import Silence
from streamlearn.store import StateDirectory
from streamlearn.web import Board
from streamlearn.web.health import Health

log = logging.getLogger(__name__)

_DRAIN_S = 3.0
_LEEWAY_STEPS = 1 / 16
_CHORES_EVERY_S = 0.1


@dataclass
class Loop:
    state: StateDirectory
    link: Link
    learner: Learner
    keeper: Keeper
    graphs: Graphs
    job: Job
    desk: Desk
    board: Board

    def __post_init__(self) -> None:
        self._outgoing: list[Outgoing] = self._untold()
        self._silence = Silence(self.link.filters, self.learner.counts["readings"])
        self._chores_at = 0.0

    def run(self, stopping: Callable[[], bool]) -> None:
        while not stopping():
            self._turn()
        # What there is no time for is safe in the journal.
        deadline = time.monotonic() + _DRAIN_S
        while time.monotonic() < deadline:
            if self._turn() and not (self._outgoing or self.state.events):
                break

    def _untold(self) -> list[Outgoing]:
        """What the last link may have died holding."""
        return self.graphs.retained() + [Outgoing(*event) for event in self.state.events]

    def _turn(self) -> bool:
        """Returns whether the pipeline has caught up."""
        learner, keeper = self.learner, self.keeper
        leeway_s = _LEEWAY_STEPS * (learner.pipeline.step_s or 0)
        request = Request(self._outgoing, keeper.position, keeper.needless_until, leeway_s)
        reply = self.link.exchange(request)
        if reply is None:
            self._outgoing = self._untold() + learner.retained()
            return False
        if reply.delivered:
            self.state.confirm_events()
        self._outgoing = learner.take(reply.entries, reply.quiet_until)
        keeper.advance(reply.position, sum(map(len, reply.entries)))
        if learner.replaying and reply.position >= keeper.journal_end:
            learner.replaying = False
            self._outgoing += learner.retained()
        # States should not wait for slow chores, so those give way for a turn.
        late_s = time.monotonic() - self._chores_at
        if late_s > (_CHORES_EVERY_S if self._outgoing else 0):
            self._do_chores(reply)
            self._chores_at = time.monotonic() + _CHORES_EVERY_S
        return reply.position == reply.end

    def _do_chores(self, reply: Reply) -> None:
        learner, now = self.learner, time.monotonic()
        counts = learner.counts
        self.keeper.save_if_due(learner.pipeline)
        if not learner.replaying:  # Until then, a job would know less than the last graph does.
            self._outgoing += self.graphs.turn(now, counts["readings"])
            self._outgoing += self.desk.turn(self.graphs.published, now, reply.connected)
        if warning := self._silence.warning(
            now, reply.connected, learner.messages, counts["readings"]
        ):
            log.warning("%s", warning)
        self.board.graph, self.board.health = self.graphs.json, self._health(reply, counts, now)

    def _health(self, reply: Reply, counts: dict[str, int], now: float) -> Health:
        graph, reached = self.graphs.published, self.learner.reached
        troubles = *reply.problems, self.keeper.trouble, self.graphs.trouble, self.job.trouble
        return Health(
            taken_at=now,
            connected=reply.connected,
            problems=tuple(filter(None, troubles)),
            messages=self.learner.messages,
            counts=counts,
            processes=self.learner.pipeline.processes,
            lag_s=max(time.time() - reached, 0.0) if reached and reply.entries else 0.0,
            jobs=self.job.finished,
            failed_jobs=self.job.failed,
            job_s=self.job.last_s,
            graph_version=graph.about.version if graph else 0,
            edges=len(graph.edges) if graph else 0,
            published_at=self.graphs.published_at,
        )

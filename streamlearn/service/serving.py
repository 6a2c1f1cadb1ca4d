"""Starts the service's parts, runs its loop, and stops them in order."""

import logging
import time
from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import TYPE_CHECKING

from streamlearn.config.settings import Settings
from streamlearn.mqtt.session import Session, new_client_id
from streamlearn.mqtt.topics import Topics, reduce_filters
from streamlearn.readings import Message
from streamlearn.service.job import Job
from streamlearn.service.link import Link
from streamlearn.service.silence import Silence
from streamlearn.store import StateDirectory
from streamlearn.web import Board, serve_http

if TYPE_CHECKING:
    from streamlearn.batch import Batch

log = logging.getLogger(__name__)


def serve(
    settings: Settings,
    stopping: Callable[[], bool],
    past: "Iterable[Batch | list[Message]]" = (),
) -> None:
    """Learn from the `past`, and then from the broker, until `stopping` returns True."""
    board = Board()
    with StateDirectory(settings) as state, serve_http(settings.http, board):
        session = _resume_session(settings, state)
        log.info("Reading %s, and publishing to %s/.", ", ".join(session.filters), settings.prefix)
        with Link(settings.broker, session) as link, Job(settings) as job:
            # The numeric stack takes seconds to load, and meanwhile the link gathers messages.
            from streamlearn.service.learner import Learner

            learner = Learner(settings, job, state)
            outgoing = learner.warm_up(takewhile(lambda _: not stopping(), past))
            silence = Silence(session.filters, learner.pipeline.counts["readings"])
            while not stopping():
                reply = link.exchange(outgoing)
                outgoing = learner.take(reply.delivery, reply.now)
                now = time.monotonic()
                outgoing += learner.relearn(now)
                if reply.connected and state.saved.filters != session.filters:
                    state.save(filters=session.filters)  # The broker has forgotten the others.
                counts, arrived = learner.pipeline.counts, len(reply.delivery.messages)
                if warning := silence.warning(now, reply.connected, arrived, counts["readings"]):
                    log.warning("%s", warning)
                board.connected, board.graph, board.counts = reply.connected, learner.graph, counts
            link.exchange(outgoing)


def _resume_session(settings: Settings, state: StateDirectory) -> Session:
    filters = reduce_filters(map(str, settings.subscribe))
    dropped = tuple(old for old in state.saved.filters if old not in filters)
    state.save(client_id=state.saved.client_id or new_client_id(), filters=filters + dropped)
    status = Topics(settings.prefix).status
    return Session(filters, state.saved.client_id, True, dropped, status)

"""Starts the service's parts, and stops them in order."""

import gc
import logging
from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import TYPE_CHECKING

from streamlearn.config.network import Address
from streamlearn.config.settings import Settings
from streamlearn.readings import Message
from streamlearn.service.job import Job
from streamlearn.service.keeper import Keeper
from streamlearn.service.link import Link
from streamlearn.store import StateDirectory
from streamlearn.web import Board, serve_http

if TYPE_CHECKING:
    from streamlearn.batch import Batch

log = logging.getLogger(__name__)


def serve(
    settings: Settings,
    stopping: Callable[[], bool],
    past: "Iterable[Batch | list[Message]] | None" = None,
    forget: bool = False,
    tell_address: Callable[[Address | None], None] = lambda _: None,
) -> None:
    """Carry on from the state directory, learn the `past`, and follow the broker until `stopping`.

    With `forget`, stored readings that do not fit the settings are dropped instead of refused.
    `tell_address` is given where HTTP is served.
    """
    board = Board()
    with StateDirectory(settings) as state, serve_http(settings.http, board) as address:
        tell_address(address)
        keeper = Keeper(state.path)
        with Link(settings, state, keeper.journal_end) as link, Job(settings) as job:
            log.info("Reading %s, and publishing to %s/.", ", ".join(link.filters), settings.prefix)
            log.info("Keeping the state in %s.", state.path)
            # The numeric stack takes seconds to load, and meanwhile the link journals messages.
            from streamlearn.service.graphs import Graphs
            from streamlearn.service.learner import Learner
            from streamlearn.service.loop import Loop
            from streamlearn.service.questions import Desk

            gc.freeze()  # Or each full collection walks every module, and holds up the states.
            learner = Learner(settings)
            keeper.resume(learner.pipeline, forget)
            if past is not None:
                learner.warm_up(takewhile(lambda _: not stopping(), past))
                keeper.save(learner.pipeline)
            graphs = Graphs(settings, learner.pipeline, job, state)
            board.questions = desk = Desk(settings, learner.pipeline, job.line, state)
            Loop(state, link, learner, keeper, graphs, job, desk, board).run(stopping)
        keeper.close(learner.pipeline)

"""A recording, learned once, that answers every question."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from streamlearn.answers import Difference, EdgeResponse, Moment, Progress, Timeline
from streamlearn.config.names import with_names
from streamlearn.config.settings import Settings
from streamlearn.errors import QuestionError
from streamlearn.explain import pictures
from streamlearn.explain.asking import edge_between, moment, written
from streamlearn.explain.expectations import expectations
from streamlearn.explain.histories import opening
from streamlearn.explain.inquiry import Inquiry, faults
from streamlearn.explain.ledger import MOST_ALERTS, difference, over
from streamlearn.explain.oddities import silences
from streamlearn.explain.situation import Learned, Situation
from streamlearn.graph import Edge, Graph, LiveState, dated
from streamlearn.history import History
from streamlearn.structure.learner import LEAST_STEPS, Model


class Study(Inquiry):
    """`learn` is called on the history, and on its opening when asked what has changed."""

    def __init__(
        self, history: History, learn: Callable[[History], Model], settings: Settings
    ) -> None:
        learned = Learned(learn(history), history, settings.knowledge)
        super().__init__(Situation(learned, history, settings.names))
        self._history, self._learn = history, learn
        self._graph = with_names(learned.graph, settings.names)
        self._edges_after = {len(history.times): self._graph.edges}

    def graph(self) -> Graph:
        return self._graph

    def states(self) -> list[LiveState]:
        """At each process's last reading. One that only drifts is "low", "normal" or "high"."""
        traces = (t for node in self._graph.nodes for t in self._situation.leading(node.id)[:1])
        return [pictures.last_state(trace, self._history) for trace in traces]

    def changes(self, since: Moment) -> Difference:
        """Against the graph that the readings up to `since` give."""
        times = self._history.times
        time = moment(since, dated(times[-1]))
        steps = int(np.searchsorted(times, time.timestamp(), "right"))
        if steps < LEAST_STEPS:
            raise QuestionError(
                f"Up to {written(time)} there are too few readings to learn a graph from. "
                f"The recording runs from {written(dated(times[0]))} "
                f"to {written(dated(times[-1]))}."
            )
        if steps not in self._edges_after:
            self._edges_after[steps] = self._learn(opening(self._history, steps)).graph.edges
        return difference(self._edges_after[steps], self._graph, time, _ranges_apart)

    def timeline(self) -> Timeline:
        """The alerts over the whole recording. It has one graph, so no versions."""
        return self._timeline

    def response(self, source: str, target: str) -> EdgeResponse:
        return pictures.response(self._situation, edge_between(self._graph.edges, source, target))

    def progress(self) -> Progress:
        return pictures.progress(self._history)

    @cached_property
    def _timeline(self) -> Timeline:
        found = [*faults(self._situation, expectations(self._situation))]
        found += [f for process in self._history.windows for f in silences(self._history, process)]
        alerts = [alert for alert, _ in found] + [over(a, ended) for a, ended in found if ended]
        return Timeline([], sorted(alerts, key=lambda alert: alert.time)[-MOST_ALERTS:])


def _ranges_apart(then: Edge, now: Edge) -> bool:
    (least, most), (least_now, most_now) = then.delay_range_s, now.delay_range_s
    return most < least_now or most_now < least

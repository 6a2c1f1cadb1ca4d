"""A learned model, laid over a history: the one it was learned from, or any that came later."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from itertools import product

import networkx as nx
import numpy as np
from msgspec.structs import replace

from streamlearn.config.learning import Ddin, Knowledge
from streamlearn.config.names import Names, distance, named
from streamlearn.explain.traces import SmoothTrace, StateTrace, Trace, traces_of
from streamlearn.graph import Graph, State
from streamlearn.history import History
from streamlearn.structure.ddin.candidates import Candidates
from streamlearn.structure.ddin.distribution import distribution_of
from streamlearn.structure.ddin.distribution.smooth import SmoothValue
from streamlearn.structure.ddin.distribution.variables import Evidence
from streamlearn.structure.ddin.distribution.views import name_of
from streamlearn.structure.ddin.network import Network
from streamlearn.structure.ddin.score import Term
from streamlearn.structure.ddin.tables import TableNetwork
from streamlearn.structure.learner import Model

Link = tuple[Hashable, Hashable, int]
"""One trace acts on another, after some steps."""

UNTOLD = Knowledge()
_SAME_STATE = 0.35  # of the distance between a sensor's furthest states


class Learned:
    """What questions need of a model. Its readings and network, which are large, are left out."""

    def __init__(self, model: Model, history: History, knowledge: Knowledge = UNTOLD) -> None:
        self._knowledge = knowledge
        self.graph, self.fits = model.graph, model.processes
        network = _additive(model.network)
        self.distribution = distribution_of(history, model.processes, network, self.graph.edges)
        self.nodes = {node.id: node for node in model.graph.nodes}
        self.links = _links(network, self.graph) if network else set()

    def nearest(self, process: str) -> list[str]:
        """The processes that may act on it, by how many edges away they are, either way."""
        linked = nx.Graph((edge.source, edge.target) for edge in self.graph.edges)
        linked.add_node(process)
        away = nx.single_source_shortest_path_length(linked, process)
        allowed = (other for other in self.fits if self._knowledge.allows(other, process))
        return sorted(allowed, key=lambda other: away.get(other, len(self.fits)))


def _additive(network: Network | TableNetwork | None) -> Network | None:
    """A table has no part for each parent to be blamed by, so its parents are fitted additively."""
    if not isinstance(network, TableNetwork):
        return network
    alpha = network.data.alpha
    additive = Network(Candidates(network.data.signals, [], alpha), Ddin())
    for child, parents in network.parents.items():
        terms = product(parents, range(1, alpha + 1))
        additive.parents[child] = frozenset(Term(term.source, delay) for term, delay in terms)
    return additive


def _links(network: Network, graph: Graph) -> set[Link]:
    """Those of the graph's edges, and those that ended within the history, as a cut one does."""
    signals, edges = network.candidates.signals, {(e.source, e.target) for e in graph.edges}
    return {
        (name_of(signals[term.source]), name_of(child), term.delay)
        for child, family, parents in zip(signals, network.families, network.parents, strict=True)
        for term in parents
        if family.is_edge(term)
        and term.current == ((signals[term.source].process, child.process) in edges)
    }


class Situation:
    """`shown` are the states that users see, where those come from another model: the live one."""

    def __init__(
        self,
        learned: Learned,
        history: History,
        names: Names | None = None,
        shown: Mapping[str, Sequence[State]] | None = None,
    ) -> None:
        self.learned, self.history = learned, history
        self._names, self._shown = names or {}, shown or {}
        self._traces: dict[str, list[Trace]] = {}

    def under(self, learned: Learned) -> "Situation":
        return Situation(learned, self.history, self._names, self._shown)

    def states(self, process: str) -> list[State]:
        """The model's, under the labels and names that users see."""
        node, names = self.learned.nodes.get(process), self._names.get(process, {})
        own, shown = node.states if node else [], self._shown.get(process)
        if not shown:
            return named(own, names)
        unmatched = named([replace(state, label=state.meaning) for state in own], names)
        known = [state.values for state in (*own, *shown)]
        matched = []
        for state in unmatched:
            apart = [distance(state.values, other.values, known) for other in shown]
            nearest = shown[int(np.argmin(apart))]
            matched.append(
                replace(state, label=nearest.label) if min(apart) < _SAME_STATE else state
            )
        return matched

    def traces(self, process: str) -> list[Trace]:
        if process not in self._traces and (fit := self.learned.fits.get(process)):
            states = self.states(process)
            self._traces[process] = traces_of(process, fit, self.history, states, self._noises)
        return self._traces.get(process, [])

    def trace(self, name: Hashable) -> Trace:
        process = self.learned.distribution.variables[name].process
        return next(trace for trace in self.traces(process) if trace.name == name)

    def leading(self, process: str) -> list[Trace]:
        """The traces by which a process is known: its states, and its best-read drift."""
        traces = self.traces(process)
        drifts = [t for t in traces if isinstance(t, SmoothTrace) and not t.wanders]
        best = sorted(drifts, key=lambda trace: (trace.pace, trace.noise))[:1]
        return [*(t for t in traces if isinstance(t, StateTrace)), *best]

    @cached_property
    def evidence(self) -> Evidence:
        """With no readings: it is for the clock."""
        return Evidence({}, self.history.times, self.history.starts, self.history.step_s)

    @cached_property
    def _noises(self) -> dict[Hashable, float]:
        variables = self.learned.distribution.variables.values()
        return {v.name: v.motion.noise.scale for v in variables if isinstance(v, SmoothValue)}

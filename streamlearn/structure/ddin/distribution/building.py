"""From a fitted network to the variables of its distribution."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from streamlearn.graph import Edge
from streamlearn.history import History
from streamlearn.hmm.model import Hmm
from streamlearn.hmm.process import ProcessModel
from streamlearn.structure.bins import Codes
from streamlearn.structure.ddin.candidates import Candidates
from streamlearn.structure.ddin.distribution import units
from streamlearn.structure.ddin.distribution.completion import Completed, completed
from streamlearn.structure.ddin.distribution.joint import Distribution
from streamlearn.structure.ddin.distribution.smooth import Autoregression, SmoothValue, Wandering
from streamlearn.structure.ddin.distribution.states import (
    Emission,
    HiddenState,
    ShiftedTransition,
    TableTransition,
)
from streamlearn.structure.ddin.distribution.variables import Variable
from streamlearn.structure.ddin.distribution.views import Shift, View, name_of
from streamlearn.structure.ddin.network import Network
from streamlearn.structure.ddin.tables import TableNetwork
from streamlearn.structure.ddin.tables.data import wanders
from streamlearn.structure.signals import Signal, SmoothSignal, StateSignal, signals_of

Fits = Mapping[str, ProcessModel]


def distribution_of(
    history: History,
    fits: Fits,
    network: Network | TableNetwork | None,
    edges: Iterable[Edge] = (),
    *,
    timed: bool = True,
) -> Distribution:
    """All were learned from `history`. With no network, the processes are independent.

    An additive network acts only along the graph's `edges`. Tables need none. Unless the history
    is `timed`, its times are made up, and nothing follows the clock.
    """
    with threadpool_limits(1):
        if isinstance(network, TableNetwork):
            variables = list(_table_variables(network, fits, history))
        elif network:
            children = completed(network.candidates, network.parents, edges, timed)
            variables = list(_additive_variables(network.candidates.signals, children, fits))
        elif signals := list(_signals(fits, history)):
            children = completed(
                Candidates(signals, [], 1), [frozenset()] * len(signals), (), timed
            )
            variables = list(_additive_variables(signals, children, fits))
        else:
            variables = []
    return Distribution(
        {process: fit.sensors for process, fit in fits.items()},
        {variable.name: variable for variable in variables},
        list(_steady(fits, history)),
        history.step_s,
        float(history.times[-1]),
    )


def _signals(fits: Fits, history: History) -> Iterator[Signal]:
    for process, fit in fits.items():
        window = history.windows[process]
        yield from signals_of(process, units.laid_over(process, fit, window, history.starts))


def _steady(fits: Fits, history: History) -> Iterator[Emission]:
    for process, fit in fits.items():
        rest = ~fit.smooth & ~(fit.modelled & (fit.hmm.states > 1))
        if rest.any():
            only_state = np.zeros(len(history.starts), np.intp)
            yield _emission_given(process, fit, np.flatnonzero(rest), only_state, history)


def _table_variables(network: TableNetwork, fits: Fits, history: History) -> Iterator[Variable]:
    signals = network.data.signals
    for child, family in network.families.items():
        signal, fit = signals[child], fits[family.process]
        if isinstance(signal, StateSignal):
            emission = _emission(signal.process, fit, np.flatnonzero(fit.modelled & ~fit.smooth))
        else:
            bins = network.data.states[child]
            emission = _emission_given(signal.process, fit, [_place(signal, fit)], bins, history)
        table = family.table(network.parents[child])
        inputs = [(name_of(signals[source]), delay) for source, delay in table.columns]
        yield HiddenState(name_of(signal), TableTransition(inputs, table), emission)


def _additive_variables(
    signals: Sequence[Signal], children: Sequence[Completed], fits: Fits
) -> Iterator[Variable]:
    for signal, child in zip(signals, children, strict=True):
        effects, rhythms = [], []
        for term, weights in child.weights.items():
            if term.source < len(signals):
                yield (view := View.of(term, signals[term.source]))
                effects.append((view.name, term.delay, weights))
            else:
                rhythms.append((term.view, weights))
        shift, fit = Shift(len(child.shift), effects, rhythms), fits[signal.process]
        if isinstance(signal, StateSignal):
            own = (s for s in signals if s.process == signal.process and wanders(s))
            wandering = [_place(s, fit) for s in own if isinstance(s, SmoothSignal)]
            yield _shifted_state(signal, child, shift, wandering)
        else:
            yield _smooth_value(signal, child, shift, fit)


def _shifted_state(
    signal: StateSignal, child: Completed, shift: Shift, wandering: list[int]
) -> HiddenState:
    process, fit, shares = signal.process, signal.model, signal.model.hmm.shares
    # With few runs to go by, a run starts wherever the process spends its time.
    firsts = signal.smoothed[:, signal.starts].sum(axis=1) + len(shares) * shares
    base = np.ascontiguousarray(child.base, float)
    shown = np.setdiff1d(np.flatnonzero(fit.modelled & ~fit.smooth), wandering)
    return HiddenState(
        process,
        ShiftedTransition(process, firsts / firsts.sum(), base, shift),
        _emission(process, fit, shown),
        [_emission(process, fit, [place]) for place in wandering],
    )


def _smooth_value(
    signal: SmoothSignal, child: Completed, shift: Shift, fit: ProcessModel
) -> SmoothValue:
    process, place = signal.process, _place(signal, fit)
    motion = Autoregression.of(signal, child.base, child.shift[0])
    wandering = None
    if wanders(signal):
        wandering = Wandering(_emission(process, fit, [place]), signal.unit)
    alone = None
    if child.weights:
        alone = Autoregression.of(signal, child.base_alone, np.zeros_like(child.shift[0]))
    return SmoothValue(name_of(signal), process, place, motion, shift, wandering, alone)


def _place(signal: SmoothSignal, fit: ProcessModel) -> int:
    return [sensor.name for sensor in fit.sensors].index(signal.sensor.name)


def _emission(process: str, fit: ProcessModel, places: ArrayLike) -> Emission:
    """The HMM's own, for some of its sensors."""
    sensors = np.asarray(places, np.intp)
    return Emission(process, sensors, fit.hmm.emission[:, np.cumsum(fit.modelled)[sensors] - 1])


def _emission_given(
    process: str, fit: ProcessModel, places: ArrayLike, path: Codes, history: History
) -> Emission:
    """Fitted to states that are known."""
    sensors = np.asarray(places, np.intp)
    data = fit.observed(sensors, history.windows[process], history.starts)
    at = np.eye(path.max() + 1)[:, path].copy(order="C")
    return Emission(process, sensors, Hmm.from_labels(data, at).emission)

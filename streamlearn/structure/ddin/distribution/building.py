"""From a fitted network to the variables of its distribution."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from streamlearn.config.settings import Settings
from streamlearn.history import History
from streamlearn.hmm.model import Hmm
from streamlearn.hmm.process import ProcessFit
from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.distribution import shifts
from streamlearn.structure.ddin.distribution.completion import completed
from streamlearn.structure.ddin.distribution.joint import Distribution
from streamlearn.structure.ddin.distribution.shifts import Shift
from streamlearn.structure.ddin.distribution.smooth import Autoregression, SmoothValue, Wandering
from streamlearn.structure.ddin.distribution.states import (
    Emission,
    HiddenState,
    ShiftedTransition,
    TableTransition,
)
from streamlearn.structure.ddin.distribution.variables import Variable
from streamlearn.structure.ddin.network import Network
from streamlearn.structure.ddin.score import Parents
from streamlearn.structure.ddin.tables import TableNetwork
from streamlearn.structure.ddin.tables.data import wanders
from streamlearn.structure.signals import Signal, SmoothSignal, StateSignal, signals_of
from streamlearn.structure.work import Work

Fits = Mapping[str, ProcessFit]


def distribution_of(
    history: History, fits: Fits, network: Network | TableNetwork | None
) -> Distribution:
    """`fits` and `network` were learned from `history`. With no network, nothing has parents."""
    with threadpool_limits(1):
        if isinstance(network, TableNetwork):
            variables = list(_table_variables(network, fits))
        else:
            network = network or _unconnected(history, fits)
            variables = _additive_variables(completed(network, history), fits) if network else []
    variables += [v for process, fit in fits.items() for v in _stateless(process, fit)]
    sensors = {process: fit.sensors for process, fit in fits.items()}
    return Distribution(sensors, variables, history.step_s, history.times[-1] + history.step_s)


def _unconnected(history: History, fits: Fits) -> Network | None:
    signals = [s for name, fit in fits.items() for s in signals_of(name, fit, history.starts)]
    return Network(signals, [], 1, [], Settings(), Work()) if signals else None


def _stateless(process: str, fit: ProcessFit) -> Iterator[Variable]:
    """The sensors that follow neither a state nor their own past, such as constants."""
    rest = ~fit.smooth & ~(fit.modelled & (fit.hmm.states > 1))
    if rest.any():
        only_state = np.zeros(len(fit.data.starts), np.intp)
        emission = _emission_given(process, fit, np.flatnonzero(rest), only_state)
        yield HiddenState(
            process, ShiftedTransition(process, np.ones(1), np.zeros((1, 1)), Shift(1)), emission
        )


def _table_variables(network: TableNetwork, fits: Fits) -> Iterator[Variable]:
    for child, family in network.families.items():
        signal, fit = network.data.signals[child], fits[family.process]
        if isinstance(signal, StateSignal):
            emission = _emission(signal.process, fit, np.flatnonzero(fit.modelled & ~fit.smooth))
        else:
            bins = network.data.states[child]
            emission = _emission_given(signal.process, fit, [_place(signal, fit)], bins)
        table = family.table(network.parents[child])
        yield HiddenState(child, TableTransition(table.columns, table.lookup), emission)


def _additive_variables(
    families: Sequence[tuple[AdditiveFamily, Parents]], fits: Fits
) -> list[Variable]:
    signals = families[0][0].candidates.signals
    wanderings = dict(_wanderings(signals, fits))
    variables: list[Variable] = []
    for family, parents in families:
        child, signal, fitted = family.child, family.response.signal, family.fit(parents)
        fit, shift = fits[signal.process], _shift(family, parents)
        if isinstance(signal, StateSignal):
            guides = [w.guide for w in wanderings.values() if w.state == child]
            shown = np.flatnonzero(fit.modelled & ~fit.smooth)
            shown = np.setdiff1d(shown, [guide.sensors[0] for guide in guides]).astype(np.intp)
            transition = ShiftedTransition(child, _initial(signal), fitted.base, shift)
            variables.append(
                HiddenState(child, transition, _emission(signal.process, fit, shown), guides)
            )
        else:
            shifted = fitted.weights[:, 0] @ family.features(parents)
            motion = Autoregression.of(
                signal, fitted.base, shifted, family.residuals(parents)[0] != 0
            )
            place = _place(signal, fit)
            variables.append(
                SmoothValue(child, signal.process, place, motion, shift, wanderings.get(child))
            )
    terms = [t for _, parents in families for t in sorted(parents) if t.source < len(signals)]
    means = (shifts.running_mean(term, signals[term.source]) for term in terms)
    return [*variables, *{mean.name: mean for mean in means if mean}.values()]


def _shift(family: AdditiveFamily, parents: Parents) -> Shift:
    """Of the terms that still held at the end of the history."""
    signals, weights = family.candidates.signals, family.fit(parents).weights
    effects, rhythms = list[shifts.Effect](), []
    for term in sorted(parents):
        own, weights = np.split(weights, [len(family.candidates.view(term))])
        if term.source == len(signals):
            rhythms.append((term.view, own))
        elif term.current:
            effects += shifts.effects(term, signals[term.source], own)
    return Shift(family.response.outputs, effects, rhythms)


def _initial(signal: StateSignal) -> np.ndarray:
    """Where runs start. With few runs, that is wherever the process spends its time."""
    shares = signal.fit.hmm.shares
    counts = signal.posterior.smoothed[:, signal.starts].sum(axis=1) + len(shares) * shares
    return np.asarray(counts / counts.sum())


def _wanderings(signals: Sequence[Signal], fits: Fits) -> Iterator[tuple[int, Wandering]]:
    states = {s.process: index for index, s in enumerate(signals) if isinstance(s, StateSignal)}
    for index, signal in enumerate(signals):
        if isinstance(signal, SmoothSignal) and wanders(signal):
            fit = fits[signal.process]
            guide = _emission(signal.process, fit, [_place(signal, fit)])
            yield index, Wandering(states[signal.process], guide, signal.unit)


def _place(signal: SmoothSignal, fit: ProcessFit) -> int:
    return [sensor.name for sensor in fit.sensors].index(signal.sensor.name)


def _emission(process: str, fit: ProcessFit, places: ArrayLike) -> Emission:
    """The HMM's own, for some of its sensors."""
    sensors = np.asarray(places, np.intp)
    fields = fit.hmm.emission[:, np.cumsum(fit.modelled)[sensors] - 1]
    return Emission(process, sensors, [len(fit.sensors[s].levels) for s in sensors], fields)


def _emission_given(process: str, fit: ProcessFit, places: ArrayLike, path: np.ndarray) -> Emission:
    """Fitted to states that are known."""
    sensors = np.asarray(places, np.intp)
    data = fit.data.only(np.isin(np.arange(len(fit.sensors)), sensors))
    fields = Hmm.from_labels(data, np.eye(path.max() + 1)[:, path].copy(order="C")).emission
    return Emission(process, sensors, [len(fit.sensors[s].levels) for s in sensors], fields)

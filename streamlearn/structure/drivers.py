"""Unmeasured drivers: one cause behind the surprises of many processes, each after its own delay.

A driver is believed when one common factor accounts for the correlations among those surprises
much better than the best tree of direct links does. A measured hub, or a chain, is such a tree.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path

from streamlearn.graph import Driver
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.network import Network
from streamlearn.structure.influence import Influence
from streamlearn.structure.knobs import K
from streamlearn.structure.series import Features, memories, standardised
from streamlearn.structure.signals import Background

_REACH = 8  # steps by which one member may feel a driver before another
_LEADS, _LAGS = 1, 12
_SLOW = 24  # steps over which a slow driver's nudges are added up
_LEAST_PROCESSES = 4
_LEAST_CORRELATION = 0.12


@dataclass(frozen=True)
class CommonFactor:
    strength: float
    """The mean share of its members' surprises that it accounts for."""
    backgrounds: dict[int, Background]
    """For each member, the driver as the other members show it."""


def find_driver(residuals: Sequence[Features], processes: Sequence[str]) -> CommonFactor | None:
    """`residuals` are each signal's (rows, steps), and `processes` their owners."""
    if len(set(processes)) < _LEAST_PROCESSES or residuals[0].shape[1] < 10 * _SLOW:
        return None
    return _factor(residuals, processes, 1) or _factor(residuals, processes, _SLOW)


def confirmed(factors: Sequence[CommonFactor], network: Network) -> list[Driver]:
    """The factors that enough processes still need, now that they have their parents."""
    sources, drivers = network.candidates.sources, []
    for factor in factors:
        members = set()
        for member, background in factor.backgrounds.items():
            family, parents = network.families[member], network.parents[member]
            terms = frozenset(term for term in parents if sources[term.source] is background)
            if terms and family.gain(parents, terms) > 2 * sum(map(family.price, terms)):
                members.add(family.response.signal.process)
        if len(members) >= _LEAST_PROCESSES:
            drivers.append(Driver(sorted(members), round(factor.strength, 3)))
    return drivers


def is_artefact(edge: Influence, drivers: Sequence[Driver]) -> bool:
    """A driver is seen through its n other members, each of which so gets 1/n into the rest."""
    return any(
        {edge.source, edge.target} <= {*driver.processes}
        and edge.strength < K("AR",2.5) * driver.strength / 0.6 / (len(driver.processes) - 1) ** 2
        for driver in drivers
    )


def _factor(residuals: Sequence[Features], processes: Sequence[str], pool: int) -> CommonFactor | None:
    pooled = [standardised(uniform_filter1d(r, pool)[:, ::pool]) for r in residuals]
    least = max(_LEAST_CORRELATION, 4.5 / np.sqrt(pooled[0].shape[1]))
    members, shifts, mixes = _align(pooled, least, _REACH if pool == 1 else 0)
    if len({processes[m] for m in members}) < _LEAST_PROCESSES:
        return None
    aligned = standardised(np.array([_ahead(mixes[m] @ pooled[m], shifts[m]) for m in members]))
    correlations = (aligned @ aligned.T).astype(np.float64) / aligned.shape[1]
    loadings = _loadings(correlations)
    owners = np.array([processes[m] for m in members])
    apart = owners[:, None] != owners
    by_factor, by_tree = (
        np.sum((correlations - implied)[apart] ** 2)
        for implied in (np.outer(loadings, loadings), _tree_correlations(correlations))
    )
    if by_factor > by_tree / 4 or loadings.max() > 0.95:
        return None
    parts = standardised(np.array([_ahead(mixes[m] @ residuals[m], shifts[m]) for m in members]))
    views: dict[int, dict[str, Features]] = {m: {} for m in members}
    # The member that shows the driver's quick moves best need not show its slow ones best.
    for band in sorted({pool, _SLOW}):
        shown = _loadings(np.corrcoef(uniform_filter1d(parts, band)))
        weighted = parts * (shown / (1.02 - shown**2) / uniform_filter1d(parts, band).std(axis=1))[:, None]
        whole = weighted.sum(axis=0)
        for m in members:
            others = _ahead(whole - weighted[owners == processes[m]].sum(axis=0), -shifts[m])
            views[m] |= {f"{name} {band}": view for name, view in _views(others, pool).items()}
    backgrounds = {m: Background(views[m], m) for m in members}
    return CommonFactor(float(np.mean(loadings**2)), backgrounds)


def _align(
    series: list[Features], least: float, reach: int
) -> tuple[list[int], dict[int, int], dict[int, Features]]:
    """The signals that follow the strongest factor, how late each is, and which mix of its rows."""
    rows, owners = np.vstack(series), np.repeat(range(len(series)), [len(s) for s in series])
    steps = rows.shape[1]
    together = (rows @ rows.T / steps) ** 2 * (owners[:, None] != owners)
    seed = int(np.where(together > least**2, together, 0).sum(axis=1).argmax())
    parts = {int(owners[seed]): rows[seed]}
    shifts: dict[int, int] = {}
    mixes: dict[int, Features] = {}
    for _ in range(3):
        whole, found = np.sum(list(parts.values()), axis=0), {}
        for signal, own in enumerate(series):
            others = whole - parts[signal] if signal in parts and len(parts) > 1 else whole
            delayed = sliding_window_view(np.pad(others / others.std(), reach), steps)[::-1]
            correlations = own @ np.ascontiguousarray(delayed).T / steps
            sizes = np.linalg.norm(correlations, axis=0)
            best = int(sizes.argmax())
            if sizes[best] > least:
                shifts[signal], mixes[signal] = best - reach, correlations[:, best] / sizes[best]
                found[signal] = min(sizes[best], 0.7) * _ahead(mixes[signal] @ own, best - reach)
        parts = found
        if len(parts) < 2:
            break
    return list(parts), shifts, mixes


def _loadings(correlations: Floats) -> Floats:
    """One-factor analysis, by iterated principal axes."""
    loadings, reduced = np.full(len(correlations), 0.5), correlations.copy()
    for _ in range(100):
        np.fill_diagonal(reduced, loadings**2)
        pulled = reduced @ loadings
        loadings = np.clip(pulled / np.sqrt(abs(loadings @ pulled) + 1e-12), -0.99, 0.99)
    return loadings


def _tree_correlations(correlations: Floats) -> Floats:
    """What the best tree implies: along a path, correlations multiply."""
    distances = -np.log(np.clip(correlations, 1e-6, 1 - 1e-6))
    implied: Floats = np.exp(-shortest_path(minimum_spanning_tree(distances), directed=False))
    return implied


def _views(driver: Floats, pool: int) -> dict[str, Features]:
    series = standardised(driver[None].astype(np.float32))
    if pool > 1:
        around = [standardised(uniform_filter1d(series, span)) for span in (pool, 4 * pool)]
        return {"around": np.vstack([*around, *memories(series).values()])}
    lagged = sliding_window_view(np.pad(series[0], (_LAGS, _LEADS)), len(driver))
    slow = standardised(np.vstack(list(memories(series).values())))
    return {"near": lagged[-4:], "before": lagged[:-4], "slow": slow}


def _ahead(series: Features, steps: int) -> Features:
    return np.pad(series, abs(steps))[abs(steps) + steps :][: len(series)]

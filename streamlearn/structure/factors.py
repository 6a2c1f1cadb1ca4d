"""One cause behind the surprises of many processes, each of which feels it after its own delay.

It is believed when one common factor accounts for the correlations among those surprises much
better than the best tree of direct links does. A chain is such a tree.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path

from streamlearn.hmm.sensors import Floats
from streamlearn.structure.series import MEMORY_VIEWS, Features, pooled, remembered, standardised
from streamlearn.structure.signals import Background

LEAST_PROCESSES = 4

_REACH = 8  # steps by which one member may feel a factor before another
_LEADS, _LAGS = 1, 12
_SLOW = 24  # steps over which a slow factor's nudges are added up
_LEAST_CORRELATION = 0.12


@dataclass(frozen=True)
class Member:
    process: str
    lateness: int
    mix: Features
    """Of its residuals' rows."""


@dataclass(frozen=True)
class Factor:
    members: dict[int, Member]
    """By signal."""
    pool: int
    """The steps that are added up to show it."""

    def correlations(self, residuals: Sequence[Features]) -> Floats:
        """Among the members, once aligned. Within a process they count as zero."""
        rows = standardised(pooled(self._aligned(residuals), self.pool))
        owners = np.array([member.process for member in self.members.values()])
        products: Floats = (rows @ rows.T).astype(np.float64) / rows.shape[1]
        return np.where(owners[:, None] != owners, products, 0)

    def backgrounds(self, residuals: Sequence[Features]) -> list[Background]:
        """For each member, the factor as the other processes show it."""
        parts = self._aligned(residuals)
        owners = np.array([member.process for member in self.members.values()])
        views: dict[int, dict[str, Features]] = {signal: {} for signal in self.members}
        # The member that shows the factor's quick moves best need not show its slow ones best.
        for band in sorted({self.pool, _SLOW}):
            smoothed = uniform_filter1d(parts, band)
            shown = loadings(np.corrcoef(smoothed))
            weighted = parts * (shown / (1.02 - shown**2) / smoothed.std(axis=1))[:, None]
            whole = weighted.sum(axis=0)
            for signal, member in self.members.items():
                others = whole - weighted[owners == member.process].sum(axis=0)
                seen = _views(_ahead(others, -member.lateness), self.pool)
                views[signal] |= {f"{name} {band}": view for name, view in seen.items()}
        return [Background(own, signal, is_driver=True) for signal, own in views.items()]

    def _aligned(self, residuals: Sequence[Features]) -> Features:
        rows = [_ahead(m.mix @ residuals[signal], m.lateness) for signal, m in self.members.items()]
        return standardised(np.array(rows))


def find_factor(residuals: Sequence[Features], processes: Sequence[str]) -> Factor | None:
    """`residuals` are each signal's (rows, steps), and `processes` their owners."""
    if len(set(processes)) < LEAST_PROCESSES or residuals[0].shape[1] < 10 * _SLOW:
        return None
    for pool, reach in (1, _REACH), (_SLOW, 0):
        series = [standardised(pooled(rows, pool)) for rows in residuals]
        factor = Factor(_members(series, processes, reach), pool)
        enough = len({member.process for member in factor.members.values()}) >= LEAST_PROCESSES
        if enough and _beats_a_tree(factor.correlations(residuals)):
            return factor
    return None


def loadings(correlations: Floats) -> Floats:
    """One-factor analysis, by iterated principal axes."""
    found, reduced = np.full(len(correlations), 0.5), correlations.copy()
    for _ in range(100):
        np.fill_diagonal(reduced, found**2)
        pulled = reduced @ found
        found = np.clip(pulled / np.sqrt(abs(found @ pulled) + 1e-12), -0.99, 0.99)
    return found


def _beats_a_tree(correlations: Floats) -> bool:
    shown = loadings(correlations)
    # Along a path of a tree, correlations multiply.
    tree = minimum_spanning_tree(-np.log(np.clip(correlations, 1e-6, 1 - 1e-6)))
    by_factor, by_tree = (
        np.sum((correlations - implied)[correlations != 0] ** 2)
        for implied in (np.outer(shown, shown), np.exp(-shortest_path(tree, directed=False)))
    )
    return bool(by_factor < by_tree / 4 and shown.max() < 0.95)


def _members(series: list[Features], processes: Sequence[str], reach: int) -> dict[int, Member]:
    """The signals that follow the strongest factor."""
    rows, firsts = np.vstack(series), np.cumsum([0, *map(len, series)])
    owners, steps = np.repeat(range(len(series)), np.diff(firsts)), rows.shape[1]
    least = max(_LEAST_CORRELATION, 4.5 / np.sqrt(steps))
    together = (rows @ rows.T / steps) ** 2 * (owners[:, None] != owners)
    seed = int(np.where(together > least**2, together, 0).sum(axis=1).argmax())
    parts, members = {int(owners[seed]): rows[seed]}, dict[int, Member]()
    for _ in range(3):
        whole, earlier, parts, members = np.sum(list(parts.values()), axis=0), parts, {}, {}
        with_whole = _lagged_correlations(rows, whole, reach)
        for signal, own in enumerate(series):
            correlations = with_whole[firsts[signal] : firsts[signal + 1]]
            if signal in earlier and len(earlier) > 1:
                correlations = _lagged_correlations(own, whole - earlier[signal], reach)
            sizes = np.linalg.norm(correlations, axis=0)
            best = int(sizes.argmax())
            if sizes[best] > least:
                mix = correlations[:, best] / sizes[best]
                members[signal] = Member(processes[signal], best - reach, mix)
                parts[signal] = min(sizes[best], 0.7) * _ahead(mix @ own, best - reach)
        if len(parts) < 2:
            break
    return members


def _lagged_correlations(rows: Features, series: Features, reach: int) -> Features:
    delayed = sliding_window_view(np.pad(series / (series.std() + 1e-12), reach), len(series))[::-1]
    correlations: Features = rows @ np.ascontiguousarray(delayed).T / len(series)
    return correlations


def _views(factor: Features, pool: int) -> dict[str, Features]:
    series = standardised(factor[None].astype(np.float32))
    slow = standardised(np.vstack([remembered(series, span) for span in MEMORY_VIEWS.values()]))
    if pool > 1:
        around = [standardised(uniform_filter1d(series, span)) for span in (pool, 4 * pool)]
        return {"around": np.vstack([*around, slow])}
    lagged = sliding_window_view(np.pad(series[0], (_LAGS, _LEADS)), len(factor))
    return {"near": lagged[-4:], "before": lagged[:-4], "slow": slow}


def _ahead(series: Features, steps: int) -> Features:
    return np.pad(series, abs(steps))[abs(steps) + steps :][: len(series)]

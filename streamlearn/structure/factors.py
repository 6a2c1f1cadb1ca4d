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
from streamlearn.structure.series import (
    MEMORY_VIEWS,
    Features,
    pooled,
    products,
    remembered,
    standardised,
    stretches,
)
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
        together: Floats = (rows @ rows.T).astype(np.float64) / rows.shape[1]
        return np.where(owners[:, None] != owners, together, 0)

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
        factor = Factor(
            _members([pooled(rows, pool) for rows in residuals], processes, reach), pool
        )
        enough = len({member.process for member in factor.members.values()}) >= LEAST_PROCESSES
        if enough and beats_a_tree(factor.correlations(residuals)):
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


def beats_a_tree(correlations: Floats) -> bool:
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
    firsts, steps = np.cumsum([0, *map(len, series)]), series[0].shape[1]
    owners, least = (
        np.repeat(range(len(series)), np.diff(firsts)),
        max(_LEAST_CORRELATION, 4.5 / np.sqrt(steps)),
    )
    together = products(stretches(series))
    spreads = np.sqrt(together.diagonal() / steps) + 1e-12
    together = (together / spreads / spreads[:, None] / steps) ** 2
    together *= (owners[:, None] != owners) & (together > least**2)
    seed = int(together.sum(axis=1).argmax())
    first = int(owners[seed])
    parts, members = {first: standardised(series[first])[seed - firsts[first]]}, dict[int, Member]()
    for _ in range(3):
        whole, earlier, parts, members = np.sum(list(parts.values()), axis=0), parts, {}, {}
        lagged_whole = _lagged(whole, reach)
        for signal, own in enumerate(series):
            among = signal in earlier and len(earlier) > 1
            lagged = _lagged(whole - earlier[signal], reach) if among else lagged_whole
            correlations = (
                np.vecdot(own[:, None], lagged)
                / spreads[firsts[signal] : firsts[signal + 1], None]
                / steps
            )
            sizes = np.linalg.norm(correlations, axis=0)
            best = int(sizes.argmax())
            if sizes[best] > least:
                mix = correlations[:, best] / sizes[best]
                members[signal] = Member(processes[signal], best - reach, mix)
                parts[signal] = min(sizes[best], 0.7) * _ahead(
                    mix @ standardised(own), best - reach
                )
        if len(parts) < 2:
            break
    return members


def _lagged(series: Features, reach: int) -> Features:
    padded = np.pad(series / (series.std() + 1e-12), reach)
    return np.ascontiguousarray(sliding_window_view(padded, len(series))[::-1])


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

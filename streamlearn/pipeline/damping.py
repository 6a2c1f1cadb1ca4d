"""Decides when the published edges follow the job's, so that they neither flap nor linger.

A difference has to last for some jobs in a row: few for a confident edge, many for a borderline
one or a delay that is one step off, and more each time that the same pair has changed its mind.
Jobs on nearly the same data agree by nature, so a job counts in full only if enough of it is new.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from streamlearn.graph import Edge, Graph

Pair = frozenset[str]

_CONFIDENT = 0.9
_JOBS_IF_CONFIDENT = 2
_JOBS_IF_BORDERLINE = 14
"""A process is searched again only every 6 or 7 full jobs, so this is three searches."""
_JOBS_TO_REMOVE = 3
_JOBS_TO_MOVE = 3
_JOBS_TO_NUDGE = 12
_MOST_JOBS = 20
_NEW_IN_A_FULL_JOB = 0.01
_MOST_PATIENCE = 8.0
_PATIENCE_KEPT = 0.99
"""From one job to the next."""


@dataclass
class _Dispute:
    """Between the jobs and the published graph, over one pair of processes."""

    jobs: float = 0.0
    patience: float = 1.0
    """Multiplies the jobs that a change needs."""


class Damper:
    def __init__(self) -> None:
        self._disputes: dict[Pair, _Dispute] = {}

    def snapshot(self) -> list[tuple[list[str], float, float]]:
        return [(sorted(pair), d.jobs, d.patience) for pair, d in self._disputes.items()]

    def resume(self, saved: list[tuple[list[str], float, float]]) -> None:
        self._disputes = {frozenset(pair): _Dispute(*dispute) for pair, *dispute in saved}

    def edges(self, published: Graph, job: Graph, new_share: float) -> list[Edge]:
        """The edges to publish next. `new_share` of the job's history was not in the last one's."""
        weight = min(new_share / _NEW_IN_A_FULL_JOB, 1.0)
        before, found = _by_pair(published.edges), _by_pair(job.edges)
        # Of a process that is new, or gone, there is no earlier word to hold on to.
        known = {node.id for node in published.nodes if node.status == "ready"}
        known &= {node.id for node in job.nodes}
        edges = []
        for pair in before.keys() | found.keys() | self._disputes.keys():
            needed = _jobs_needed(before[pair], found[pair], job.about.step_s or 0)
            follow = not pair <= known or self._has_lasted(pair, needed, weight, before[pair])
            edges += found[pair] if follow else _kept(before[pair], found[pair])
        return edges

    def _has_lasted(
        self, pair: Pair, needed: int | None, weight: float, before: list[Edge]
    ) -> bool:
        dispute = self._disputes.pop(pair, _Dispute())
        dispute.jobs = dispute.jobs + weight if needed else 0
        dispute.patience = max(dispute.patience * _PATIENCE_KEPT**weight, 1.0)
        lasted = needed is not None and dispute.jobs >= min(needed * dispute.patience, _MOST_JOBS)
        if lasted and needed:
            dispute.jobs = 0
            if before or dispute.patience > 1:
                dispute.patience = min(3 * dispute.patience, _MOST_PATIENCE)
        if dispute != _Dispute():
            self._disputes[pair] = dispute
        return lasted


def outline(edges: Iterable[Edge]) -> dict[tuple[str, str] | Pair, float]:
    """What counts as a change: which edges there are, and their delays."""
    return {_key(edge): edge.delay_s for edge in edges}


def _key(edge: Edge) -> tuple[str, str] | Pair:
    ends = edge.source, edge.target
    return ends if edge.directed else frozenset(ends)


def _by_pair(edges: list[Edge]) -> defaultdict[Pair, list[Edge]]:
    """A pair's edges change together, or a link could stand beside the edge that absorbs it."""
    grouped = defaultdict(list)
    for edge in edges:
        grouped[frozenset((edge.source, edge.target))].append(edge)
    return grouped


def _jobs_needed(before: list[Edge], found: list[Edge], step_s: float) -> int | None:
    """Zero if nothing differs, and None for a difference that is no reason to change."""
    delays = outline(before)
    if delays == outline(found):
        return 0
    if added := [edge for edge in found if _key(edge) not in delays]:
        if min(edge.confidence for edge in added) < _CONFIDENT:
            return _JOBS_IF_BORDERLINE
        return _JOBS_TO_MOVE if delays.keys() - outline(found) else _JOBS_IF_CONFIDENT
    if len(found) < len(before):
        return _JOBS_TO_REMOVE
    moves = [abs(e.delay_s - delays[_key(e)]) for e in found if not _covers(e, delays[_key(e)])]
    if not moves:
        return None
    return _JOBS_TO_MOVE if max(moves) > 1.5 * step_s else _JOBS_TO_NUDGE


def _covers(edge: Edge, delay_s: float) -> bool:
    return edge.delay_range_s[0] <= delay_s <= edge.delay_range_s[1] or edge.delay_s == delay_s


def _kept(before: list[Edge], found: list[Edge]) -> list[Edge]:
    """The published edges, with the job's newer figures where it has them."""
    newer = {_key(edge): edge for edge in found}
    kept = []
    for edge in before:
        new = newer.get(_key(edge), edge)
        if new.delay_s != edge.delay_s:
            span = new.delay_range_s if _covers(new, edge.delay_s) else edge.delay_range_s
            new = replace(new, delay_s=edge.delay_s, delay_range_s=span, summary=edge.summary)
        kept.append(new)
    return kept

"""Blame where the graph has no edge.

The graph can lack a link. If moves that the model cannot account for keep coming the same time
after one change in another process, and so did this one, that change is a suspect.
"""

from collections.abc import Iterator

import numpy as np

from streamlearn.explain.children import Child
from streamlearn.explain.situation import Situation
from streamlearn.explain.traces import Change, StateTrace

_UNFORESEEN = 0.35  # the model's chance of a move
_LONGEST_LAG, _MOST_NEIGHBOURS = 16, 30
_LEAST_MOVES, _LEAST_RATE = 6, 0.3


def hunches(
    situation: Situation, child: Child, change: Change
) -> Iterator[tuple[float, StateTrace, Change]]:
    """Each suspect's change, with the share of such changes that this move has followed."""
    trace, values = child.trace, child.trace.values
    if not isinstance(trace, StateTrace):
        return
    unforeseen = np.zeros(len(values), bool)
    unforeseen[trace.changes[:, 1]] = child.chances_of_changes() < _UNFORESEEN
    unforeseen &= values == values[change.end]
    if not unforeseen[change.end]:
        return
    for other in _neighbours(situation, child):
        onsets = other.changes[:, 1]
        for onset in onsets[(onsets < change.end) & (onsets >= change.end - _LONGEST_LAG)].tolist():
            due = onsets[other.values[onsets] == other.values[onset]] + change.end - onset
            due = due[(due < len(values)) & (due != change.end)]
            free = np.count_nonzero(values[due - 1] != values[change.end])
            followed = np.count_nonzero(unforeseen[due])
            if followed >= max(_LEAST_MOVES, _LEAST_RATE * free):
                yield float(followed / free), other, Change(onset - 1, onset)


def _neighbours(situation: Situation, child: Child) -> Iterator[StateTrace]:
    """The nearest in the graph that are not its parents."""
    known = {child.trace.process, *(parent.process for parent in child.parents())}
    for process in situation.learned.nearest(child.trace.process)[:_MOST_NEIGHBOURS]:
        if process not in known:
            yield from (t for t in situation.traces(process) if isinstance(t, StateTrace))

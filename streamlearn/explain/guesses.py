"""The cues and replies that are worth trying on a link."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from streamlearn.explain.occasions import Cue, Entry, Reply, Turn
from streamlearn.explain.traces import SmoothTrace, StateTrace, Trace
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.series import Steps

LEAST_ANSWERS = 6
_STEPS_LATE = 0, 1, 2, 4, 8, 16
_SPANS_BEFORE = 1, 3
_TRIP_LEVELS, _TRIP_LAGS = 65, 3
_DOUBTS = (0, 0), (0.25, 0.5), (0, 2), (1, 3)
"""In a drift's noise: how far beyond a level it may have to go, and then how far back."""
_LEAST_SHARE, _WORTH_WAITING = 0.3, 0.02
"""Of the cues: those that a window must answer, and that a wider one must add."""
_CLEAR_TURN = 0.7  # standard deviations


def cues(source: Trace, target: Trace, delay: int) -> Iterator[Cue]:
    """A drift's are the levels that it passed as the target moved, or else its quartiles."""
    if isinstance(source, StateTrace):
        yield from map(Cue, range(len(source.states)))
        return
    if isinstance(target, SmoothTrace):
        levels = np.quantile(source.values, [0.25, 0.75]).tolist()
        yield from (Cue(level, way, source.least_move / 2) for level in levels for way in (1, -1))
        return
    for state, way in product(np.unique(target.values[target.changes[:, 1]]), (1, -1)):
        level = _trip_level(way * source.values, target, state, delay)
        for beyond, back in np.multiply(_DOUBTS, source.noise).tolist():
            yield Cue(way * (level + beyond), way, back)


def _trip_level(values: Floats, target: StateTrace, state: int, delay: int) -> float:
    """The level most often passed upward a delay before it enters the state, and least in vain."""
    entries = target.changes[target.values[target.changes[:, 1]] == state, 1]
    free = np.flatnonzero(target.values[:-1] != state) + 1
    levels = np.quantile(values[np.maximum(entries - delay, 0)], np.linspace(0, 1, _TRIP_LEVELS))
    levels = np.union1d(levels, np.linspace(levels[0], levels[-1], _TRIP_LEVELS))
    below = np.searchsorted(levels, values)

    def passes(steps: Steps) -> Steps:
        before, after = (below[steps[steps > 0] - back] for back in (1, 0))
        spans = (
            np.bincount(ends[after > before], None, len(levels) + 1) for ends in (before, after)
        )
        return np.asarray(np.cumsum(np.subtract(*spans))[:-1])

    lags = range(max(delay - _TRIP_LAGS, 0), delay + _TRIP_LAGS + 1)
    telling = np.array([passes(entries - lag) ** 2 / (passes(free - lag) + 1) for lag in lags])
    # An answer's delay may vary by a step.
    return float(levels[(telling[1:] + telling[:-1]).max(axis=0).argmax()])


def replies(source: Trace, target: Trace, cued: Steps, delay: int) -> Iterator[Reply]:
    """What the target most often does after the cue, in windows of several widths."""
    pace = max(source.pace, target.pace)
    if isinstance(target, SmoothTrace):
        for late, spans_before in product(_STEPS_LATE, _SPANS_BEFORE):
            turn = Turn(0, delay, delay + late + pace - 1, spans_before)
            sizes = turn.sizes(target, cued)[1]
            if sizes.size and abs(sizes.mean()) > _CLEAR_TURN * sizes.std():
                # A miss is a turn of less than half the usual size.
                way = np.sign(sizes.mean())
                yield turn._replace(by=float(way * np.sort(way * sizes)[3 * len(sizes) // 5] / 2))
        return
    soonest = min(delay, 1) - (source.pace - 1)
    moves = target.changes[:, 1]
    # Sensors may not tell apart the states that it goes to.
    for leaves in (False, True)[: 1 + (len(target.states) > 2)]:
        for state in range(len(target.states)):
            entry = Entry(state, leaves, soonest, delay, delay + _STEPS_LATE[-1])
            yield from _narrowed(
                entry, target, cued, moves[target.values[moves - leaves] == state], pace
            )


def _narrowed(entry: Entry, target: Trace, cued: Steps, moves: Steps, pace: int) -> Iterator[Entry]:
    """Round the edge's delay, and round the commonest one: an effect can have several parts."""
    lags = np.append(moves, np.iinfo(np.intp).max // 2)
    lags = lags[np.searchsorted(moves, cued + entry.first)] - cued
    lags = np.sort(lags[lags <= entry.last])
    if len(lags) < LEAST_ANSWERS:
        return
    chance = len(moves) / len(target.values) * len(cued)
    for usual in sorted({entry.usual, entry.first + int(np.bincount(lags - entry.first).argmax())}):
        before = target.values.take(cued + usual - 1, mode="clip")
        free, tried = np.count_nonzero(~entry.shown_by(before)), list[tuple[int, int, int]]()
        for early, late in product((0, pace, 3 * pace), _STEPS_LATE):
            first, last = max(usual - early, entry.first), usual + late
            answers = int(lags.searchsorted(last, "right") - lags.searchsorted(first))
            within = (n for since, until, n in tried if since >= first and until <= last)
            least = max(LEAST_ANSWERS, _LEAST_SHARE * free, 2 * chance * (last - first + 1))
            if answers >= least and answers > max(within, default=0) + _WORTH_WAITING * free:
                tried.append((first, last, answers))
                yield entry._replace(first=first, usual=usual, last=last)

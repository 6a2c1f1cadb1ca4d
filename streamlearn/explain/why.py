"""Why a process changed: blame is passed upstream, change by change, until it comes to rest."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from itertools import count, groupby, pairwise
from typing import NamedTuple

import numpy as np

from streamlearn.answers import Cause, Event, Why
from streamlearn.config.durations import spoken
from streamlearn.explain.asking import written
from streamlearn.explain.blame import blame
from streamlearn.explain.children import Child, child_of
from streamlearn.explain.hunches import hunches
from streamlearn.explain.situation import Situation
from streamlearn.explain.traces import Change, SmoothTrace, Trace
from streamlearn.graph import dated

_MOST_CHANGES_EXAMINED = 60
_NEGLIGIBLE = 0.001
_UNEXPLAINED = 0.3
"""With more of the blame left over than this, suspects are sought beyond the graph's edges."""
_UPSET_WEIGHT = 100
"""How much more a beginning counts if it was against the model, and not in its usual run."""
_LAST_STRETCH = 0.6
"""A long move can have begun for one reason and gone on for another. This much is asked of that."""


class _Leg(NamedTuple):
    trace: Trace
    change: Change
    delay: int = 0
    """The least steps that it takes to reach the next leg."""


Path = tuple[_Leg, ...]
"""The earliest change first."""


class _Origin(NamedTuple):
    weight: float
    path: Path


def why(situation: Situation, process: str, step: int) -> Why:
    latest = [found for trace in situation.leading(process) if (found := _latest(trace, step))]
    if not latest:
        until = written(dated(situation.history.times[step]))
        return Why(process, None, [], f"{process} had not changed by {until}.")
    asked = max(latest, key=lambda found: found.change.onset)
    by_process = defaultdict(list)
    for origin in _origins(situation, asked):
        by_process[origin.path[0].trace.process].append(origin)
    weights = {name: sum(o.weight for o in origins) for name, origins in by_process.items()}
    # Each path ends in the whole change, whichever part of it was explained.
    causes = [
        _cause(situation, (*max(by_process[name], key=lambda o: o.weight).path[:-1], asked), share)
        for name in sorted(weights, key=lambda name: -weights[name])
        if (share := weights[name] / sum(weights.values())) >= _NEGLIGIBLE
    ]
    change = causes[0].path[-1]
    summary = f"At {written(change.time)}, {change.summary}. {causes[0].summary}"
    return Why(process, change, causes, summary)


def _latest(trace: Trace, step: int) -> _Leg | None:
    """A move that is under way is taken as far as `step`, or until it is clear."""
    count = np.searchsorted(trace.changes[:, 0], step)
    if not count:
        return None
    change = Change(*trace.changes[count - 1].tolist())
    if isinstance(trace, SmoothTrace):
        moved = abs(trace.values[change.onset : change.end + 1] - trace.values[change.start])
        clear = change.onset + int(np.argmax(moved > trace.least_move))
        furthest = change.onset + int(moved[: step - change.onset + 1].argmax())
        change = change._replace(end=max(clear, furthest))
    return _Leg(trace, change)


def _last_stretch(leg: _Leg) -> _Leg:
    trace, (start, end), _ = leg
    if not isinstance(trace, SmoothTrace):
        return leg
    far = np.flatnonzero(abs(trace.values[start:end] - trace.values[end]) > trace.least_move)
    return _Leg(trace, Change(start + int(far[-1]), end)) if far.size else leg


def _origins(situation: Situation, asked: _Leg) -> Iterator[_Origin]:
    """The weightiest paths are followed first. One that comes round a loop ends there."""
    child, order = cache(partial(child_of, situation)), count()
    blame_for = cache(lambda trace, change: _blame(situation, child(trace), change))
    lately = _last_stretch(asked)
    parts = (
        [(1.0, asked)] if lately == asked else [(_LAST_STRETCH, lately), (1 - _LAST_STRETCH, asked)]
    )
    open_paths: list[tuple[float, int, Path]] = [(-w, next(order), (leg,)) for w, leg in parts]
    for examined in count():
        if not open_paths:
            return
        negative, _, path = heapq.heappop(open_paths)
        weight, processes = -negative, _processes(path)
        if examined >= _MOST_CHANGES_EXAMINED:
            yield _Origin(weight, path)
            continue
        shares, own, upset = blame_for(path[0].trace, path[0].change)
        if processes[0] in processes[1:]:
            own, shares = 1, []
        yield _Origin(weight * own * (1 + _UPSET_WEIGHT * upset), path)
        for share, cause in shares:
            parent = cause.trace
            twin = parent.process == processes[0] and any(parent is leg.trace for leg in path)
            if weight * share >= _NEGLIGIBLE and not twin:
                heapq.heappush(open_paths, (-weight * share, next(order), (cause, *path)))


def _blame(
    situation: Situation, child: Child, change: Change
) -> tuple[list[tuple[float, _Leg]], float, float]:
    """The shares of earlier changes, the share that stays, and how likely that is an upset."""
    suspects, own, upset = blame(child, change)
    shares = [(share, _Leg(s.trace, s.change, s.delay)) for share, s in suspects]
    if found := list(hunches(situation, child, change)) if own > _UNEXPLAINED else []:
        rate, trace, earlier = max(found, key=lambda hunch: hunch[0])
        shares.append((own * rate, _Leg(trace, earlier, change.end - earlier.end)))
        own, upset = own * (1 - rate), min(upset, 1 / _UPSET_WEIGHT)
    return shares, own, upset


def _processes(path: Path) -> list[str]:
    return [process for process, _ in groupby(leg.trace.process for leg in path)]


def _cause(situation: Situation, path: Path, probability: float) -> Cause:
    """A process appears once for all its traces in a row. No effect is dated before its cause."""
    legs = [[*own][-1] for _, own in groupby(path, key=lambda leg: leg.trace.process)]
    steps = [legs[0].change.onset]
    for cause, (_, effect, _) in pairwise(legs):
        steps.append(max(effect.onset, steps[-1], min(steps[-1] + cause.delay, effect.end)))
    times = situation.history.times[steps]
    events = [
        Event(trace.process, dated(time), trace.told(change))
        for (trace, change, _), time in zip(legs, times, strict=True)
    ]
    delays_s = [round(float(later - earlier), 6) for earlier, later in pairwise(times)]
    return Cause(
        events[0].process, round(float(probability), 3), events, delays_s, _told(events, delays_s)
    )


def _told(events: list[Event], delays_s: list[float]) -> str:
    if len(events) == 1:
        return "It changed by itself."
    when = f"{spoken(sum(delays_s))} earlier" if sum(delays_s) else "in the same step"
    between = ", then ".join(event.process for event in events[1:-1])
    way = f", and that passed through {between}" if between else ""
    if events[0].process == events[-1].process:
        return f"It is part of a cycle: {when}, {events[0].summary}{way}."
    return f"It began {when}, when {events[0].summary}{way}."

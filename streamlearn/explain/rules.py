"""What usually follows along each edge: when the source gives a cue, the target gives a reply."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from streamlearn.explain.children import Child, Drift
from streamlearn.explain.guesses import LEAST_ANSWERS, cues, replies
from streamlearn.explain.occasions import Cue, Entry, Reply, Verdicts, is_exact
from streamlearn.explain.records import PROMISED_MISSES, Limit, in_working_order, limit_of
from streamlearn.explain.situation import Link, Situation
from streamlearn.explain.traces import SmoothTrace, Trace

_LEAST_RATE = 0.7
_LEAST_NATS, _NATS_TO_SET_ASIDE = 18, 4
"""By which a rule must beat luck on its record, and the price of calling part of that a fault."""
_IDLE_CUES = 300
_LIKELY_ANYWAY = 0.15
_WEEK_S = 7 * 86_400


class Rule(NamedTuple):
    source: Hashable
    target: Hashable
    cue: Cue
    reply: Reply
    usual: Verdicts
    """The occasions on which the edge was in working order."""
    limit: Limit
    steps_to_alert: float
    """About how long after a cut."""

    @property
    def rate(self) -> float:
        return float(self.usual.answered.mean())

    @property
    def reliable(self) -> bool:
        return self.limit.misses[0] <= PROMISED_MISSES

    @property
    def vague(self) -> bool:
        return isinstance(self.reply, Entry) and self.reply.leaves

    @property
    def outcome(self) -> object:
        return self.reply[:2] if isinstance(self.reply, Entry) else self.reply.by > 0


def rules_of(situation: Situation) -> Iterator[Rule]:
    """With replies that nearly always come after their cues, and seldom otherwise."""
    for link in _links(situation):
        source, delay = situation.trace(link[0]), link[2]
        target = apart_from_others(situation, link[1], source.process)
        for cue in cues(source, target, delay):
            yield from _options(source, target, cue, delay, situation.history.step_s)


def apart_from_others(situation: Situation, target: Hashable, source: str) -> Trace:
    """A target without what its own past and its other parents do to it."""
    trace = situation.trace(target)
    if isinstance(trace, SmoothTrace):
        return replace(trace, values=np.cumsum(Drift(situation, trace).unforeseen(but_for=source)))
    chances = Child(situation, trace).chances_of_changes(but_for=source)
    excused = np.zeros_like(trace.starts)
    excused[trace.changes[:, 1]] = chances > _LIKELY_ANYWAY
    return replace(trace, excused=excused)


def a_week(verdicts: Verdicts, step_s: float) -> float:
    return len(verdicts.cued) * _WEEK_S / (float(np.ptp(verdicts.cued)) * step_s)


def _links(situation: Situation) -> list[Link]:
    links = set(situation.learned.links)
    for edge in situation.learned.graph.edges:
        delay = round(edge.delay_s / situation.history.step_s)
        sources, targets = situation.leading(edge.source), situation.leading(edge.target)
        links |= {(source.name, target.name, delay) for source in sources for target in targets}
    return sorted(links, key=str)


def _options(source: Trace, target: Trace, cue: Cue, delay: int, step_s: float) -> Iterator[Rule]:
    cued, steps = cue.steps(source), len(target.values)
    if len(cued) < LEAST_ANSWERS:
        return
    idle = np.linspace(0, steps - 1, _IDLE_CUES).astype(np.intp)
    for reply in replies(source, target, cued, delay):
        verdicts = reply.judge(target, cued).apart(reply)
        if verdicts.answered.sum() < LEAST_ANSWERS:
            continue
        usual = verdicts.only(in_working_order(verdicts.answered, is_exact(reply)))
        if usual.answered.sum() < max(LEAST_ANSWERS, _LEAST_RATE * len(usual.cued)):
            continue
        # Luck is how often the reply comes with no cue.
        anyway, rate = reply.judge(target, idle).answered, usual.answered.mean()
        luck = (anyway.sum() + 1) / (len(anyway) + 2)
        nats = len(usual.cued) * (rel_entr(rate, luck) + rel_entr(1 - rate, 1 - luck))
        set_aside = len(verdicts.cued) - len(usual.cued)
        if luck < rate / 3 and nats > _LEAST_NATS + _NATS_TO_SET_ASIDE * math.log1p(set_aside):
            limit = limit_of(usual.answered, a_week(usual, step_s), is_exact(reply))
            between = steps / len(verdicts.cued) / math.pow(1 - luck, limit.misses[0])
            wait = limit.unhurried * between + reply.last
            yield Rule(source.name, target.name, cue, reply, usual, limit, wait)

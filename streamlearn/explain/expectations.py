"""Missed responses: what usually follows along each edge, and the runs in which it did not.

How long a run must be depends on how often that edge misses anyway.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import repeat
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from streamlearn.answers import Alert
from streamlearn.config.durations import spoken
from streamlearn.explain.children import Drift
from streamlearn.explain.ledger import Fault
from streamlearn.explain.occasions import Cue, Entry, Reply, Verdicts, cues, replies
from streamlearn.explain.situation import Link, Situation
from streamlearn.explain.traces import SmoothTrace, Trace
from streamlearn.graph import dated
from streamlearn.structure.series import Flags, Steps

_LEAST_ANSWERS, _LEAST_FITFUL_ANSWERS = 10, 50
_LEAST_RATE, _PROMISED_RATE = 0.6, 0.9
_LEAST_MISSES, _PROMISED_MISSES = 3, 5
"""An edge that answers at the promised rate is never let off more misses than these."""
_FALSE_ALERT = 1e-6  # on one occasion
_DOUBT = 2  # misses, and answers, added to every record
_CONVINCING_NATS = 4.0
_ANSWERS_TO_RECOVER = 3
_MOST_LUCKY_ANSWERS = 6
"""In a row. With so many amid its misses, an edge is fitful rather than broken."""
_IDLE_CUES = 300


class _Rule(NamedTuple):
    source: Hashable
    target: Hashable
    cue: Cue
    reply: Reply
    usual: Verdicts
    """The occasions on which the edge was in working order."""
    luck: float
    """How often the reply comes with no cue."""
    misses: int

    @property
    def rate(self) -> float:
        return float(self.usual.answered.mean())

    @property
    def rank(self) -> tuple[int, float]:
        """The lowest is the quickest to alert, and then the clearest."""
        return max(self.misses, _PROMISED_MISSES), 2 * self.luck - self.rate


@dataclass(frozen=True)
class Expectation:
    """Of one edge. Its rules are its source's several cues, such as going on and going off."""

    rules: list[_Rule]
    misses: int
    """In a row, for an alert."""
    patience: int
    """Steps. A cue that stays unanswered counts again after so many, since it cannot recur."""

    def faults(self, situation: Situation) -> Iterator[Fault]:
        answers = run = recovering = 0
        alert = None
        for step, answered, place in _occasions(situation, self.rules, self.patience):
            answers, run = answers + answered, 0 if answered else run + 1
            recovering = recovering + 1 if answered else 0
            if not alert and run >= self.misses and answers >= _LEAST_ANSWERS:
                alert = self._alert(situation, self.rules[place], step)
            elif alert and recovering == _ANSWERS_TO_RECOVER:
                yield Fault(alert, dated(situation.history.times[step]))
                alert = None
        if alert:
            yield Fault(alert, None)

    def _alert(self, situation: Situation, rule: _Rule, step: int) -> Alert:
        source, target = situation.trace(rule.source), situation.trace(rule.target)
        within = spoken(max(rule.reply.last, 1) * situation.history.step_s)
        summary = (
            f"{target.process} has stopped responding to {source.process}. When "
            f"{rule.cue.told(source)}, {rule.reply.told(target)} within {within} on "
            f"{rule.rate:.0%} of occasions, but it has not of late."
        )
        time = dated(situation.history.times[step])
        return Alert("missed_response", target.process, time, summary, source=source.process)


def expectations(situation: Situation) -> list[Expectation]:
    by_edge: dict[tuple[str, str], list[_Rule]] = defaultdict(list)
    for source, target, delay in _links(situation):
        traces = _ends(situation, source, target)
        by_edge[traces[0].process, traces[1].process] += _rules(*traces, delay)
    return [_expectation(situation, rules) for rules in by_edge.values() if rules]


def _ends(situation: Situation, source: Hashable, target: Hashable) -> tuple[Trace, Trace]:
    """A drift is taken without what its own past and its other parents do to it."""
    cause, effect = situation.trace(source), situation.trace(target)
    if isinstance(effect, SmoothTrace):
        moves = Drift(situation, effect).unforeseen(but_for=cause.process)
        effect = replace(effect, values=np.cumsum(moves))
    return cause, effect


def _links(situation: Situation) -> list[Link]:
    links = set(situation.learned.links)
    for edge in situation.learned.graph.edges:
        delay = round(edge.delay_s / situation.history.step_s)
        sources, targets = situation.leading(edge.source), situation.leading(edge.target)
        links |= {(source.name, target.name, delay) for source in sources for target in targets}
    return sorted(links, key=str)


def _rules(source: Trace, target: Trace, delay: int) -> Iterator[_Rule]:
    """Each cue's best reply: one that nearly always comes after it, and seldom otherwise."""
    idle = np.linspace(0, len(target.values) - 1, _IDLE_CUES).astype(np.intp)
    for cue in cues(source, target, delay):
        cued, options = cue.steps(source), []
        for reply in replies(source, target, cued, delay) if len(cued) >= _LEAST_ANSWERS else ():
            usual = _in_working_order(reply.judge(target, cued))
            if usual.answered.sum() >= max(_LEAST_ANSWERS, _LEAST_RATE * len(usual.cued)):
                anyway = reply.judge(target, idle).answered
                luck = anyway.sum() / max(len(anyway), 1)
                if luck < usual.answered.mean() / 3 and (misses := _misses(usual.answered, luck)):
                    options.append(_Rule(source.name, target.name, cue, reply, usual, luck, misses))
        if options:
            yield min(options, key=lambda rule: rule.rank)


def _in_working_order(verdicts: Verdicts) -> Verdicts:
    """Without the worst stretch if that is a fault, and without the last misses, which may be."""
    cued, answered = verdicts
    kept = np.logical_or.accumulate(answered[::-1])[::-1]
    score = np.append(0, np.cumsum(np.where(answered, -2, 1)))
    end = int(np.argmax(score - np.minimum.accumulate(score)))
    first = int(score[: end + 1].argmin())
    broken = score[end] - score[first] >= _PROMISED_MISSES
    if broken and _longest_run(answered[first:end]) < _MOST_LUCKY_ANSWERS:
        kept[first:end] = False
    return Verdicts(cued[kept], answered[kept])


def _longest_run(flags: Flags) -> int:
    return int(np.diff(np.flatnonzero(np.r_[True, ~flags, True])).max()) - 1


def _expectation(situation: Situation, found: Iterable[_Rule]) -> Expectation:
    best, *others = sorted(found, key=lambda rule: rule.rank)
    by_cue = {_kind(best): best}
    for rule in others:
        if rule.source == best.source and rule.misses <= _PROMISED_MISSES:
            by_cue.setdefault(_kind(rule), rule)
    rules = list(by_cue.values())
    waits = [_waits(situation, r, r.usual.cued[~r.usual.answered] + r.reply.last) for r in rules]
    usual_wait = np.sort(np.concatenate([[0, 0], *waits]))[-2]
    patience = int(max(3 * usual_wait, np.median(np.diff(best.usual.cued))))
    due, answered, _ = np.transpose(_occasions(situation, rules, patience))
    longest_run = _longest_run(~_in_working_order(Verdicts(due, answered.astype(bool))).answered)
    misses = max(rule.misses for rule in rules)
    if misses > _PROMISED_MISSES or longest_run >= misses:  # Real misses come in spells.
        misses = max(misses, 2 * longest_run)
    return Expectation(rules, misses, patience)


def _occasions(
    situation: Situation, rules: list[_Rule], patience: int
) -> list[tuple[int, bool, int]]:
    """In order: the step by which an answer was due, whether it came, and the rule's place."""
    occasions: list[tuple[int, bool, int]] = []
    source, targets = situation.trace(rules[0].source), dict[Hashable, Trace]()
    for place, rule in enumerate(rules):
        if rule.target not in targets:
            targets[rule.target] = _ends(situation, rule.source, rule.target)[1]
        cued, answered = rule.reply.judge(targets[rule.target], rule.cue.steps(source))
        due = cued + max(rule.reply.last, 0)
        occasions += zip(due.tolist(), answered.tolist(), repeat(place), strict=False)
        missed = due[~answered]
        for step, wait in zip(missed, _waits(situation, rule, missed), strict=True):
            occasions += (
                (again, False, place) for again in range(step + patience, step + wait, patience)
            )
    return sorted(occasions)


def _kind(rule: _Rule) -> float:
    """Two levels that a drift passes going one way would count one occasion twice."""
    return rule.cue.way or rule.cue.value


def _misses(answered: Flags, luck: float) -> int | None:
    """For an alert. None if the record is too short: it is the best of many, which flatters it."""
    answers, missed = int(answered.sum()), int((~answered).sum())
    chance = (missed + _DOUBT) / (len(answered) + 2 * _DOUBT)
    misses = max(math.ceil(math.log(_FALSE_ALERT, chance)), _LEAST_MISSES)
    promised, middling = (
        answers * math.log(rate) + missed * math.log(1 - rate)
        for rate in (_PROMISED_RATE, max(_LEAST_RATE, 0.5 + luck))
    )
    may_be_promised = bdtrc(missed - 1, len(answered), 1 - _PROMISED_RATE) > 0.001
    if may_be_promised and promised - middling > _CONVINCING_NATS:
        return min(misses, _PROMISED_MISSES)
    return misses if answers >= _LEAST_FITFUL_ANSWERS else None


def _waits(situation: Situation, rule: _Rule, due: Steps) -> Steps:
    """For how many more steps each cue held, with the target seen and still in the wrong state."""
    if not isinstance(rule.reply, Entry) or not due.size:
        return np.zeros_like(due)
    source, target = situation.trace(rule.source), situation.trace(rule.target)
    waiting = rule.cue.holds(source) & (target.values != rule.reply.state)
    ends = np.flatnonzero(np.append(~(waiting & source.seen & target.seen), True))
    return np.asarray(ends[np.searchsorted(ends, due)] - due)

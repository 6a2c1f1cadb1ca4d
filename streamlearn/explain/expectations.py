"""Missed responses: the runs of occasions on which an edge's usual answer did not come."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from streamlearn.answers import Alert
from streamlearn.config.durations import spoken
from streamlearn.explain.guesses import LEAST_ANSWERS
from streamlearn.explain.ledger import Fault
from streamlearn.explain.occasions import Entry, Verdicts, is_exact
from streamlearn.explain.records import Limit, in_working_order, limit_of
from streamlearn.explain.rules import Rule, a_week, apart_from_others, rules_of
from streamlearn.explain.situation import Situation
from streamlearn.graph import dated
from streamlearn.structure.series import Flags, Steps

_ANSWERS_TO_RECOVER = 3
_LEAST_OTHER_RATE = 0.75


class _Occasions(NamedTuple):
    """In order of time."""

    due: Steps
    answered: Flags
    places: Steps
    """Each one's rule, among its edge's."""


class _Count(NamedTuple):
    """Misses are counted for each rule alone, and for sets of an edge's rules together."""

    places: tuple[int, ...]
    limit: Limit


@dataclass(frozen=True)
class Expectation:
    """Of one edge. Its rules are its source's several cues, such as going on and going off."""

    rules: list[Rule]
    counts: list[_Count]
    patience: int
    """Steps. A cue that stays unanswered counts again after so many, since it cannot recur."""

    def faults(self, situation: Situation) -> Iterator[Fault]:
        due, answered, places = _occasions(situation, self.rules, self.patience)
        alarming = np.zeros(len(due), bool)
        for count in self.counts:
            own = np.isin(places, count.places)
            alarming[own] |= count.limit.reached(answered[own])
        alarming &= np.cumsum(answered) >= LEAST_ANSWERS
        while alarming.any():
            first = int(alarming.argmax())
            alert = self._alert(situation, self.rules[places[first]], due[first])
            end = _recovery(answered, places, first)
            yield Fault(alert, None if end is None else dated(situation.history.times[due[end]]))
            alarming[:end] = False

    def _alert(self, situation: Situation, rule: Rule, step: int) -> Alert:
        source, target = situation.trace(rule.source), situation.trace(rule.target)
        within = spoken(max(rule.reply.last, 1) * situation.history.step_s)
        summary = (
            f"{target.process} has stopped responding to {source.process}. When "
            f"{rule.cue.told(source)}, {rule.reply.told(target)} within {within} on "
            f"{rule.rate:.0%} of occasions, but it has not of late."
        )
        time = dated(situation.history.times[step])
        return Alert("missed_response", target.process, time, summary, source=source.process)


def _recovery(answered: Flags, places: Steps, first: int) -> int | None:
    """The next occasion that ends a run of answers, one of them to the cue that was missed."""
    run = 0
    for last in range(first, len(answered)):
        run = run + 1 if answered[last] else 0
        if run >= _ANSWERS_TO_RECOVER and places[first] in places[last - run + 1 : last + 1]:
            return last
    return None


def expectations(situation: Situation) -> list[Expectation]:
    by_edge: dict[tuple[str, str], list[Rule]] = defaultdict(list)
    for rule in rules_of(situation):
        ends = situation.trace(rule.source).process, situation.trace(rule.target).process
        by_edge[ends].append(rule)
    return [_expectation(situation, rules) for rules in by_edge.values()]


def _chosen(found: Sequence[Rule]) -> list[Rule]:
    """The quickest for each of its source's cues.

    Two levels that a drift passes going one way would count one occasion twice.
    """
    best, *others = sorted(
        found, key=lambda rule: (not rule.reliable, rule.vague, rule.steps_to_alert)
    )
    by_cue = {best.cue.way or best.cue.value: best}
    for rule in others:
        # A level that hovers passes both ways before the one answer.
        same = rule.cue.way and rule.target == best.target and rule.outcome == best.outcome
        if rule.source == best.source and rule.rate >= _LEAST_OTHER_RATE and not same:
            by_cue.setdefault(rule.cue.way or rule.cue.value, rule)
    return list(by_cue.values())


def _expectation(situation: Situation, found: list[Rule]) -> Expectation:
    rules = _chosen(found)
    # All together, the reliable ones, and those that expect the same.
    groups = {tuple(range(len(rules))), tuple(at for at, r in enumerate(rules) if r.reliable)}
    groups |= {tuple(at for at, r in enumerate(rules) if r.outcome == x.outcome) for x in rules}
    # A wide window is fooled more often, so an exact rule for the same cue is counted beside it.
    reliable = (rule for rule in found if rule.reliable and rule.source == rules[0].source)
    if exact := [rule for rule in reliable if is_exact(rule.reply)]:
        rules += [rule for rule in _chosen(exact) if not any(rule is other for other in rules)]
    groups |= {(place,) for place in range(len(rules))}
    patience = _patience(situation, rules)
    due, answered, places = _occasions(situation, rules, patience)
    counts = []
    for group in sorted(groups):
        record = Verdicts(due, answered).only(np.isin(places, group))
        own = [rules[place] for place in group]
        sharp = all(is_exact(rule.reply) for rule in own)
        usual = record.only(in_working_order(record.answered, sharp))
        if usual.answered.sum() >= LEAST_ANSWERS:
            limit = limit_of(usual.answered, a_week(usual, situation.history.step_s), sharp)
            counts.append(_Count(group, _together(limit, own)))
    return Expectation(rules, counts, patience)


def _together(limit: Limit, rules: list[Rule]) -> Limit:
    """One miss can keep the other cue from coming, so the weakest rule sets the limit."""
    limits = [rule.limit for rule in rules]
    if len({rule.outcome for rule in rules}) == 1:
        return limit.at_least(limits)
    # The start and the end of one spell tend to be missed together.
    misses = 1 + max(own.unhurried for own in [limit, *limits])
    return Limit((misses, misses + 1), misses)


def _patience(situation: Situation, rules: list[Rule]) -> int:
    """A usual cycle, or well over the longest wait but one after an ordinary miss."""
    waits = [_waits(situation, r, r.usual.cued[~r.usual.answered] + r.reply.last) for r in rules]
    long_wait = np.sort(np.concatenate([[0, 0], *waits]))[-2]
    return int(max(3 * long_wait, np.median(np.diff(rules[0].usual.cued))))


def _occasions(situation: Situation, rules: list[Rule], patience: int) -> _Occasions:
    source, rows = situation.trace(rules[0].source), list[tuple[int, bool, int]]()
    targets = {
        name: apart_from_others(situation, name, source.process)
        for name in {rule.target for rule in rules}
    }
    for place, rule in enumerate(rules):
        verdicts = rule.reply.judge(targets[rule.target], rule.cue.steps(source))
        cued, answered = verdicts.apart(rule.reply)
        due = cued + max(rule.reply.last, 0)
        rows += ((step, came, place) for step, came in zip(due, answered, strict=True))
        missed = due[~answered]
        for step, wait in zip(missed, _waits(situation, rule, missed), strict=True):
            rows += ((at, False, place) for at in range(step + patience, step + wait, patience))
    due, came, places = np.array(sorted(rows), np.intp).reshape(-1, 3).T
    return _Occasions(due, came.astype(bool), places)


def _waits(situation: Situation, rule: Rule, due: Steps) -> Steps:
    """For how many more steps each cue held, with the target seen and still in the wrong state."""
    if not isinstance(rule.reply, Entry) or not due.size:
        return np.zeros_like(due)
    source, target = situation.trace(rule.source), situation.trace(rule.target)
    waiting = rule.cue.holds(source) & ~rule.reply.shown_by(target.values)
    ends = np.flatnonzero(np.append(~(waiting & source.seen & target.seen), True))
    return np.asarray(ends[np.searchsorted(ends, due)] - due)

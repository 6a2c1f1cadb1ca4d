"""A record of answers and misses, and how many misses it takes to say that something is wrong.

A count may raise a false alert once in four years, or in fifty records like its own if that is
longer. So an edge that is seldom called on, or has seldom missed, is let off fewer misses than one
that is busy or fitful.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, betaln, binom

from streamlearn.structure.series import Flags, Steps

PROMISED_RATE, PROMISED_MISSES = 0.9, 5
"""An edge that answers at this rate is never let off more misses in a row than these."""
_FALSE_ALERTS_A_WEEK, _FALSE_ALERTS_A_RECORD = 0.005, 0.02
_DOUBT = 1.5
"""Misses added to every record. It is the best of many, which flatters it."""
_MISSES, _LUCKY = np.arange(3, 60), np.arange(3)[:, None]
_LIKELY, _PLAUSIBLE, _POSSIBLE = 0.15, 0.04, 0.005
"""The chance of a record this poor at the promised rate."""
_RISK_AN_OCCASION, _RISK_A_WEEK = 0.004, 0.035
"""Of a false alert, that may be run to keep the promise."""
_FITFUL_MISSES = 9
_CLEAR_FAULT = 9
"""Misses. To set aside fewer would make a fitful edge with a wide window look reliable."""
_MOST_LUCKY_ANSWERS = 6
"""In a row. With so many amid its misses, an edge is fitful rather than broken."""


class Limit(NamedTuple):
    misses: tuple[int, ...]
    """For an alert: in a row, with one answer among them, with two, and so on."""
    unhurried: int
    """The misses in a row that the record calls for, were nothing promised."""

    def reached(self, answered: Flags) -> Flags:
        """Whether it is, at each occasion."""
        missed, reached = np.flatnonzero(~answered), np.zeros(len(answered), bool)
        for lucky, misses in enumerate(self.misses):
            last = missed[misses - 1 :]
            reached[last[last - missed[: len(last)] < misses + lucky]] = True
        return reached

    def at_least(self, others: Iterable["Limit"]) -> "Limit":
        every = zip(self.misses, *(other.misses for other in others), strict=False)
        return self._replace(misses=tuple(map(max, every)))


def limit_of(answered: Flags, a_week: float, exact: bool = False) -> Limit:
    """`a_week` is the number of occasions. An `exact` rule names the very step of its answer."""
    answers, missed = int(answered.sum()), int((~answered).sum())
    # The negative binomial, averaged over the rates that the record allows.
    prior = missed + _DOUBT, answers + 1
    chances = binom(_MISSES + _LUCKY - 2, _LUCKY) * np.exp(
        betaln(prior[0] + _MISSES, prior[1] + _LUCKY) - betaln(*prior)
    )
    allowed = min(_FALSE_ALERTS_A_WEEK / a_week, _FALSE_ALERTS_A_RECORD / len(answered))
    misses = (_MISSES[0] + (chances.cumsum(axis=0) > allowed).sum(axis=1)).tolist()
    unhurried = misses[0]
    if _is_promised(answers, missed, chances[0, PROMISED_MISSES - _MISSES[0]], a_week, exact):
        misses[0] = min(misses[0], PROMISED_MISSES)
    limit, longest = Limit(tuple(misses), unhurried), _longest_run(~answered)
    if misses[0] <= PROMISED_MISSES and not limit.reached(answered).any():
        return limit
    if misses[0] <= PROMISED_MISSES and longest < PROMISED_MISSES:
        least = longest + 1
    else:
        # Real misses come in spells, and a fitful edge's most of all.
        least = max(2 * longest, 3 * misses[0] // 2 if misses[0] >= _FITFUL_MISSES else 0)
    return Limit((max(misses[0], least),), max(unhurried, least))


def _is_promised(answers: int, missed: int, risk: float, a_week: float, exact: bool) -> bool:
    """Whether it may answer at the promised rate. `risk` is of a false alert on one occasion.

    A window that was fitted to the record flatters a fitful edge, so it must show more.
    """
    this_poor = bdtrc(missed - 1, answers + missed, 1 - PROMISED_RATE)
    if not exact:
        return bool(this_poor > _LIKELY and risk < _RISK_AN_OCCASION / 4)
    plausible = this_poor > _PLAUSIBLE and risk < _RISK_AN_OCCASION
    return bool(plausible or (this_poor > _POSSIBLE and risk * a_week < _RISK_A_WEEK))


def in_working_order(answered: Flags, exact: bool) -> Steps:
    """The occasions but for the worst stretch if that is a fault, and the last misses."""
    kept = np.logical_or.accumulate(answered[::-1])[::-1]
    score = np.append(0, np.cumsum(np.where(answered, -2, 1)))
    end = int(np.argmax(score - np.minimum.accumulate(score)))
    first = int(score[: end + 1].argmin())
    broken = score[end] - score[first] >= (PROMISED_MISSES if exact else _CLEAR_FAULT)
    if broken and _longest_run(answered[first:end]) < _MOST_LUCKY_ANSWERS:
        kept[first:end] = False
    return np.flatnonzero(kept)


def _longest_run(flags: Flags) -> int:
    return int(np.diff(np.flatnonzero(np.concatenate([[True], ~flags, [True]]))).max()) - 1

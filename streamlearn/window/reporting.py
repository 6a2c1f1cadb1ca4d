"""Tells from a sensor's readings whether it reports on change, or is sampled.

A sampled sensor speaks whatever its value, so small changes and repeats are common. One that
reports on change leaves a hole there, as wide as its deadband. If it also has a heartbeat, the
hole is filled, but only by the readings that end its longest silences.
"""

from typing import NamedTuple

import numpy as np

from streamlearn.window.entries import Floats

_FEW = 5
_FEW_VALUES = 8
_HEARTBEATS_MISSED = 2.5


class Reports(NamedTuple):
    """Pairs of consecutive readings of one sensor."""

    gaps: Floats
    changes: Floats
    """The later value less the earlier. Between words it is 0 or 1."""
    discrete: bool
    """Whether the sensor keeps coming back to a few values."""


def is_discrete(values: Floats) -> bool:
    distinct = len(np.unique(values))
    return distinct <= 2 or distinct <= min(_FEW_VALUES, len(values) // 3)


def quantile(values: Floats, share: float) -> float:
    at = int(share * len(values))
    return float(np.partition(values, at)[at])


def is_regular(gaps: Floats) -> bool:
    """Whether most gaps are one period, give or take jitter. The rest may be lost readings."""
    if len(gaps) < 2:
        return False
    period = quantile(gaps, 0.45)
    return bool(np.count_nonzero(np.abs(gaps - period) <= 0.3 * period) >= 0.6 * len(gaps))


def hold_for(reports: Reports, long_gap: float = np.inf) -> float:
    """How long a value stays good, in the unit of the gaps: zero if the sensor is sampled.

    A discrete sensor whose gaps are irregular and as long as `long_gap` is held whatever it
    repeats: that is a rare switch behind a gateway that sends everything again when it restarts.
    """
    gaps, sizes = reports.gaps, np.abs(reports.changes)
    regular = is_regular(gaps)
    if len(gaps) < _FEW:
        return 0.0 if regular and not (reports.discrete and sizes.all()) else np.inf
    if heartbeat := _heartbeat(gaps, sizes):
        return heartbeat * _HEARTBEATS_MISSED
    if reports.discrete:
        repeats = np.count_nonzero(sizes == 0) / len(sizes)
        held = repeats < 0.1 if regular else repeats < 1 / 3 or quantile(gaps, 0.5) >= long_gap
    else:
        rising = np.count_nonzero(reports.changes > 0) / len(sizes)
        counting = regular and not 0.1 < rising < 0.9
        held = not counting and _has_deadband(sizes)
    return np.inf if held else 0.0


def _has_deadband(sizes: Floats) -> bool:
    moves = sizes[sizes > 0]
    if not moves.size:
        return False
    # A few values that were sent again may lie inside the deadband.
    for band in moves.min(), quantile(moves, 0.03):
        inside = np.count_nonzero(sizes < 0.999 * band)
        beside = np.count_nonzero(sizes <= 2.001 * band) - inside
        if beside >= min(40, max(_FEW, 0.4 * len(sizes))) and inside <= beside / 10:
            return True
    return False


def _heartbeat(gaps: Floats, sizes: Floats) -> float:
    """The sensor's heartbeat: zero if it has none, and infinite if it keeps to no period.

    A sampled sensor changes more after a long gap than a short one. Here it is the reverse.
    """
    longest = quantile(gaps, 0.9)
    early = gaps < 0.75 * longest
    count = np.count_nonzero(early)
    if count < _FEW or len(gaps) - count < _FEW:
        return 0.0
    large = np.count_nonzero(sizes[early] > 1.001 * quantile(sizes[~early], 0.9))
    if large < max(0.3 * count, 0.1 * count + 1.2 * np.sqrt(count)):
        return 0.0
    on_time = np.count_nonzero(np.abs(gaps[~early] - longest) <= 0.05 * longest)
    return longest if on_time >= 0.7 * (len(gaps) - count) else np.inf

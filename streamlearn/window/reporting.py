"""Tells from a sensor's readings whether it reports on change, or is sampled.

A sampled sensor speaks whatever its value, so small changes and repeats are common. One that
reports on change leaves a hole there, as wide as its deadband. If it also has a heartbeat, the
hole is filled, but only by the readings that end its longest silences.
"""

from typing import NamedTuple

import numpy as np

from streamlearn.window.entries import Flags, Floats

_FEW = 5
_FEW_VALUES = 8
_HEARTBEATS_MISSED = 2.5
_BEYOND_CHANCE = 13.0


class Reports(NamedTuple):
    """Pairs of consecutive readings of one sensor."""

    gaps: Floats
    changes: Floats
    """The later value less the earlier. Between words it is 0 or 1."""
    discrete: bool
    """Whether the sensor keeps coming back to a few values."""


def is_discrete(values: Floats) -> bool:
    if len(set(values[: 2 * _FEW_VALUES].tolist())) > _FEW_VALUES:
        return False  # Spares most sensors the sort.
    distinct = len(np.unique(values))
    return distinct <= 2 or distinct <= min(_FEW_VALUES, len(values) // 3)


def quantile(values: Floats, share: float) -> float:
    at = int(share * len(values))
    return float(np.partition(values, at)[at])


def is_regular(gaps: Floats, jitter: float = 0.3) -> bool:
    """Whether most gaps are one period, give or take `jitter`. The rest may be losses."""
    if len(gaps) < 2:
        return False
    period = quantile(gaps, 0.45)
    return bool(np.count_nonzero(np.abs(gaps - period) <= jitter * period) >= 0.6 * len(gaps))


def hold_for(reports: Reports, long_gap: float = np.inf) -> float:
    """How long a value stays good, in the unit of the gaps: zero if the sensor is sampled.

    A discrete sensor whose gaps are irregular and as long as `long_gap` is held whatever it
    repeats: that is a rare switch behind a gateway that sends everything again when it restarts.
    """
    gaps, sizes = reports.gaps, np.abs(reports.changes)
    regular = is_regular(gaps)
    if len(gaps) < _FEW:
        return 0.0 if regular and not (reports.discrete and sizes.all()) else np.inf
    if heartbeat := _heartbeat(gaps, sizes, 0.99) or _heartbeat(gaps, sizes, 0.9):
        return heartbeat * _HEARTBEATS_MISSED
    if reports.discrete:
        repeats = np.count_nonzero(sizes == 0) / len(sizes)
        held = repeats < 0.05 if regular else repeats < 0.2 or quantile(gaps, 0.5) >= long_gap
    else:
        rising = np.count_nonzero(reports.changes > 0) / len(sizes)
        counting = regular and not 0.1 < rising < 0.9
        held = not counting and _has_deadband(sizes)
    return np.inf if held else 0.0


def _has_deadband(sizes: Floats) -> bool:
    """Whether changes below some size are far rarer than those above it lead one to expect."""
    moves = np.sort(sizes[sizes > 0])
    if not moves.size:
        return False
    enough = np.clip(0.2 * len(sizes), 3, 9)
    # A few values that were sent again may lie inside the deadband.
    for band in moves[0], quantile(moves, 0.03):
        beyond = moves[moves >= 0.999 * band]
        inside = len(sizes) - len(beyond)
        expected = (np.arange(1, len(beyond) + 1) * band / np.maximum(beyond, 2 * band)).max()
        if expected - 5 * inside >= enough:
            return True
    return False


def _heartbeat(gaps: Floats, sizes: Floats, share: float) -> float:
    """The sensor's heartbeat: zero if it has none, and infinite if it keeps to no period.

    A sampled sensor changes more after a long gap than a short one. Here it is the reverse.
    A gap is long if it is near the one that `share` of them stay under.
    """
    longest = quantile(gaps, share)
    early = gaps < 0.9 * longest
    if not early.any():
        return 0.0
    large = sizes > 1.001 * quantile(sizes[~early], 0.8)
    if not _is_likelier(large[early], large[~early]):
        return 0.0
    on_time = np.abs(gaps[~early] - longest) <= 0.05 * longest
    return longest if on_time.mean() >= 0.7 else np.inf


def _is_likelier(here: Flags, there: Flags) -> bool:
    """Whether `here` is true twice as often as `there`, and beyond chance by a G-test."""
    if here.mean() <= 2 * there.mean():
        return False
    apart = _log_likelihood(here) + _log_likelihood(there)
    return 2 * (apart - _log_likelihood(np.append(here, there))) > _BEYOND_CHANCE


def _log_likelihood(events: Flags) -> float:
    counts = np.bincount(events)
    return float(sum(count * np.log(count / len(events)) for count in counts if count))

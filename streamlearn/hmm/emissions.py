"""What a process's sensors read in each state: likelihoods, sufficient statistics and updates.

Given the state, sensors are independent. A category has a probability for each level. A number is
a level plus AR(1) noise, which starts afresh when the state changes; without that memory, slow
noise would be read as extra states. So a step has two likelihoods for each state: one for staying
in it, and one for entering it. A missing reading adds nothing to either, which marginalises it.

`emission` and `totals` are (states, sensors, fields). A category's fields are its levels.
"""

import math

import numpy as np

from streamlearn.compiled import kernel
from streamlearn.hmm.encoding import LEAST_VARIANCE, SIZE
from streamlearn.hmm.sensors import Floats

MEAN, VARIANCE, MEMORY = range(3)
_COUNT, _SUM, _SQUARES, _PAIRS, _MOVES = range(5)

_OUTLYING = 36.0
"""A squared distance in standard deviations. A reading further out costs no more than this."""

_NEGLIGIBLE = -40.0
_LEVEL_PRIOR = 0.01
_CHUNK = 1024  # steps, so that what is being worked on stays in the cache
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(5, -1, -1))


def blank(states: int, table: Floats) -> Floats:
    """An emission that says nothing yet."""
    emission = np.zeros((states, len(table), max(_MOVES + 1, int(table[:, SIZE].max()))))
    emission[:, table[:, SIZE] == 0, VARIANCE] = 1e6
    return emission


def likelihoods(
    table: Floats, values: Floats, previous: Floats, emission: Floats
) -> tuple[Floats, Floats, float]:
    """Each step's likelihood (steps, states) on staying and on entering, and their log scale."""
    stay, enter = np.empty((2, len(emission), values.shape[1]))
    log_scale = fill_likelihoods(table, values, previous, emission, stay, enter)
    return stay.T, enter.T, log_scale


@kernel
def fill_likelihoods(
    table: Floats, values: Floats, previous: Floats, emission: Floats, stay: Floats, enter: Floats
) -> float:
    """Fill `stay` and `enter` (states, steps). Returns their log scale."""
    log_scale, top = 0.0, np.empty(min(_CHUNK, values.shape[1]))
    for first in range(0, values.shape[1], _CHUNK):
        last = min(first + _CHUNK, values.shape[1])
        for t in range(last - first):
            top[t] = -np.inf
        for k in range(len(emission)):
            staying, entering = stay[k, first:last], enter[k, first:last]
            for t in range(len(staying)):
                staying[t] = entering[t] = 0.0
            for s in range(len(table)):
                now, before = values[s, first:last], previous[s, first:last]
                if table[s, SIZE]:
                    _add_category(now, emission[k, s], staying, entering)
                else:
                    _add_number(now, before, emission[k, s], staying, entering)
            for t in range(len(staying)):
                larger = staying[t] if staying[t] > entering[t] else entering[t]
                top[t] = larger if larger > top[t] else top[t]
        for k in range(len(emission)):
            _exponentiate(stay[k, first:last], top)
            _exponentiate(enter[k, first:last], top)
        for t in range(last - first):
            log_scale += top[t]
    return log_scale


@kernel
def _exponentiate(logs: Floats, top: Floats) -> None:
    """Replace `logs` with exp(logs - top), in a way that vectorises, as `math.exp` does not."""
    for t in range(len(logs)):
        power = logs[t] - top[t]
        # Never zero, so that no path is impossible.
        small = (power if power > _NEGLIGIBLE else _NEGLIGIBLE) / 256
        result = 0.0
        for coefficient in _EXP_SERIES:
            result = result * small + coefficient
        for _ in range(8):
            result *= result
        logs[t] = result


@kernel
def _add_category(values: Floats, shares: Floats, stay: Floats, enter: Floats) -> None:
    logs = np.empty(len(shares))
    for level in range(len(shares)):
        logs[level] = math.log(shares[level]) if shares[level] else 0.0
    for t in range(len(values)):
        if not math.isnan(values[t]):
            stay[t] += logs[int(values[t])]
            enter[t] += logs[int(values[t])]


@kernel
def _add_number(
    values: Floats, previous: Floats, fields: Floats, stay: Floats, enter: Floats
) -> None:
    mean, variance, memory = fields[MEAN], fields[VARIANCE], fields[MEMORY]
    innovation = variance * (1 - memory * memory)
    log_wide = -0.5 * math.log(2 * math.pi * variance)
    log_narrow = -0.5 * math.log(2 * math.pi * innovation)
    wide, narrow, drawn = 0.5 / variance, 0.5 / innovation, mean * (1 - memory)
    for t in range(len(values)):
        noise = values[t] - mean
        surprise = values[t] - (memory * previous[t] + drawn)
        fresh = log_wide - min(noise * noise * wide, _OUTLYING / 2)
        carried = log_narrow - min(surprise * surprise * narrow, _OUTLYING / 2)
        fresh = 0.0 if math.isnan(noise) else fresh
        enter[t] += fresh
        stay[t] += fresh if math.isnan(surprise) else carried


@kernel
def misfit(table: Floats, values: Floats, emission: Floats, at: Floats) -> float:
    """How many nats more surprising than usual one step's `values` are, in the states `at`."""
    excess = 0.0
    for k in range(len(emission)):
        for s in range(len(table)):
            value, fields = values[s, 0], emission[k, s]
            if math.isnan(value):
                continue
            if table[s, SIZE]:
                excess -= at[k] * math.log(fields[int(value)])
                for level in range(int(table[s, SIZE])):
                    excess += at[k] * fields[level] * math.log(fields[level])
            else:
                distance = min((value - fields[MEAN]) ** 2 / fields[VARIANCE], _OUTLYING)
                excess += at[k] * (distance - 1) / 2
    return excess


@kernel(brief=True)
def accumulate(
    table: Floats, values: Floats, previous: Floats, emission: Floats, at: Floats, stayed: Floats
) -> Floats:
    """Totals, given the probability (states, steps) of being `at` a state, and having `stayed`."""
    totals = np.zeros(emission.shape)
    for first in range(0, values.shape[1], _CHUNK):
        last = first + _CHUNK
        for k in range(len(emission)):
            weights, pairs = at[k, first:last], stayed[k, first:last]
            for s in range(len(table)):
                now, before = values[s, first:last], previous[s, first:last]
                if table[s, SIZE]:
                    for t in range(len(now)):
                        if not math.isnan(now[t]):
                            totals[k, s, int(now[t])] += weights[t]
                else:
                    _total(now, before, emission[k, s], weights, pairs, totals[k, s])
    return totals


@kernel
def _total(
    values: Floats, previous: Floats, fields: Floats, at: Floats, stayed: Floats, totals: Floats
) -> None:
    mean, reach = fields[MEAN], math.sqrt(_OUTLYING * fields[VARIANCE])
    count = total = squares = pairs = moves = 0.0
    for t in range(len(values)):
        value, before, weight, pair = values[t], previous[t], at[t], stayed[t]
        usable = abs(value - mean) < reach
        paired = usable & (abs(before - mean) < reach)
        pair, move = (pair, value - before) if paired else (0.0, 0.0)
        weight, value = (weight, value) if usable else (0.0, 0.0)
        count += weight
        total += weight * value
        squares += weight * value * value
        pairs += pair
        moves += pair * move * move
    for field, amount in enumerate((count, total, squares, pairs, moves)):
        totals[field] += amount


@kernel(brief=True)
def maximise(table: Floats, totals: Floats, most_memory: float, emission: Floats) -> None:
    """Update `emission` from `totals`. What a state has not seen of late stays as it was."""
    for k in range(len(emission)):
        for s in range(len(table)):
            seen, fields, size = totals[k, s], emission[k, s], int(table[s, SIZE])
            if size:
                count = 0.0
                for level in range(size):
                    count += seen[level]
                if count > 0.5 or not fields[0]:
                    for level in range(size):
                        fields[level] = (seen[level] + _LEVEL_PRIOR / size) / (count + _LEVEL_PRIOR)
            elif seen[_COUNT] > 0.5:
                least = table[s, LEAST_VARIANCE]
                fields[MEAN] = seen[_SUM] / seen[_COUNT]
                fields[VARIANCE] = max(seen[_SQUARES] / seen[_COUNT] - fields[MEAN] ** 2, least)
                move = max(seen[_MOVES] / seen[_PAIRS], least) if seen[_PAIRS] > 2 else np.inf
                fields[MEMORY] = min(max(1 - move / (2 * fields[VARIANCE]), 0.0), most_memory)

"""How many states a process has: one more is split off for as long as BIC improves.

A good fit is not enough, since bands of a smooth signal, or calm and stormy spells, also fit well.
States that read alike must last, and a change between them must show as a jump.
"""

from itertools import combinations

import numpy as np

from streamlearn.hmm.emissions import MEAN, MEMORY, VARIANCE
from streamlearn.hmm.encoding import SIZE, Observations
from streamlearn.hmm.inference import Posterior
from streamlearn.hmm.model import Hmm, improve
from streamlearn.hmm.sensors import Floats

MAX_STATES = 8
_SAMPLE_BLOCKS, _BLOCK_STEPS = 32, 96
_LEAST_SEPARATION, _CLEAR_SEPARATION = 0.9, 4.0  # in standard deviations
_SLIGHT = 0.07  # of a sensor's standard deviation; a finer difference is no state, however clean
_LEAST_PERSISTENCE, _MOST_MEMORY = 0.35, 0.85
_LEAST_JUMP = 0.7  # as a share of the distance between the two states' levels

Fitted = tuple[Hmm, Posterior]


def select(data: Observations, states: int | None = None) -> Fitted:
    """The best model of `data`, with the given number of states if there is one."""
    sample = _sample(data)
    if states:
        grown = _single(sample)
        while grown[0].states < states:
            grown = _split(grown, sample)
        return improve(grown[0], data, passes=50, tolerance=1e-5)
    best = improve(_grow(sample), data, passes=10)
    observed = _observed(data)
    # Hidden states behind switches are believed only if they read differently, and fit better.
    hidden = 1 < _modes(best[0]) == best[0].states
    return (
        observed if observed and not (hidden and _bic(best, data) > _bic(observed, data)) else best
    )


def _sample(data: Observations) -> Observations:
    """Blocks from all over the window: enough to count the states by, and much quicker."""
    steps = np.flatnonzero(data.present)
    if len(steps) > _SAMPLE_BLOCKS * _BLOCK_STEPS:
        firsts = np.linspace(0, len(steps) - _BLOCK_STEPS, _SAMPLE_BLOCKS).astype(np.intp)
        steps = steps[(firsts[:, None] + np.arange(_BLOCK_STEPS)).ravel()]
    # Silent steps are skipped, so that a slow sensor's readings count as neighbours.
    values = data.values.take(steps, axis=1)
    pace = np.median(np.diff(steps)) if len(steps) > 1 else 1
    starts = data.starts[steps] | (np.diff(steps, prepend=-np.inf) > 3 * pace)
    return Observations(data.table, values, np.where(starts, np.nan, np.roll(values, 1, 1)), starts)


def _single(data: Observations) -> Fitted:
    return improve(Hmm.from_labels(data, np.ones((1, len(data.starts)))), data, passes=1)


def _grow(data: Observations) -> Hmm:
    best = grown = _single(data)
    # Two states can be a poor account of three or four, so the first failure is forgiven.
    while grown[0].states < min(MAX_STATES, max(3, best[0].states + 1)):
        grown = _split(grown, data)
        if _bic(grown, data) > _bic(best, data) and _real(grown, data):
            best = grown
    return best[0]


def _bic(fitted: Fitted, data: Observations) -> float:
    model, found = fitted
    return float(found.log_likelihood - np.log(len(data.starts)) / 2 * model.parameters(data))


def _split(fitted: Fitted, data: Observations) -> Fitted:
    """One more state, from halving whichever of the two most spread-out states gains more."""
    at, points = fitted[1].smoothed, _points(data)
    halvings = [_halve(points, weights) for weights in at]
    tried = []
    for state in np.argsort([-gain for gain, _ in halvings], kind="stable")[:2]:
        upper = halvings[state][1]
        labels = np.vstack([at, at[state] * upper])
        labels[state] *= ~upper
        tried.append(improve(Hmm.from_labels(data, labels), data, passes=2, white=True))
    model, _ = max(tried, key=lambda fitted: fitted[1].log_likelihood)
    model, _ = improve(model, data, passes=4, tolerance=2e-3, white=True)
    return improve(model, data, passes=12)


def _points(data: Observations) -> Floats:
    """Each step as a point (coordinates, steps), with a coordinate for each category level."""
    rows = [
        np.where(np.isnan(values), np.nan, 2.0 * (values == np.arange(size)[:, None]))
        if size
        else values[None]
        for values, size in zip(data.values, data.table[:, SIZE], strict=True)
    ]
    return np.vstack(rows)


def _halve(points: Floats, weights: Floats) -> tuple[float, np.ndarray]:
    """The best cut across a state's longest axis: the variance it removes, and each step's side."""
    seen = ~np.isnan(points)
    points = np.where(seen, points, 0.0)
    centred = seen * (points - (points @ weights / (seen @ weights + 1e-9))[:, None])
    along = np.linalg.eigh((centred * weights) @ centred.T)[1][:, -1] @ centred
    order = np.argsort(along)
    below = np.cumsum(weights[order])
    gains = np.cumsum((weights * along)[order]) ** 2 * below[-1]
    gains /= (below + 1) * (below[-1] - below + 1)
    cut = gains.argmax()
    return float(gains[cut]), along > along[order[cut]]


def _real(fitted: Fitted, data: Observations) -> bool:
    model, found = fitted
    steps = len(data.starts)
    if model.shares.min() * steps < min(10, 2 + steps / 100):
        return False
    close = [
        pair
        for pair in combinations(range(model.states), 2)
        if _separation(model, data, *pair) < _CLEAR_SEPARATION
    ]
    if not close:
        return True
    memory = model.shares @ model.emission[:, data.numeric, MEMORY]
    return (
        all(_separation(model, data, *pair) > _LEAST_SEPARATION for pair in close)
        and all(_persistence(model, *pair) > _LEAST_PERSISTENCE for pair in close)
        and bool(not len(memory) or memory.min() < _MOST_MEMORY)
        and _jump(model, found, data) > _LEAST_JUMP
    )


def _persistence(model: Hmm, one: int, other: int) -> float:
    """1 if two states never swap, and 0 if they are only parts of one skewed distribution."""
    between = model.transition[np.ix_((one, other), (one, other))]
    return float(np.trace(between / between.sum(axis=1, keepdims=True)) - 1)


def _separation(model: Hmm, data: Observations, one: int, other: int) -> float:
    """The distance between two states' levels; for categories, its Bhattacharyya equivalent."""
    a, b, numeric = model.emission[one], model.emission[other], data.numeric
    variance = (a[numeric, VARIANCE] + b[numeric, VARIANCE]) / 2 + _SLIGHT**2
    numbers = np.sum((a[numeric, MEAN] - b[numeric, MEAN]) ** 2 / variance)
    categories = -8 * np.log(np.sqrt(a[~numeric] * b[~numeric]).sum(axis=1)).sum()
    return float(np.sqrt(max(numbers + categories, 0)))


def _jump(model: Hmm, found: Posterior, data: Observations) -> float:
    """How much of the way between two states' levels the numbers go in the step of a change."""
    if not data.numeric.all():
        return 1.0
    path = found.smoothed.argmax(axis=0)
    changes = np.flatnonzero((np.diff(path) != 0) & ~data.starts[1:]) + 1
    moved = (data.values - data.previous)[:, changes].T
    way = model.emission[path[changes], :, MEAN] - model.emission[path[changes - 1], :, MEAN]
    weighted = ~np.isnan(moved) * way / (model.shares @ model.emission[:, :, VARIANCE])
    return float(np.nansum(moved * weighted) / (np.sum(way * weighted) + 1e-9))


def _observed(data: Observations) -> Fitted | None:
    """If switches and words show only a few patterns, those patterns as the states."""
    if data.numeric.any():
        return None
    whole = ~np.isnan(data.values).any(axis=0)
    keys = np.zeros(len(data.starts), np.int64)
    for values, size in zip(np.nan_to_num(data.values), data.table[:, SIZE], strict=True):
        keys = keys * int(size) + values.astype(np.int64)
    patterns, counts = np.unique(keys[whole], return_counts=True)
    common = np.sort(np.argsort(-counts, kind="stable")[:MAX_STATES])
    if not len(common) or counts[common].sum() < 0.95 * counts.sum():
        return None
    model = Hmm.from_labels(data, 1.0 * (whole & (keys == patterns[common, None])))
    # Only the transitions are refined: they alone suffer from the steps with no reading.
    for _ in range(0 if whole.all() else 10):
        refined = model.updated(data, model.smooth(data))
        model = Hmm(refined.shares, refined.transition, model.emission)
    return model, model.smooth(data)


def _modes(model: Hmm) -> int:
    """How many different patterns are some state's most likely one."""
    return len(np.unique(model.emission.argmax(axis=2), axis=0))

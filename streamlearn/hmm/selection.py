"""How many states a process has: one more is split off while BIC improves and they are real."""

import numpy as np

from streamlearn.hmm.encoding import SIZE, Observations
from streamlearn.hmm.model import Fitted, Hmm, bic, improve, penalty, start
from streamlearn.hmm.rarities import with_rare_state
from streamlearn.hmm.reality import real
from streamlearn.hmm.sensors import Floats

MAX_STATES = 8
# Rows of a length that 512 divides would all fall on the same cache lines.
_SAMPLE_BLOCKS, _BLOCK_STEPS = 32, 97
_POINTS_FOR_A_CUT = 1_000
_WITNESSES = 3  # categorical sensors; with fewer, states that do not last cannot be told apart
_DOUBT = 0.2


def select(data: Observations, states: int | None = None) -> Fitted:
    """The best model of `data`, with the given number of states if there is one."""
    sample, observed = _sample(data), _observed(data)
    if not observed and len(data.numeric) >= _WITNESSES and not data.numeric.any():
        return _latent_classes(data, states)
    if states:
        grown = single(sample)
        while grown[0].states < states:
            grown = _split(grown, sample)
        return improve((grown[0], grown[0].smooth(data)), data, passes=50, tolerance=1e-5)
    # The whole window would show a faint state more plainly than the sample does.
    model = _grow(sample, strictness=max(0.6, len(sample.starts) / data.present.sum()))
    settled = penalty(model.states, data) / len(data.starts) / 2
    best = improve((model, model.smooth(data)), data, passes=10, tolerance=settled)
    if observed and not _hidden(best, observed, data):
        return observed
    while best[0].states < MAX_STATES and (larger := with_rare_state(best, data)):
        best = larger
    return best


def single(data: Observations) -> Fitted:
    """The model with one state."""
    model = Hmm.from_labels(data, np.ones((1, len(data.starts))), white=False)
    return improve((model, model.smooth(data)), data, passes=1)  # Now without its outliers.


def _sample(data: Observations, blocks: int = _SAMPLE_BLOCKS) -> Observations:
    """Blocks from all over the window: enough to count the states by, and much quicker."""
    steps = np.flatnonzero(data.present)
    if len(steps) > blocks * _BLOCK_STEPS:
        firsts = np.linspace(0, len(steps) - _BLOCK_STEPS, blocks).astype(np.intp)
        steps = steps[(firsts[:, None] + np.arange(_BLOCK_STEPS)).ravel()]
    # Silent steps are skipped, so that a slow sensor's readings count as neighbours.
    values = data.values.take(steps, axis=1)
    pace = np.median(np.diff(steps)) if len(steps) > 1 else 1
    starts = data.starts[steps] | (np.diff(steps, prepend=-np.inf) > 3 * pace)
    return Observations(data.table, values, np.where(starts, np.nan, np.roll(values, 1, 1)), starts)


def _grow(data: Observations, strictness: float) -> Hmm:
    best = grown = single(data)
    # Two states can be a poor account of three or four, so the first failure is forgiven.
    while grown[0].states < min(MAX_STATES, max(3, best[0].states + 1)):
        cost = penalty(grown[0].states + 1, data) - penalty(best[0].states, data)
        goal = best[1].log_likelihood + strictness * cost
        grown = _split(grown, data, goal)
        if grown[1].log_likelihood > goal and real(grown, data):
            best = grown
    return best[0]


def _split(fitted: Fitted, data: Observations, goal: float = -np.inf) -> Fitted:
    """One more state, from halving the most spread-out one, or the next if that gains more."""
    at, points = fitted[1].smoothed, _points(data)
    cuts = [_cut(points, weights) for weights in at]
    ranked = sorted(range(len(cuts)), key=lambda state: -cuts[state][0])
    tried = []
    for state in ranked[:2]:
        gain, centre, axis, threshold = cuts[state]
        if gain >= cuts[ranked[0]][0] / 3:
            upper = axis @ _centred(points, centre) > threshold
            labels = np.vstack([at, at[state] * upper])
            labels[state] *= ~upper
            tried.append(start(data, labels))
    # With no memory at first, or the noise would take up the difference between the halves.
    tried = [improve(one, data, passes=1, white=True) for one in tried] if tried[1:] else tried
    better = max(tried, key=lambda one: one[1].log_likelihood)
    better = improve(better, data, passes=3, tolerance=2e-2, white=True)
    return improve(better, data, passes=12, tolerance=1e-3, goal=goal)


def _latent_classes(data: Observations, states: int | None) -> Fitted:
    """Where several categories agree only loosely, that is proof of states, however brief."""
    sample = _sample(data, 3 * _SAMPLE_BLOCKS)
    # The whole window would show a faint state more plainly than the sample does.
    strictness = max(0.4, len(sample.starts) / data.present.sum())
    model, found = single(sample)
    while model.states < (states or MAX_STATES):
        grown, better = _split_softly(found.smoothed, sample)
        cost = penalty(grown.states, sample) - penalty(model.states, sample)
        if not states and better.log_likelihood - found.log_likelihood < strictness * cost:
            break
        model, found = grown, better
    return improve((model, model.smooth(data)), data, passes=50, tolerance=1e-5)


def _split_softly(at: Floats, data: Observations) -> Fitted:
    """A clean cut would give some levels no chance in a state, and EM never recovers from that."""
    points, tried = _points(data), []
    for state, weights in enumerate(at):
        _, centre, axis, threshold = _cut(points, weights)
        upper = np.where(axis @ _centred(points, centre) > threshold, 1 - _DOUBT, _DOUBT)
        labels = np.vstack([at, weights * upper])
        labels[state] *= 1 - upper
        tried.append(improve(start(data, labels), data, passes=8, tolerance=1e-4))
    better = max(tried, key=lambda one: one[1].log_likelihood)
    return improve(better, data, passes=30, tolerance=1e-4)


def _points(data: Observations) -> Floats:
    """Each step as a point (coordinates, steps), with a coordinate for each category level."""
    rows = [
        np.where(np.isnan(values), np.nan, 2.0 * (values == np.arange(size)[:, None]))
        if size
        else values[None]
        for values, size in zip(data.values, data.table[:, SIZE], strict=True)
    ]
    return np.vstack(rows)


def _centred(points: Floats, centre: Floats) -> Floats:
    return np.where(np.isnan(points), 0.0, points - centre[:, None])


def _cut(points: Floats, weights: Floats) -> tuple[float, Floats, Floats, float]:
    """The best cut across a state's longest axis.

    Returns the variance that it removes, the state's centre, the axis, and the place along it.
    """
    inside = np.flatnonzero(weights > 0.05)
    stride = len(inside) // _POINTS_FOR_A_CUT + 1
    if not len(inside):
        return 0.0, np.zeros(len(points)), np.zeros(len(points)), 0.0
    points, weights = points.take(inside[::stride], axis=1), weights[inside[::stride]] * stride
    seen = ~np.isnan(points)
    centre = np.where(seen, points, 0.0) @ weights / (seen @ weights + 1e-9)
    centred = _centred(points, centre)
    axis = np.linalg.eigh((centred * weights) @ centred.T)[1][:, -1]
    along = axis @ centred
    order = np.argsort(along)
    along, weights = along[order], weights[order]
    below = np.cumsum(weights)
    gains = np.cumsum(weights * along) ** 2 * below[-1] / ((below + 1) * (below[-1] - below + 1))
    best = gains.argmax()
    # Half way to the next point, so that rounding cannot put equal points on both sides.
    return float(gains[best]), centre, axis, float(along[best : best + 2].mean())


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


def _hidden(fitted: Fitted, observed: Fitted, data: Observations) -> bool:
    """Hidden states behind switches are believed only if they read differently, and fit better."""
    model = fitted[0]
    patterns = len(np.unique(model.emission.argmax(axis=2), axis=0))
    # A lone sensor's rare value, such as "fault", is never put down to noise to save a state.
    merges = len(data.table) == 1 and model.states < observed[0].states
    return 1 < patterns == model.states and not merges and bic(fitted, data) > bic(observed, data)

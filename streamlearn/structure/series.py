"""Plain operations on rows of features, (width, steps)."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dpotrf, dtrtri

from streamlearn.compiled import kernel

Features = NDArray[np.float32]
Flags = NDArray[np.bool_]
Steps = NDArray[np.intp]

MEMORY_VIEWS = {f"memory of {span}": span for span in (2, 8, 64)}  # steps


def centred(rows: NDArray[np.floating] | Flags) -> Features:
    features = np.array(rows, np.float32, order="C")
    features -= features.mean(axis=1, keepdims=True)
    return features


def standardised(rows: Features) -> Features:
    """Scaled to a mean square of one."""
    squares = np.einsum("ij,ij->i", rows, rows)[:, None] / rows.shape[1]
    standard: Features = rows / (np.sqrt(squares) + 1e-12)
    return standard


def whitened(rows: Features, slight: float = 0.0) -> Features:
    return mixed(whitening(rows, slight), rows)


def mixed(mix: Features, rows: Features) -> Features:
    return mix * rows if len(rows) == 1 else mix @ rows


def whitening(rows: Features, slight: float = 0.0) -> Features:
    """The mix that makes rows uncorrelated and of unit variance.

    A sum of squares below `slight` stays small.
    """
    spread = ((rows @ rows.T).astype(np.float64) + slight * np.eye(len(rows))) / max(
        rows.shape[1], 1
    )
    spread.flat[:: len(rows) + 1] += 1e-4 * spread.diagonal() + 1e-7 * spread.trace() + 1e-20
    mix: Features = dtrtri(dpotrf(spread, lower=True)[0], lower=True)[0].astype(np.float32)
    return mix


def pooled(rows: Features, steps: int) -> Features:
    """Summed in runs of `steps`, and scaled so that white noise keeps its variance."""
    whole = rows[:, : rows.shape[1] // steps * steps]
    return whole.reshape(len(rows), -1, steps) @ np.full(steps, steps**-0.5, np.float32)


def changes(level: Features, starts: Flags) -> Features:
    moves = np.zeros_like(level)
    np.subtract(level[:, 1:], level[:, :-1], out=moves[:, 1:], where=~starts[1:])
    return moves


def latest(present: Flags) -> Steps:
    """For each step, the last one so far that is `present`; before any, the first that is."""
    return np.maximum.accumulate(np.where(present, np.arange(len(present)), present.argmax()))


def memories(level: Features) -> dict[str, Features]:
    """Running means of the past up to two steps ago, when entered at a delay of one."""
    return {name: centred(running_mean(level, span, 1)) for name, span in MEMORY_VIEWS.items()}


@kernel
def running_mean(rows: Features, span: int, delay: int) -> Features:
    """Exponentially weighted, of the values up to `delay` steps ago."""
    means, share = np.zeros_like(rows), 1 / span
    for row in range(len(rows)):
        mean = 0.0
        for t in range(delay, rows.shape[1]):
            mean = (1 - share) * mean + share * rows[row, t - delay]
            means[row, t] = mean
    return means

"""Plain operations on rows of features, (width, steps)."""

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel

Features = NDArray[np.float32]
Flags = NDArray[np.bool_]
Steps = NDArray[np.intp]

MEMORIES = 2, 8, 64  # steps


def centred(rows: NDArray[np.floating] | Flags) -> Features:
    features = np.array(rows, np.float32, order="C")
    features -= features.mean(axis=1, keepdims=True)
    return features


def standardised(rows: Features) -> Features:
    standard: Features = rows / (rows.std(axis=1, keepdims=True) + 1e-12)
    return standard


def whitened(rows: Features, slight: float = 0.0) -> Features:
    """Mixed to be uncorrelated and of unit variance. A sum of squares below `slight` stays small."""
    steps = max(rows.shape[1], 1)
    if len(rows) == 1:
        return rows / np.float32(np.sqrt((np.vdot(rows, rows) + slight) / steps + 1e-20))
    spread = (rows @ rows.T + slight * np.eye(len(rows))) / steps
    spread += np.diag(1e-4 * spread.diagonal() + 1e-7 * spread.trace() + 1e-20)
    return np.linalg.inv(np.linalg.cholesky(spread)).astype(np.float32) @ rows


def pooled(rows: Features, steps: int) -> Features:
    """Summed in runs of `steps`, and scaled so that white noise keeps its variance."""
    whole = rows[:, : rows.shape[1] // steps * steps]
    return whole.reshape(len(rows), -1, steps) @ np.full(steps, steps**-0.5, np.float32)


def changes(level: Features, starts: Flags) -> Features:
    moves = np.zeros_like(level)
    np.subtract(level[:, 1:], level[:, :-1], out=moves[:, 1:], where=~starts[1:])
    return moves


def memories(level: Features) -> dict[str, Features]:
    """Running means of the past up to two steps ago, when entered at a delay of one."""
    return {f"memory of {span}": centred(running_mean(level, span, 1)) for span in MEMORIES}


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

"""How much two signals share within about a step, given others: CBL's measure for time series.

It is Geweke's total linear dependence ("Measurement of linear dependence and feedback between
multiple time series", 1982): what each one's past says of the other's present, plus what their
presents share. Conditioning on a signal means on its present and its past. Unlike bins, this
conditions finely enough to separate the ends of a chain of close neighbours.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamlearn.hmm.sensors import Floats
from streamlearn.structure.counting import Information
from streamlearn.structure.ddin.score import LEVEL
from streamlearn.structure.series import (
    Features,
    centred,
    products,
    running_mean,
    standardised,
    stretches,
)
from streamlearn.structure.signals import Signal

_PAST_STEPS = 2


class Shared(NamedTuple):
    """In nats a step."""

    forward: float
    backward: float
    same_step: float


class Closeness:
    """An `InformationSource` in which only the pairs that are `joined` within a step count."""

    def __init__(
        self,
        signals: Sequence[Signal],
        surprises: Sequence[Features],
        joined: NDArray[np.bool_],
        leak: float,
    ) -> None:
        """`leak` is the share of a pair's dependence that may get past a true mediator."""
        self.variables, self.steps, self._leak = len(signals), surprises[0].shape[1], leak
        self._surprises = surprises
        self.widths = np.array([len(rows) for rows in surprises])
        blocks: list[Features] = []
        self._now, self._past = [], []
        for signal, now in zip(signals, surprises, strict=True):
            first = sum(map(len, blocks))
            past = [_earlier(signal, steps) for steps in range(1, _PAST_STEPS + 1)]
            blocks.append(np.vstack([now, *past]))
            self._now.append(list(range(first, first + len(now))))
            self._past.append(list(range(first + len(now), first + len(blocks[-1]))))
        self._covariance = products(rows.astype(float) for rows in stretches(blocks)) / self.steps
        # Slight surprises are made up with noise.
        np.fill_diagonal(self._covariance, np.maximum(self._covariance.diagonal(), 1) + 1e-5)
        self.total = np.zeros(joined.shape)
        for x, y in np.argwhere(np.triu(joined)):
            self.total[x, y] = self.total[y, x] = sum(self.shared(x, y))

    def shared(self, x: int, y: int, given: Iterable[int] = ()) -> Shared:
        known = [row for other in given for row in self._now[other] + self._past[other]]
        now, past, both = self._now, self._past, known + self._past[x] + self._past[y]
        left_x, left_y = self._entropy(now[x], both), self._entropy(now[y], both)
        return Shared(
            self._entropy(now[y], known + past[y]) - left_y,
            self._entropy(now[x], known + past[x]) - left_x,
            left_x + left_y - self._entropy(now[x] + now[y], both),
        )

    def strength(self, x: int, y: int) -> float:
        """The share of the surprises of `y` that go with `x`."""
        return float(-np.expm1(-2 * self.total[x, y] / self.widths[y]))

    def lead(self, x: int, y: int) -> float:
        """How much sooner `x` moves than `y`, in standard errors."""
        forward, backward = self._spills(x, y)
        return _standard_errors(forward - backward)

    def spill(self, x: int, y: int) -> float:
        """How plainly `y` goes on following `x` after the step in which both moved."""
        return _standard_errors(self._spills(x, y)[0])

    def _spills(self, x: int, y: int) -> Features:
        """Each one's late surprises times the other's present one, at each step.

        An influence that takes part of a step sometimes spills into the next, with the same sign.
        """
        left, _, right = np.linalg.svd(self._surprises[x] @ self._surprises[y].T)
        now = np.array([left[:, 0] @ self._surprises[x], right[0] @ self._surprises[y]])
        spills: Features = running_mean(now, _PAST_STEPS, 1) * now[::-1]
        return spills

    def degrees(self, x: int | slice, y: int | slice) -> Floats:
        degrees: Floats = (1 + 2 * _PAST_STEPS) * np.multiply.outer(self.widths[x], self.widths[y])
        return degrees

    def information(self, x: int, y: int, given: Iterable[int] = ()) -> Information:
        given, nats = list(given), self.total[x, y]
        if given:
            nats = max(sum(self.shared(x, y, given)) - self._leak * nats, 0.0)
        return Information(float(nats), float(self.degrees(x, y)), self.steps, 1)

    def pairwise(self) -> Floats:
        everyone, ones = slice(None), np.ones(self.total.shape)
        return np.array([self.total, self.degrees(everyone, everyone), self.steps * ones, ones])

    def _entropy(self, rows: list[int], given: list[int]) -> float:
        order = np.array(given + rows)
        root = np.linalg.cholesky(self._covariance[order[:, None], order])
        return float(np.log(root.diagonal()[len(given) :]).sum())


def _standard_errors(spills: Features) -> float:
    return float(spills.sum() / np.sqrt(spills @ spills + 1e-9))


def _earlier(signal: Signal, steps: int) -> Features:
    return standardised(centred(np.roll(signal.view(LEVEL), steps, axis=1) * ~signal.starts))

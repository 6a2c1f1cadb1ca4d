"""What a child's model must offer to the additive family, and the result of fitting one."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from streamlearn.history import Window
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.series import Features, Steps
from streamlearn.structure.signals import Signal


@dataclass(frozen=True)
class Fit:
    log_likelihood: float
    base: Floats
    """The weights on the child's own last state or readings."""
    weights: Floats
    """(features, outputs)"""


class Sample(NamedTuple):
    """A few steps that stand for all, in what they say of the child's weights."""

    steps: Steps
    inputs: Features
    """All that the child's model sees at them, as (width, steps)."""
    weights: Features


class Response(Protocol):
    """How one child responds to features (width, steps)."""

    outputs: int
    """The columns of `Fit.weights`."""
    freedom: int
    """Free parameters for each feature."""
    samples: float

    @property
    def signal(self) -> Signal: ...

    def fit(
        self, features: Features, guess: Fit | None, tolerance: float, bar: float = -math.inf
    ) -> Fit:
        """To within `tolerance` nats of the best, or until `bar` is plainly out of reach."""

    def glance(self, features: Features, guess: Fit) -> float:
        """A quick lower bound on the best log-likelihood."""

    def sample(self, features: Features, fit: Fit) -> Sample: ...

    def residuals(self, features: Features, fit: Fit) -> Features:
        """What is left unexplained (freedom, steps), uncorrelated and of unit variance."""

    def share_explained(self, fit: Fit, without: Fit) -> float:
        """The share of the uncertainty left by `without` that `fit` removes."""

    def refreshed(self, features: Features, fit: Fit, window: Window) -> "Response":
        """Structural EM's E step: what is hidden about the child, inferred again under `fit`."""

"""A plant that can be run, and asked for its true graph."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

from streamlearn.batch import Batch
from streamlearn.errors import ConfigError
from streamlearn.simulate.description import Description
from streamlearn.simulate.engine import BLOCK_STEPS, batches
from streamlearn.simulate.truth import TrueEdge, edges_at

FIRST_MONDAY = datetime(2024, 1, 1, tzinfo=UTC).timestamp()


@dataclass(frozen=True)
class Plant:
    name: str
    description: Description

    @property
    def step_s(self) -> float:
        return float(self.description.step)

    @property
    def steps(self) -> int:
        """The length of a run, unless another is asked for."""
        return self.description.steps_in(self.description.duration)

    def run(
        self, seed: int = 0, steps: int | None = None, start: float | None = None
    ) -> Iterator[Batch]:
        """The plant's readings in time order, from the Unix time `start`."""
        steps = self.steps if steps is None else steps
        start = FIRST_MONDAY if start is None else start
        if steps < 1:
            raise ConfigError(f"a run of {steps} steps has no readings; ask for 1 or more")
        end = start + steps * self.step_s
        blocks = islice(batches(self.description, seed, start), math.ceil(steps / BLOCK_STEPS))
        return filter(len, (batch[batch.time < end] for batch in blocks))

    def true_edges(self, at_step: int | None = None) -> list[TrueEdge]:
        """The edges that act at a step; by default, the last."""
        return edges_at(self.description, self.steps - 1 if at_step is None else at_step)

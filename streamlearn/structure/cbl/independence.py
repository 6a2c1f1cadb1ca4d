"""The conditional independence test: are two variables separated, given some others?"""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import chdtrc

from streamlearn.config.learning import Cbl
from streamlearn.structure.counting import Floats, Information

# The chance of a false edge among all pairs, and the most that one test may have of it.
_FALSE_ALARMS = 0.05
_LOOSEST_LEVEL = 0.001
# With fewer rows to an occupied cell, a test would call almost any pair separated.
_ROWS_PER_CELL = 5


class InformationSource(Protocol):
    """`Samples`, or an exact distribution, which has no degrees of freedom."""

    variables: int

    def information(self, x: int, y: int, given: Iterable[int] = ()) -> Information: ...

    def pairwise(self) -> Floats: ...


class Verdict(NamedTuple):
    separated: bool
    nats: float
    """The information, less what chance alone would give. It can be slightly negative."""
    noise: float
    """The standard deviation of `nats` for an independent pair."""
    p_value: float
    reliable: bool
    """Whether there are enough rows for a condition-set of this size."""


class IndependenceTest:
    """Judges pairs, and counts the distinct tests that it makes by the size of condition-set.

    A pair is separated if its corrected information is below `floor`, or else below the
    threshold in `settings`; with no threshold, if a G-test finds it no more than chance among
    `comparisons` tests (by default, one for each pair of variables).
    """

    def __init__(
        self,
        source: InformationSource,
        settings: Cbl,
        *,
        floor: float = 0.0,
        comparisons: int | None = None,
    ) -> None:
        self._source = source
        self._pairs = source.variables * (source.variables - 1) // 2
        self._floor = max(floor, settings.threshold or 0.0)
        level = min(_LOOSEST_LEVEL, _FALSE_ALARMS / max(comparisons or self._pairs, 1))
        self._level = level if settings.threshold is None else 1.0
        self._verdicts: dict[tuple[int, int, frozenset[int]], Verdict] = {}
        self._counts: Counter[int] = Counter()

    def separated(self, x: int, y: int, given: Iterable[int] = ()) -> bool:
        return self.judge(x, y, given).separated

    def judge(self, x: int, y: int, given: Iterable[int] = ()) -> Verdict:
        given = frozenset(given)
        key = (x, y, given) if x < y else (y, x, given)
        if key not in self._verdicts:
            nats, degrees, rows, cells = self._source.information(x, y, given)
            separated, corrected, chance = self._weigh(nats, degrees, max(rows, 1))
            noise = (degrees / 2) ** 0.5 / max(rows, 1)
            reliable = not given or rows >= _ROWS_PER_CELL * max(cells, 1)
            self._verdicts[key] = Verdict(
                bool(separated), corrected, noise, float(chance), reliable
            )
            self._counts[len(given)] += bool(given)  # `closeness` counts the rest.
        return self._verdicts[key]

    def closeness(self) -> Floats:
        """Each pair's corrected mutual information, or 0 where the pair is independent."""
        nats, degrees, rows, _ = self._source.pairwise()
        separated, corrected, _ = self._weigh(nats, degrees, np.maximum(rows, 1))
        self._counts[0] += self._pairs
        return np.where(separated, 0.0, corrected)

    def take_counts(self) -> Counter[int]:
        """The tests made since the last call."""
        counts, self._counts = self._counts, Counter()
        return +counts

    def _weigh(self, nats: Any, degrees: Any, rows: Any) -> tuple[Any, Any, Any]:
        """Whether separated, the corrected information and the p-value, of numbers or arrays."""
        corrected = nats - degrees / (2 * rows)
        chance = p_value(nats, degrees, rows)
        return (corrected <= self._floor) | (chance > self._level), corrected, chance


def p_value(nats: Any, degrees: Any, rows: Any) -> Any:
    """Of the G-test, for numbers or arrays."""
    # Below one degree of freedom, the chi-squared tail is too thin for a rare coincidence.
    return chdtrc(np.maximum(degrees, 1.0), 2 * rows * nats)

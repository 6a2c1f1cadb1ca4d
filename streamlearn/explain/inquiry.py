"""The questions that a model answers about one history. A recording and a service share these."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from streamlearn.answers import RECENT_STEPS, Forecast, Length, Moment, Recent, Why
from streamlearn.errors import QuestionError
from streamlearn.explain import pictures
from streamlearn.explain.asking import known_process, length_s, moment, written
from streamlearn.explain.expectations import Expectation
from streamlearn.explain.forecast import forecast
from streamlearn.explain.ledger import Fault
from streamlearn.explain.oddities import unfamiliar
from streamlearn.explain.situation import Situation
from streamlearn.explain.why import why
from streamlearn.graph import dated


class Inquiry:
    def __init__(self, situation: Situation) -> None:
        self._situation = situation

    def why(self, process: str, at: Moment | None = None) -> Why:
        """The upstream changes that explain the process's last change up to `at`."""
        self._check(process)
        times = self._situation.history.times
        first, last = dated(times[0]), dated(times[-1])
        time = last if at is None else moment(at, last)
        if time < first:
            raise QuestionError(
                f"{written(time)} is before the history, which runs from {written(first)} to "
                f"{written(last)}."
            )
        step = np.searchsorted(times, time.timestamp() + 1e-4, "right") - 1
        return why(self._situation, process, int(step))

    def forecast(
        self, process: str, ahead: Length | None = None, held: Mapping[str, str] | None = None
    ) -> Forecast:
        """Its coming states and readings, with some other processes `held` as they are told."""
        self._check(process)
        return forecast(
            self._situation, process, None if ahead is None else length_s(ahead), held or {}
        )

    def recent(self, process: str, steps: int = RECENT_STEPS) -> Recent:
        history = self._situation.history
        known_process(process, history.windows)
        return pictures.recent(history, self._situation, process, steps)

    def _check(self, process: str) -> None:
        learned, history = self._situation.learned, self._situation.history
        if known_process(process, history.windows.keys() | learned.fits.keys()) not in learned.fits:
            raise QuestionError(f"{process} has too few readings so far to have a model.")


def faults(situation: Situation, expected: Sequence[Expectation]) -> Iterator[Fault]:
    """Those that take a model to see. Silence takes none."""
    for expectation in expected:
        yield from expectation.faults(situation)
    for process in situation.learned.fits:
        yield from unfamiliar(situation, process)

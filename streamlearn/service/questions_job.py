"""The side of questions and alerts that runs in the job's process, beside the model.

One thread answers the line, and one looks for faults. The job hands over each history and model,
and the main process sends the latest steps in between, so answers are about the present.
"""

import logging
import threading
import time
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import get_args

from streamlearn import answers
from streamlearn.answers import Length, Moment
from streamlearn.config.learning import Knowledge
from streamlearn.config.names import Names
from streamlearn.errors import InputError, NotReadyError, StreamlearnError
from streamlearn.explain import pictures
from streamlearn.explain.asking import known_process
from streamlearn.explain.expectations import Expectation, expectations
from streamlearn.explain.histories import continued
from streamlearn.explain.inquiry import Inquiry, faults
from streamlearn.explain.ledger import Fault, Review
from streamlearn.explain.oddities import silences
from streamlearn.explain.situation import UNTOLD, Learned, Situation
from streamlearn.graph import Edge, State, dated
from streamlearn.history import History
from streamlearn.structure.learner import LEAST_STEPS, Model

log = logging.getLogger(__name__)

_REVIEW_SHARE, _RULES_SHARE = 0.01, 0.005  # of a core
_REVIEW_EVERY_S = 1.0, 60.0


class _Lookout:
    """Finding a model's rules is slow, so on a large plant it keeps to one model for a while."""

    def __init__(self) -> None:
        self._learned: Learned | None = None
        self._expected: list[Expectation] = []
        self._renew_at = 0.0
        self._seen: weakref.ref[Situation] | None = None
        self._found: list[Fault] = []

    def faults(self, latest: Situation) -> list[Fault]:
        """It lays traces of its own, which are large, and lets go of them."""
        learned = self._learned
        stale = not learned or learned.distribution.step_s != latest.history.step_s
        renewing = learned is not latest.learned and (stale or time.monotonic() >= self._renew_at)
        if not renewing and self._seen and self._seen() is latest:
            return self._found
        situation = latest.under(learned if learned and not renewing else latest.learned)
        self._learned = None  # A model that fails on these readings is not tried again.
        if renewing:
            began = time.thread_time()
            self._expected = expectations(situation)
            self._renew_at = time.monotonic() + (time.thread_time() - began) / _RULES_SHARE
        self._found = list(faults(situation, self._expected))
        self._learned, self._seen = situation.learned, weakref.ref(latest)
        return self._found


class Answerer:
    def __init__(self, names: Names, knowledge: Knowledge = UNTOLD) -> None:
        self._names, self._knowledge, self._lock = names, knowledge, threading.Lock()
        self._history: History | None = None
        self._sequel: History | None = None
        self._learned: Learned | None = None
        self._shown: Mapping[str, Sequence[State]] = {}
        self._situation: Situation | None = None
        self._idle_s = 0.0
        self._review: Review | None = None
        self._lookout = _Lookout()

    def listen(self, pipe: Connection) -> None:
        threading.Thread(target=self._answer, args=[pipe], daemon=True).start()
        threading.Thread(target=self._keep_watch, daemon=True).start()

    def take_history(self, history: History) -> None:
        with self._lock:
            self._history, self._situation = history, None

    def take_model(self, model: Model, history: History) -> None:
        """A fault here must not cost the graph."""
        try:
            learned = Learned(model, history, self._knowledge)
        except Exception:
            log.exception("Questions cannot use the new model, so they keep to the last.")
            return
        with self._lock:
            self._learned, self._situation = learned, None

    def update(
        self, sequel: History | None, shown: Mapping[str, Sequence[State]], idle_s: float
    ) -> Review | None:
        """Returns the latest review, once."""
        with self._lock:
            if sequel or shown != self._shown:
                self._sequel, self._shown, self._situation = sequel or self._sequel, shown, None
            self._idle_s = idle_s
            review, self._review = self._review, None
        return review

    def why(self, process: str, at: Moment | None) -> answers.Why:
        return Inquiry(self._modelled()).why(process, at)

    def forecast(
        self, process: str, ahead: Length | None, held: Mapping[str, str] | None
    ) -> answers.Forecast:
        return Inquiry(self._modelled()).forecast(process, ahead, held)

    def response(self, edge: Edge) -> answers.EdgeResponse:
        return pictures.response(self._modelled(), edge)

    def recent(self, process: str, steps: int) -> answers.Recent:
        history, situation, _ = self._present()
        if not (history := history or self._sequel):
            raise NotReadyError("No reading has arrived yet.")
        return pictures.recent(history, situation, known_process(process, history.windows), steps)

    def progress(self) -> answers.Progress:
        # The first job may be waiting for its kernels, and then there is only the sequel.
        if history := self._present()[0] or self._sequel:
            return pictures.progress(history)
        return answers.Progress(0, None, LEAST_STEPS, [], "No reading has arrived yet.")

    def review(self) -> Review | None:
        history, situation, idle_s = self._present()
        if not history:
            return None
        found = [f for process in history.windows for f in silences(history, process, idle_s)]
        if not situation:
            return Review(found, ("silent",), dated(history.times[-1]))
        found += self._lookout.faults(situation)
        return Review(found, get_args(answers.AlertKind), dated(history.times[-1]))

    def _present(self) -> tuple[History | None, Situation | None, float]:
        """The latest steps are joined on only when they are wanted."""
        with self._lock:
            if self._history and self._sequel:
                self._history, self._sequel = continued(self._history, self._sequel), None
            history, learned = self._history, self._learned
            usable = history and learned and history.step_s == learned.distribution.step_s
            if history and learned and usable and not self._situation:
                self._situation = Situation(learned, history, self._names, self._shown)
            return history, self._situation, self._idle_s

    def _modelled(self) -> Situation:
        if situation := self._present()[1]:
            return situation
        raise NotReadyError("There is no model yet. One comes with the next graph.")

    def _answer(self, pipe: Connection) -> None:
        with suppress(EOFError, OSError):  # The parent has gone.
            pipe.send("listening")
            while True:
                name, arguments = pipe.recv()
                try:
                    answer = getattr(self, name)(*arguments)
                except InputError as error:  # The readings are of another kind than the model's.
                    answer = NotReadyError(
                        f"The model is out of date until the next graph: {error}"
                    )
                except StreamlearnError as error:
                    answer = error
                except Exception:
                    log.exception("Could not answer %s.", name)
                    answer = NotReadyError("The service could not answer. Its log says why.")
                pipe.send(answer)

    def _keep_watch(self) -> None:
        least_s, most_s = _REVIEW_EVERY_S
        while True:
            began, pause_s = time.thread_time(), least_s
            try:
                self._review = self.review()
            except InputError:
                pass  # The next model will know the sensor's new kind.
            except Exception:
                log.exception("Could not look for faults.")
                pause_s = most_s
            time.sleep(min(max((time.thread_time() - began) / _REVIEW_SHARE, pause_s), most_s))

"""The online HMM of one process, as a river estimator."""

from collections.abc import Hashable, Mapping
from copy import deepcopy
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from river import base

from streamlearn.errors import ConfigError, InputError
from streamlearn.graph import State
from streamlearn.history import Window
from streamlearn.hmm.labels import Labels
from streamlearn.hmm.online_em import OnlineEm
from streamlearn.hmm.process import describe, fit_process
from streamlearn.hmm.recent import BLOCK, Recent, window_of
from streamlearn.hmm.refits import Refits
from streamlearn.hmm.sensors import Floats
from streamlearn.hmm.trend import Trend
from streamlearn.readings import Value

if TYPE_CHECKING:
    import pandas as pd

Step = Mapping[Hashable, Value | None]


class OnlineHMM(base.Estimator):
    """A hidden Markov model of one process that learns a step at a time, and forgets.

    Sensors may be numbers, booleans or words, and may be missing or appear late. The model is first
    fitted after 32 steps. It is fitted afresh to its latest steps each time their number doubles,
    when a sensor or a category's value is new, and when its likelihood drifts. A state keeps its
    label through all of that. A process with no states to find is "low", "normal" or "high", and
    "falling", "steady" or "rising".

    Parameters
    ----------
    n_states
        The number of states. By default it is chosen from the data.
    forgetting
        The share of the past that is forgotten at each step.

    Examples
    --------
    >>> from streamlearn import OnlineHMM
    >>> pump = OnlineHMM()
    >>> for step in range(200):
    ...     running = step % 20 >= 10
    ...     pump.learn_one({"current": 14.0 * running, "mode": "run" if running else "idle"})
    >>> state, probability = pump.current
    >>> state.meaning, round(probability, 2)
    ('current 14, mode run', 1.0)

    References
    ----------
    [^1]: Cappé, O. (2011). Online EM algorithm for hidden Markov models. Journal of Computational
        and Graphical Statistics, 20(3).
    """

    def __init__(self, n_states: int | None = None, forgetting: float = 2e-4) -> None:
        if n_states is not None and n_states < 1:
            raise ConfigError(f"n_states is {n_states}; give 1 or more, or None to have it chosen")
        if not 0 <= forgetting < 1:
            raise ConfigError(f"forgetting is {forgetting}; give at least 0 and less than 1")
        self.n_states = n_states
        self.forgetting = forgetting
        self._recent, self._refits, self._labeller = Recent(), Refits(), Labels()
        self._em: OnlineEm | None = None
        self._trend: Trend | None = None
        self._labels: list[str] = []
        self._described: list[State] = []
        self._after_gap = True

    @property
    def _supervised(self) -> bool:
        return False

    def learn_one(self, x: Step) -> None:
        """Learn one step: a value for each sensor that has one."""
        self._learn([self._recent.row(x)])

    def learn_many(self, X: "pd.DataFrame") -> None:  # noqa: N803 (river's name)
        """Learn consecutive steps, one a row. The result is that of learning them one by one."""
        self.learn_window(window_of(X))

    def learn_window(self, window: Window) -> None:
        rows = self._recent.rows(window)
        while len(rows):
            room = BLOCK - self._recent.steps % BLOCK
            self._learn(rows[:room])
            rows = rows[room:]

    def mark_gap(self) -> None:
        """Say that the next step does not follow the last."""
        self._after_gap = True

    @property
    def states(self) -> list[State]:
        """Empty until the first fit."""
        if self._trend:
            return self._trend.states
        if self._em and not self._described:
            self._described = describe(self._em.settled, self._em.sensors, self._labels)
        return self._described

    @property
    def current(self) -> tuple[State, float] | None:
        """The state at the latest step and its probability, if that step had a reading."""
        if not self._em or self._recent.silent:
            return None
        if self._trend:
            return self._trend.state(self._trend.index), self._trend.probability
        likeliest = int(self._em.filtered.argmax())
        return self.states[likeliest], float(self._em.filtered[likeliest])

    def predict_proba_one(self, x: Step) -> dict[str, float]:
        """Each state's probability if `x` were the next step. Nothing is learned."""
        if not self._em:
            return {}
        row = deepcopy(self._recent).row(x)
        if trend := deepcopy(self._trend):
            trend.update([row[trend.column]])
            return trend.probabilities
        filtered, _ = self._em.foresee(np.array([row]), self._after_gap)
        return dict(zip(self._labels, filtered.tolist(), strict=True))

    def predict_one(self, x: Step) -> str | None:
        """The label of the likeliest state if `x` were the next step. Nothing is learned."""
        probabilities = self.predict_proba_one(x)
        return max(probabilities, key=probabilities.__getitem__, default=None)

    def log_likelihood(self, X: "pd.DataFrame") -> float:  # noqa: N803
        """Of a separate run of steps, in the sensors' own units. Nothing is learned."""
        if not self._em:
            raise InputError(f"there is no model yet; learn at least {BLOCK} steps first")
        return self._em.foresee(deepcopy(self._recent).rows(window_of(X)), start=True)[1]

    def snapshot(self) -> dict[str, Any]:
        """All that it has learned, as dicts, lists, scalars and copies of arrays."""
        return {
            "parameters": [self.n_states, self.forgetting],
            "recent": self._recent.snapshot(),
            "refits": self._refits.snapshot(),
            "labeller": self._labeller.snapshot(),
            "em": self._em and self._em.snapshot(),
            "trend": self._trend and self._trend.snapshot(),
            "labels": list(self._labels),
            "after_gap": self._after_gap,
        }

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> Self:
        """A model that carries on as the one whose `snapshot` this is would have."""
        model = cls(*saved["parameters"])
        model._recent.restore(saved["recent"])
        model._refits.restore(saved["refits"])
        model._labeller.restore(saved["labeller"])
        model._em = saved["em"] and OnlineEm.restore(saved["em"], model.forgetting)
        model._trend = saved["trend"] and Trend.restore(saved["trend"], model.forgetting)
        model._labels, model._after_gap = list(saved["labels"]), saved["after_gap"]
        return model

    def _learn(self, rows: Floats | list[list[float]]) -> None:
        """Learn rows that lie within one block."""
        recent, refits = self._recent, self._refits
        step = recent.steps
        recent.append(rows, self._after_gap)
        self._after_gap = False
        while step < recent.steps:
            step, news = self._follow(step) if self._em else (recent.steps, False)
            if news or (step % BLOCK == 0 and refits.due(step) and recent.enough(step)):
                self._refit(step)

    def _follow(self, first: int) -> tuple[int, bool]:
        assert self._em
        recent, refits = self._recent, self._refits
        last, misfit, news = self._em.learn(
            recent.raw, recent.starts, first, recent.steps, refits.listens_from
        )
        refits.misfit += misfit
        if last % BLOCK == 0:  # Words about a state change slowly, and are costly to find.
            self._em.settle()
            self._described = []
        if self._trend:
            self._trend.update(recent.values(self._trend.column, first, last))
        return last, news

    def _refit(self, step: int) -> None:
        if self._em and not self._trend:
            self._labeller.remember(self._labels, self._em.hmm, self._em.sensors)
        window, starts = self._recent.window(step)
        fit = fit_process(window, starts, states=self.n_states)
        self._em = OnlineEm.after(fit, window, self.forgetting)
        before, self._described = set(self._labels), []
        if fit.hmm.states == 1 and fit.smooth.any():
            self._labels = []
            self._trend = Trend.of(fit, window, self._trend, self.forgetting)
        else:
            self._labels, self._trend = self._labeller.assign(fit.hmm, self._em.sensors), None
        self._refits.done(step, fruitful=set(self._labels) != before)

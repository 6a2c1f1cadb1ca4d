"""Each process's online HMM, fed with its steps as they close."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from streamlearn.graph import LiveState, State
from streamlearn.window import Windows
from streamlearn.window.closing import Closed, Closing, Reach

if TYPE_CHECKING:
    from streamlearn.hmm import OnlineHMM

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class LiveModels:
    def __init__(self) -> None:
        self._closing: Closing | None = None
        self._models: dict[str, OnlineHMM] = {}
        self._labels: dict[str, str] = {}

    def advance(self, windows: Windows, reach: Reach) -> list[LiveState]:
        """Learn from the steps within `reach`. Returns the states that changed."""
        store = windows.store
        if not store or not store.ledger["readings"]:
            return []
        if not self._closing or self._closing.grid.step_s != store.grid.step_s:
            self._closing = Closing(windows.catalogue, store.grid)
            self._models, self._labels = {}, {}
        changes = (self._learn(closed) for closed in self._closing.close(store, reach))
        return [change for change in changes if change]

    def states(self) -> dict[str, list[State]]:
        return {process: model.states for process, model in sorted(self._models.items())}

    def rename(self, old: str, new: str) -> None:
        """The state is told again, under the new name."""
        self._labels.pop(old, None)
        if self._closing and old in self._models:
            self._models[new] = self._models.pop(old)
            self._closing.rename(old, new)

    def forget(self, processes: list[str], sensors: list[int]) -> None:
        if self._closing:
            self._closing.forget(processes, sensors)
        for process in processes:
            self._models.pop(process, None)
            self._labels.pop(process, None)

    def _learn(self, closed: Closed) -> LiveState | None:
        model = self._models.get(closed.process)
        if model is None:
            from streamlearn.hmm import OnlineHMM  # river is slow to import; `learn` does without.

            model = self._models[closed.process] = OnlineHMM()
        elif not closed.follows:
            model.mark_gap()
        model.learn_window(closed.window)
        current = model.current
        if current is None or current[0].label == self._labels.get(closed.process):
            return None
        state, probability = current
        self._labels[closed.process] = state.label
        time = _EPOCH + timedelta(seconds=closed.time)
        return LiveState(closed.process, state.label, probability, state.meaning, time)

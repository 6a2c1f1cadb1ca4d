"""Each process's online HMM, fed with its steps as they close."""

from __future__ import annotations

from typing import TYPE_CHECKING

import msgspec

from streamlearn.config.names import Names, named
from streamlearn.graph import LiveState, State, dated
from streamlearn.snapshots import Snapshot
from streamlearn.window import Windows
from streamlearn.window.closing import Closed, Closing, Reach
from streamlearn.window.grid import Grid

if TYPE_CHECKING:
    from streamlearn.hmm import OnlineHMM


class LiveModels:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._closing: Closing | None = None
        self._models: dict[str, OnlineHMM] = {}
        self.told: dict[str, LiveState] = {}
        """Each process's latest change of state."""

    def snapshot(self) -> Snapshot:
        return {
            "closing": self._closing and self._closing.snapshot(),
            "models": {process: model.snapshot() for process, model in self._models.items()},
            "told": msgspec.to_builtins(self.told),
        }

    def resume(self, saved: Snapshot, windows: Windows) -> None:
        from streamlearn.hmm import OnlineHMM

        if saved["closing"]:
            self._closing = Closing(windows.catalogue, Grid(*saved["closing"]["grid"]))
            self._closing.resume(saved["closing"])
        self._models = {name: OnlineHMM.restore(model) for name, model in saved["models"].items()}
        self.told = msgspec.convert(saved["told"], dict[str, LiveState])

    def advance(self, windows: Windows, reach: Reach) -> list[LiveState]:
        """Learn from the steps within `reach`. Returns the states that changed."""
        store = windows.store
        if not store or not store.ledger["readings"]:
            return []
        if not self._closing or self._closing.grid.step_s != store.grid.step_s:
            self._closing = Closing(windows.catalogue, store.grid)
            self._models, self.told = {}, {}
        changes = (self._learn(closed) for closed in self._closing.close(store, reach))
        return [change for change in changes if change]

    def states(self) -> dict[str, list[State]]:
        return {process: self._named(process) for process in sorted(self._models)}

    def rename(self, old: str, new: str) -> None:
        """The state is told again, under the new name."""
        self.told.pop(old, None)
        if self._closing and old in self._models:
            self._models[new] = self._models.pop(old)
            self._closing.rename(old, new)

    def forget(self, processes: list[str], sensors: list[int]) -> None:
        if self._closing:
            self._closing.forget(processes, sensors)
        for process in processes:
            self._models.pop(process, None)
            self.told.pop(process, None)

    def _named(self, process: str) -> list[State]:
        states = self._models[process].states
        return named(states, self._names[process]) if process in self._names else states

    def _learn(self, closed: Closed) -> LiveState | None:
        model = self._models.get(closed.process)
        if model is None:
            from streamlearn.hmm import OnlineHMM  # river is slow to import; `learn` does without.

            model = self._models[closed.process] = OnlineHMM()
        elif not closed.follows:
            model.mark_gap()
        model.learn_window(closed.window)
        current, told = model.current, self.told.get(closed.process)
        if current is None:
            return None
        state, probability = current
        if closed.process in self._names:
            labels = [own.label for own in model.states]
            state = self._named(closed.process)[labels.index(state.label)]
        if told and told.state == state.label:
            return None
        time = dated(closed.time)
        self.told[closed.process] = LiveState(
            closed.process, state.label, probability, state.meaning, time
        )
        return self.told[closed.process]

"""Readings in, a history out.

Until the opening run is complete the grid is a draft, and all that has come so far is written
again whenever it is redrawn. So there is always a history, and asking for it decides nothing.
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from streamlearn.batch import Batch
from streamlearn.config.durations import spoken
from streamlearn.config.settings import Settings
from streamlearn.errors import ConfigError
from streamlearn.history import Column, History
from streamlearn.snapshots import Resumable, Snapshot
from streamlearn.window import limits
from streamlearn.window.backlog import Backlog
from streamlearn.window.catalogue import Catalogue
from streamlearn.window.clocks import Clocks
from streamlearn.window.columns import ALWAYS, Runs, read_columns
from streamlearn.window.entries import UNAVAILABLE, Entries, Floats, Ints, Records
from streamlearn.window.expiry import expired
from streamlearn.window.grid import Grid
from streamlearn.window.habits import outage_steps, study
from streamlearn.window.intake import enter
from streamlearn.window.opening import Opening
from streamlearn.window.step import choose_grid
from streamlearn.window.store import Store

_OVERLAP_STEPS = 64  # Late readings may still reach these.
_STEPS_AHEAD = 30
"""A history reaches this far past the stream's time. Beyond it, a reading waits for the stream."""


class Windows(Resumable):
    """With `bounded` it keeps the settings' `history`, and otherwise everything."""

    _KEPT = ("catalogue", "clocks", "revision", "_dropped", "_backlog", "_drawn_from", "_swept")

    def __init__(self, settings: Settings, *, bounded: bool = True) -> None:
        self.catalogue = Catalogue(settings.inputs)
        self.store: Store | None = None
        self.clocks = Clocks(1.0)
        self.revision = 0
        self._settings, self._bounded = settings, bounded
        self._dropped: Counter[str] = Counter()
        self._backlog = Backlog()
        self._opening: Opening | None = Opening()
        self._drawn_from = 0
        self._swept = 0
        self._last_read: tuple[Store, Records, int, int] | None = None

    def snapshot(self) -> Snapshot:
        store, opening = self.store, self._opening
        return super().snapshot() | {
            "store": store and store.snapshot() | {"grid": store.grid, "keep": store.keep},
            "opening": opening and opening.snapshot(),
        }

    def resume(self, saved: Snapshot) -> None:
        """What the settings now leave out is dropped. A final grid stays, whatever they say."""
        super().resume(saved)
        if saved["store"]:
            self.store = self._new_store(Grid(*saved["store"]["grid"]))
            self.store.resume(saved["store"])
        if saved["opening"] and self._opening:
            self._opening.resume(saved["opening"])
            if self.store and self._settings.step not in (None, self.store.grid.step_s):
                self._drawn_from = 0
        else:
            self._opening = None
        if left_out := sorted(saved["catalogue"]["sensors"].keys() - self.catalogue.sensors.keys()):
            self._drop(left_out)
            self.clocks.forget(self.catalogue.retire([]))

    def add(self, batch: Batch, timed_by: NDArray[np.uint8], arrival: Floats) -> None:
        entries = self._backlog.screen(
            enter(batch, timed_by, arrival, self.catalogue, self._dropped)
        )
        while self._opening and entries.size:
            room = self._opening.mark - self._opening.size
            self._open_with(
                self._opening,
                entries.take(slice(room)),
                more=entries.size >= room + self._opening.mark,
            )
            entries = entries.take(slice(room, None))
        self._write(entries)

    def reconnected(self, now: float) -> None:
        self.redraw()
        if self.store:
            self._backlog.reconnected(now, self.store.grid.step_s)

    @property
    def decided(self) -> bool:
        """Whether the grid is final."""
        return self._opening is None

    def redraw(self) -> None:
        """Bring a draft of the grid up to date with the readings."""
        opening = self._opening
        if not opening or opening.size == self._drawn_from:
            return
        entries, self._drawn_from = opening.entries(), opening.size
        if (entries.kind == UNAVAILABLE).all():
            return
        process_of = np.zeros(len(self.catalogue.traits), np.int64)
        for process, sensors in enumerate(self.catalogue.processes.values()):
            process_of[list(sensors.values())] = process
        grid = choose_grid(opening.readings(), process_of, self._settings.step)
        self.store, self.clocks = self._new_store(grid), Clocks(grid.step_s)
        self.clocks.rehearse(entries, self._device_of())
        revision = self.revision
        self._write(entries)
        self.revision = revision

    def history(self) -> History | None:
        self.redraw()
        store, occupied = self.store, self.occupied_steps()
        if not store or not occupied.size:
            return None
        habits = study(store, self.catalogue, occupied, self.catalogue.processes)
        outage = outage_steps(habits, occupied)
        self._last_read = store, habits, outage, int(occupied[-1])
        runs = Runs.between_outages(occupied, outage, ALWAYS)
        return self._read(store, habits, runs.last(store.keep) if store.keep else runs)

    def sequel(self) -> History | None:
        """From a little before the end of the last history, of the same sensors and habits."""
        if not self._last_read or self._last_read[0] is not self.store:
            return None
        (store, habits, outage, end), occupied = self._last_read, self.occupied_steps()
        if not occupied.size or occupied[-1] < end:
            return None
        runs = Runs.between_outages(occupied, outage, ALWAYS)
        return self._read(store, habits, runs.within(end - _OVERLAP_STEPS, runs.ends[-1]))

    def _read(self, store: Store, habits: Records, runs: Runs) -> History:
        sensors = [
            n for n in np.flatnonzero(habits["heard"]).tolist() if n in self.catalogue.sensors
        ]
        _check_size(len(sensors), runs.length, store.grid.step_s)
        columns = read_columns(store, self.catalogue, habits, sensors, runs, {})
        windows: dict[str, list[Column]] = {}
        for number, column in zip(sensors, columns, strict=True):
            if not np.isnan(column.values).all():
                windows.setdefault(self.catalogue.sensors[number].process, []).append(column)
        steps = runs.steps()
        return History(
            store.grid.step_s,
            store.grid.times(steps),
            np.isin(steps, runs.firsts),
            {
                name: tuple(sorted(windows[name], key=lambda c: c.sensor))
                for name in sorted(windows)
            },
            self.counts()["readings"],
        )

    def occupied_steps(self) -> Ints:
        """The steps of the history in which some sensor has a reading."""
        if not self.store or not self.store.ledger["readings"]:
            return np.zeros(0, np.int64)
        end = self.store.grid.step_at(self.store.until) + _STEPS_AHEAD
        return self.store.occupied_steps(ALWAYS, end)

    def counts(self) -> Counter[str]:
        """Of readings: those taken in, duplicates, and the rest by why they were dropped."""
        if not self.store:
            self.redraw()
        counts = Counter({"untimed backlog": self._backlog.readings}) + self._dropped
        if self.store:
            counts["readings"] += int(self.store.ledger["readings"]) + self._backlog.readings
            counts["duplicates"] = int(self.store.ledger["duplicates"])
            counts["older than the history"] = int(self.store.ledger["too_old"])
            counts["far ahead of the stream"] = self.store.dropped_ahead
        return +counts

    def sweep(self) -> tuple[list[str], list[int]]:
        """Retire the processes and sensors that have expired or are forgotten, and return them."""
        store, silent = self.store, []
        if not store:
            return [], []
        crowded = self._bounded and len(self.catalogue.sensors) > limits.LAPSED_SENSORS
        if crowded and (silent := expired(store.tallies, store.grid.step_at(store.until))):
            self._drop(silent)
        if not self._opening and store.blocks_forgotten != self._swept:
            self._swept = store.blocks_forgotten
            silent = [n for n in store.silent_sensors().tolist() if n in self.catalogue.sensors]
        owners = {self.catalogue.sensors[number].process for number in silent}
        if silent:
            self.clocks.forget(self.catalogue.retire(silent))
        return sorted(owners - self.catalogue.processes.keys()), silent

    def _new_store(self, grid: Grid) -> Store:
        return Store(grid, self._settings.history.steps(grid.step_s) if self._bounded else None)

    def _drop(self, sensors: list[int]) -> None:
        if self.store:
            self.store.drop(sensors)
        if self._opening:  # The next draft will not count their readings, which were taken in.
            self._dropped["readings"] += self._opening.drop(sensors)
            self._drawn_from = 0
            self.redraw()
        self.revision += 1

    def _open_with(self, opening: Opening, entries: Entries, more: bool) -> None:
        """With `more`, the next mark is about to be passed too, so no draft is needed."""
        opening.add(entries)
        self.revision += 1
        if opening.size < opening.mark:
            self._write(entries)
        elif opening.pass_mark():
            self.redraw()
            self._opening = None
        elif not more:
            self.redraw()

    def _write(self, entries: Entries) -> None:
        if not self.store:
            return
        self.store.widen(len(self.catalogue.traits))
        if entries.size:
            time, now = self.clocks.time(entries, self._device_of())
            writes = self.store.ledger["writes"]
            self.store.write(entries._replace(time=time), now)
            self.revision += bool(self.store.ledger["writes"] > writes)

    def _device_of(self) -> NDArray[np.int32]:
        return np.ascontiguousarray(self.catalogue.traits["device"])


def _check_size(sensors: int, steps: int, step_s: float) -> None:
    if sensors * steps > limits.VALUES:
        raise ConfigError(
            f"At a step of {spoken(step_s)}, {sensors:,} sensors over {steps:,} steps are past "
            f"the limit of {limits.VALUES:,} values. Set a longer step, or take fewer readings."
        )

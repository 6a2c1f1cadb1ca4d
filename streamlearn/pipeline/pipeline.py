"""The one path from messages or readings to live states and a history."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamlearn.batch import Batch
from streamlearn.config.names import with_names
from streamlearn.config.settings import Settings
from streamlearn.decode import Decoder, DecoderState
from streamlearn.errors import InputError
from streamlearn.graph import Graph, LiveState, State
from streamlearn.history import History
from streamlearn.pipeline.gathering import Gathering
from streamlearn.pipeline.live import LiveModels
from streamlearn.pipeline.notices import Notices
from streamlearn.readings import Message, Reading
from streamlearn.snapshots import Snapshot
from streamlearn.window import Windows
from streamlearn.window.closing import Reach, grace_s
from streamlearn.window.entries import ARRIVAL, DEVICE, TABLE, Floats
from streamlearn.window.fitting import misfits, step_fits
from streamlearn.window.survey import Survey, survey

IDLE_S = 2.0
_DEFAULTS = Settings()


class Pipeline:
    """Takes readings, in any batches, and gives the states that changed and a graph on request.

    With `bounded` it keeps the settings' `history`, and otherwise everything. With `live` it runs
    an online HMM for each process.

    >>> pipeline = Pipeline(live=False)
    >>> pipeline.add_readings([Reading("pump", "current", 14.0, 60.0 * t) for t in range(5)])
    []
    >>> pipeline.history().step_s
    60.0
    """

    def __init__(
        self, settings: Settings = _DEFAULTS, *, bounded: bool = True, live: bool = True
    ) -> None:
        self.settings = settings
        self._decoder = Decoder(settings)
        self._windows = Windows(settings, bounded=bounded)
        self._live = LiveModels(settings.names) if live else None
        self._notices = Notices(Counter())
        self._retired: list[str] = []
        self._idle_since: float | None = None
        self._reached = Reach.OPEN

    def snapshot(self) -> Snapshot:
        """All that it remembers. The arrays are its own, so write them out before adding more."""
        return {
            "decoder": msgspec.to_builtins(self._decoder.state),
            "skipped": dict(self._decoder.skipped),
            "windows": self._windows.snapshot(),
            "live": self._live and self._live.snapshot(),
            "idle_since": self._idle_since,
            "reached": self._reached.name,
        }

    def misfits(self, saved: Snapshot) -> list[str]:
        """What `resume` would lose under these settings, as clauses."""
        return misfits(saved["windows"], self.settings)

    def resume(self, saved: Snapshot) -> None:
        """Carry on from a snapshot, in a new pipeline. What does not fit the settings is lost."""
        self._decoder = Decoder(self.settings, msgspec.convert(saved["decoder"], DecoderState))
        self._decoder.skipped.update(saved["skipped"])
        self._idle_since, self._reached = saved["idle_since"], Reach[saved["reached"]]
        if step_fits(saved["windows"], self.settings):
            self._windows.resume(saved["windows"])
        self._notices = Notices(self._windows.counts())
        if self._live and saved["live"]:
            self._live.resume(saved["live"], self._windows)
        # A process that has changed its name or its sensors is learned again from the history.
        before: dict[str, dict[str, int]] = {}
        for number, (process, sensor, _) in saved["windows"]["catalogue"]["sensors"].items():
            before.setdefault(process, {})[sensor] = number
        now = self._windows.catalogue.processes
        changed = [process for process, sensors in before.items() if now.get(process) != sensors]
        self._forget(changed, [number for name in changed for number in before[name].values()])

    def add(self, chunk: Batch | Sequence[Message]) -> list[LiveState]:
        """Take part of a file, be that a table or a recording."""
        return self.add_readings(chunk) if isinstance(chunk, Batch) else self.add_messages(chunk)

    def add_messages(self, messages: Sequence[Message]) -> list[LiveState]:
        gathering, renamed = Gathering(), self._decoder.state.names.renames
        for message in messages:
            rows = self._decoder.rows(message)
            if renamed:
                self._add_gathered(gathering)
                gathering = Gathering()
                self._rename(self._decoder.take_renames())
            gathering.add(rows, message.received)
        self._add_gathered(gathering)
        return self._after_adding()

    def add_readings(self, readings: Batch | Sequence[Reading]) -> list[LiveState]:
        """The times in a `Batch` are trusted as they stand, like a table's."""
        if size := len(readings):
            if isinstance(readings, Batch):
                self._add(readings, np.full(size, TABLE, np.uint8), np.full(size, np.nan))
            else:
                batch, timed = Batch.of(readings), np.array([r.timed for r in readings])
                timed_by = np.where(timed, DEVICE, ARRIVAL).astype(np.uint8)
                self._add(batch, timed_by, np.where(timed, np.nan, batch.time))
        return self._after_adding()

    def tick(self, now: float) -> list[LiveState]:
        """Tell the time of day, often, so that open steps are flushed when the stream is idle."""
        store = self._windows.store
        if self._idle_since is None:
            self._idle_since = now
        idle_s = now - self._idle_since
        if idle_s < IDLE_S or self._reached is Reach.OPEN:
            return []
        if not store or idle_s > store.grid.step_s + grace_s(store.grid.step_s):
            return self.flush()
        return self._advance(Reach.COMPLETE) if self._reached is Reach.CLOSED else []

    def reconnected(self, now: float) -> None:
        """Tell that the connection is back, so that the broker's backlog may follow."""
        self._windows.reconnected(now)

    def flush(self) -> list[LiveState]:
        """Give the open steps to the live HMMs, without moving the stream's time."""
        self._windows.redraw()
        return self._advance(Reach.OPEN)

    def history(self) -> History | None:
        """A snapshot, open steps included, or None before the first reading."""
        return self._windows.history()

    def sequel(self) -> History | None:
        """The steps since the last `history`, and a few of its own. It is far cheaper."""
        return self._windows.sequel()

    def learn(
        self,
        map: Callable[..., Iterable[Any]] = map,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> Graph:
        history = self.history()
        if history is None:
            dropped = ", ".join(f"{reason}: {count:,}" for reason, count in self.counts.items())
            raise InputError(f"There are no readings to learn from{dropped and f' ({dropped})'}.")
        from streamlearn.structure import learn_structure  # The service leaves this to its job.

        graph = learn_structure(history, self.settings, map, progress).graph
        return with_names(graph, self.settings.names)

    def survey(self) -> Survey:
        """The sensors found so far, and the step that suits them."""
        return survey(self._windows)

    def states(self) -> dict[str, list[State]]:
        return self._live.states() if self._live else {}

    def live_states(self) -> list[LiveState]:
        """The state that each process was last told to be in."""
        return list(self._live.told.values()) if self._live else []

    @property
    def processes(self) -> int:
        return len(self._windows.catalogue.processes)

    @property
    def step_s(self) -> float | None:
        """None until the opening run is complete. `survey` has the draft."""
        store = self._windows.store
        return store.grid.step_s if store and self._windows.decided else None

    @property
    def revision(self) -> int:
        """Rises when the history changes."""
        return self._windows.revision

    @property
    def counts(self) -> Counter[str]:
        """Of "readings", of "duplicates", and of what was dropped or skipped, by reason."""
        return self._windows.counts() + self._decoder.skipped

    def take_notices(self) -> list[str]:
        """Sentences for the log that have come up since the last call."""
        return self._decoder.take_notices() + self._notices.take(self._windows)

    def take_requests(self) -> list[tuple[str, bytes]]:
        """The topics and payloads that the decoder asks to have published."""
        return self._decoder.take_requests()

    def take_retired(self) -> list[str]:
        """The process names that have gone out of use since the last call."""
        retired, self._retired = self._retired, []
        return [name for name in retired if name not in self._windows.catalogue.processes]

    def _add_gathered(self, gathering: Gathering) -> None:
        if gathering:
            self._add(*gathering.arrays())

    def _add(self, batch: Batch, timed_by: NDArray[np.uint8], arrival: Floats) -> None:
        self._windows.add(batch, timed_by, arrival)
        self._idle_since, self._reached = None, Reach.CLOSED

    def _rename(self, renames: list[tuple[str, str]]) -> None:
        for device, new_device in renames:
            for old, new in self._windows.catalogue.rename(device, new_device).items():
                self._retired.append(old)
                if self._live:
                    self._live.rename(old, new)

    def _after_adding(self) -> list[LiveState]:
        self._forget(*self._windows.sweep())
        return self._advance(Reach.CLOSED) if self._reached is Reach.CLOSED else []

    def _forget(self, processes: list[str], sensors: list[int]) -> None:
        self._retired += processes
        if self._live and sensors:
            self._live.forget(processes, sensors)

    def _advance(self, reach: Reach) -> list[LiveState]:
        self._reached = reach
        return self._live.advance(self._windows, reach) if self._live else []

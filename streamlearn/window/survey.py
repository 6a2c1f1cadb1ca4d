"""What has been found in the readings so far, for a person to check."""

from typing import Literal

import msgspec
import numpy as np

from streamlearn.readings import Value
from streamlearn.window import habits
from streamlearn.window.entries import UNAVAILABLE, WORD
from streamlearn.window.pages import BLOCK, entries_of
from streamlearn.window.store import Store
from streamlearn.window.windows import Windows

Kind = Literal["number", "switch", "category", "counter"]

_KINDS: dict[int, Kind] = {habits.WORDS: "category", habits.FLIP: "switch"}


class SensorSurvey(msgspec.Struct, frozen=True):
    process: str
    sensor: str
    kind: Kind
    interval_s: float | None
    """The usual time between its readings. None until there are two."""
    held: bool
    clock_offset_s: float | None
    """Its device's time less the time of arrival. None if either is unknown."""
    readings: int
    example: Value | None


class Survey(msgspec.Struct, frozen=True):
    step_s: float | None
    decided: bool
    """Whether the step is final. Until then, more readings may change it."""
    sensors: list[SensorSurvey]
    """Sorted by process and name."""


def survey(windows: Windows) -> Survey:
    windows.redraw()
    store, occupied = windows.store, windows.occupied_steps()
    if not store or not occupied.size:
        return Survey(None, False, [])
    habit = habits.study(store, windows.catalogue, occupied, windows.catalogue.processes)
    found = [
        _describe(windows, store, number, habit[number]) for number in windows.catalogue.sensors
    ]
    found.sort(key=lambda sensor: (sensor.process, sensor.sensor))
    return Survey(store.grid.step_s, windows.decided, found)


def _describe(windows: Windows, store: Store, number: int, habit: np.void) -> SensorSurvey:
    sensor, traits = windows.catalogue.sensors[number], windows.catalogue.traits[number]
    blocks = store.pages.blocks
    _, kinds, lasts, _ = entries_of(
        store.pages, number, blocks[0] * BLOCK, (blocks[-1] + 1) * BLOCK
    )
    read = np.flatnonzero(kinds != UNAVAILABLE)
    readings = int(store.tallies["readings"][number])
    example: Value | None = float(lasts[read[-1]]) if read.size else None
    if read.size and kinds[read[-1]] == WORD:
        example = list(sensor.words)[int(lasts[read[-1]])]
    elif traits["boolean"] and example in (0, 1):
        example = bool(example)
    interval_s = float(habit["interval"]) * store.grid.step_s
    if not store.blocks_forgotten and readings > 1.5 * len(read) > 0:
        interval_s *= len(read) / readings  # It is quicker than the step.
    return SensorSurvey(
        sensor.process,
        sensor.name,
        _KINDS.get(habit["summary"], "number") if sensor.rule.kind == "auto" else sensor.rule.kind,
        float(f"{interval_s:.4g}") if interval_s > 0 else None,
        bool(habit["hold"]),
        windows.clocks.offset_s(traits["device"]),
        readings,
        example,
    )

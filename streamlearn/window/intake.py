"""A batch of readings to entries: named by the settings, and within the limits."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from streamlearn.batch import Batch
from streamlearn.readings import WHOLE_PROCESS
from streamlearn.window.catalogue import LEFT_OUT, NO_ROOM, UNKNOWN, Catalogue
from streamlearn.window.entries import NUMBER, UNAVAILABLE, WORD, Entries, Floats

_DATES_S = -6e10, 2.5e11
"""About the years 70 to 9900."""


def enter(
    batch: Batch,
    timed_by: NDArray[np.uint8],
    arrival: Floats,
    catalogue: Catalogue,
    dropped: Counter[str],
) -> Entries:
    """The readings that are let in. The others are counted in `dropped`, by reason."""
    kind, value = _kinds_and_values(batch)
    numbers = catalogue.numbers(batch.sensors)
    firsts = _register(batch, kind, numbers, catalogue) if numbers.min() == UNKNOWN else {}
    entries = Entries(numbers.take(batch.sensor), kind, value, batch.time, timed_by, arrival)
    if batch.words:
        dropped["past the limit on words"] += _look_up_words(batch, entries, catalogue)
    if kind.max() == UNAVAILABLE:
        entries = _spread_marks(batch, entries, firsts, catalogue)
    return _admitted(entries, catalogue, dropped)


def _kinds_and_values(batch: Batch) -> tuple[NDArray[np.uint8], Floats]:
    kind = np.where(np.isfinite(batch.number), np.uint8(NUMBER), np.uint8(UNAVAILABLE))
    if not batch.words:
        return kind, batch.number
    at = np.flatnonzero(batch.word >= 0)
    as_number = np.array([np.nan if isinstance(w, str) else w for w in batch.words], np.float64)
    value = batch.number.copy()
    value[at] = as_number[batch.word[at]]
    kind[at] = np.where(np.isnan(value[at]), WORD, NUMBER)
    return kind, value


def _register(
    batch: Batch, kind: NDArray[np.uint8], numbers: NDArray[np.int32], catalogue: Catalogue
) -> dict[int, int]:
    """Fill in the unknown `numbers`. Returns where each new sensor has its first reading."""
    at = np.flatnonzero((numbers == UNKNOWN).take(batch.sensor) & (kind != UNAVAILABLE))
    first = np.full(len(numbers), len(batch))
    np.minimum.at(first, batch.sensor[at], at)
    firsts = {}
    for position in np.sort(first[first < len(batch)]).tolist():
        index, known = batch.sensor[position], len(catalogue.sensors)
        number = numbers[index] = catalogue.register(batch.sensors[index])
        if len(catalogue.sensors) > known:
            firsts[number] = position
    return firsts


def _look_up_words(batch: Batch, entries: Entries, catalogue: Catalogue) -> int:
    """Give each word its index among its sensor's. Returns how many found no room."""
    worded = (batch.word >= 0) & (entries.sensor >= 0)
    catalogue.traits["boolean"][entries.sensor[worded & (entries.kind == NUMBER)]] = True
    at = np.flatnonzero(worded & (entries.kind == WORD))
    if not at.size:
        return 0
    pairs = entries.sensor[at].astype(np.int64) * len(batch.words) + batch.word[at]
    distinct, first, inverse = np.unique(pairs, return_index=True, return_inverse=True)
    indices = np.empty(len(distinct))
    for pair in np.argsort(first).tolist():
        sensor, word = divmod(int(distinct[pair]), len(batch.words))
        indices[pair] = catalogue.word_index(sensor, str(batch.words[word]))
    entries.value[at] = indices[inverse]
    # The word is lost, but the one before it no longer holds.
    lost = at[entries.value[at] == NO_ROOM]
    entries.kind[lost] = UNAVAILABLE
    return len(lost)


def _spread_marks(
    batch: Batch, entries: Entries, firsts: dict[int, int], catalogue: Catalogue
) -> Entries:
    """Give each mark of unavailability to the sensors that it means, of those heard by then."""
    marks = np.flatnonzero(entries.kind == UNAVAILABLE)
    names = [batch.sensors[index] for index in batch.sensor[marks].tolist()]
    whole = catalogue.sensors_of(device for device, sensor in names if sensor == WHOLE_PROCESS)
    copies = np.ones(entries.size, np.int64)
    meant = []
    for at, (device, sensor) in zip(marks.tolist(), names, strict=True):
        numbers = whole[device] if sensor == WHOLE_PROCESS else [int(entries.sensor[at])]
        heard = [number for number in numbers if number >= 0 and firsts.get(number, 0) <= at]
        copies[at] = len(heard)
        meant += heard
    entries = entries.take(np.repeat(np.arange(entries.size), copies))
    entries.sensor[entries.kind == UNAVAILABLE] = meant
    return entries


def _admitted(entries: Entries, catalogue: Catalogue, dropped: Counter[str]) -> Entries:
    dated = (entries.time > _DATES_S[0]) & (entries.time < _DATES_S[1])
    faults = {
        "left out by the settings": entries.sensor == LEFT_OUT,
        "past the limit on processes or sensors": entries.sensor == NO_ROOM,
        "with no usable time": ~dated,
    }
    if catalogue.inputs.sensors and catalogue.sensors:
        sensor = np.maximum(entries.sensor, 0)
        lowest, highest = catalogue.traits["lowest"][sensor], catalogue.traits["highest"][sensor]
        outside = (entries.value < lowest) | (entries.value > highest)
        faults["outside the valid range"] = outside & (entries.kind == NUMBER)
    kept = np.ones(entries.size, np.bool_)
    for reason, faulty in faults.items():
        if np.count_nonzero(faulty):
            dropped[reason] += int(np.count_nonzero(faulty & kept))
            kept &= ~faulty
    return entries if kept.all() else entries.take(kept)

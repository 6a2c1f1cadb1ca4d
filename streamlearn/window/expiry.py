"""Which sensors to forget early, so that a device whose id keeps changing cannot fill the table.

A sensor has *lapsed* if it has been silent for much longer than it ever spoke. A rare switch looks
the same, so lapsed sensors stay until there are too many, and then the longest silent go.
"""

import numpy as np

from streamlearn.window import limits
from streamlearn.window.entries import Records

_SILENT_STEPS_PER_READING = 10
_LAPSED_PER_REGULAR = 4
_REGULAR_READINGS = 10


def expired(tallies: Records, step: int) -> list[int]:
    """Sensors' numbers. `step` is the stream's."""
    readings, silent_steps = tallies["readings"], step - tallies["latest_step"]
    has_lapsed = (readings > 0) & (silent_steps > _SILENT_STEPS_PER_READING * readings)
    regular = np.count_nonzero(~has_lapsed & (readings >= _REGULAR_READINGS))
    room = np.clip(_LAPSED_PER_REGULAR * regular, limits.LAPSED_SENSORS, limits.PROCESSES // 2)
    lapsed = np.flatnonzero(has_lapsed)
    if len(lapsed) <= room:
        return []
    # A tenth more than need be, so that this is seldom done.
    latest_first = lapsed[np.argsort(silent_steps[lapsed], kind="stable")]
    return sorted(latest_first[room - room // 10 :].tolist())

"""The log-loss of one-step forecasts, on the last quarter of a history, learned from the rest."""

from dataclasses import replace
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.questions.plants import learn
from streamlearn.explain.histories import opening
from streamlearn.history import History
from streamlearn.structure.ddin.distribution import completion, distribution_of

_MOST_HELD_OUT = 2_500


class Losses(NamedTuple):
    """In nats a reading."""

    independent: float
    """Each process's own HMM, or its autoregression if it drifts."""
    unlinked: float
    """With its own longer memory and the clock too, but no edge."""
    forecast: float


def losses(history: History) -> Losses:
    """Same-step terms are left out, so that no process is shown another's reading of its step."""
    steps = 3 * len(history.times) // 4
    past, held = opening(history, steps), slice(steps, steps + _MOST_HELD_OUT)
    model = learn(past)
    windows = {
        process: tuple(
            replace(column, values=column.values[held])
            for column in history.windows[process]
            if column.sensor in {sensor.name for sensor in fit.sensors}
        )
        for process, fit in model.processes.items()
    }
    starts = np.append(True, history.starts[held][1:])
    later = History(history.step_s, history.times[held], starts, windows)
    readings = sum(np.count_nonzero(~np.isnan(c.values)) for w in windows.values() for c in w)
    rivals = (None, ()), (model.network, ()), (model.network, model.graph.edges)
    with patch.object(completion, "_MOST_SAME_STEP", 0):
        models = [distribution_of(past, model.processes, *rival) for rival in rivals]
    return Losses(*(-each.log_likelihood(later) / readings for each in models))

"""The HMMs' speed beside hmmlearn's, in CPU time: `python -m benchmarks.hmm`."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from hmmlearn.hmm import GaussianHMM
from rich.console import Console
from rich.table import Table
from threadpoolctl import threadpool_limits

from streamlearn import OnlineHMM
from streamlearn.hmm.process import fit_process
from streamlearn.hmm.recent import window_of

STATES, SENSORS, STEPS = 5, 5, 100_000
WEEK, PROCESSES, NEW_STEPS = 10_080, 18, 60


def machine(seed: int, steps: int, states: int, sensors: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    path = np.cumsum((rng.random(steps) < 0.05) * rng.integers(1, states, steps)) % states
    levels = 2.0 * np.array([rng.permutation(states) for _ in range(sensors)]).T
    return pd.DataFrame(levels[path] + rng.standard_normal((steps, sensors))).add_prefix("s")


def quickest(*works: Callable[[], object], rounds: int = 9) -> list[float]:
    """Each one's best time in seconds. They take turns, so that a busy spell slows them alike."""
    times = np.empty((rounds, len(works)))
    for turn, index in np.ndindex(times.shape):
        began = time.process_time()
        works[index]()
        times[turn, index] = time.process_time() - began
    return list(times.min(axis=0))


def beside_hmmlearn() -> dict[str, list[float]]:
    frame = machine(0, STEPS, STATES, SENSORS)
    fit = fit_process(window_of(frame), np.arange(STEPS) == 0, states=STATES)
    values, steps = frame.to_numpy().copy(order="C"), frame.to_dict("records")
    peer = GaussianHMM(STATES, implementation="scaling", random_state=0).fit(values[:WEEK])
    peer.set_params(n_iter=1, init_params="")

    def learn_each() -> None:
        model = OnlineHMM()
        for step in steps:
            model.learn_one(step)

    em_pass = quickest(
        lambda: fit.hmm.updated(fit.data, fit.hmm.smooth(fit.data)), lambda: peer.fit(values)
    )
    ours, theirs = quickest(
        learn_each, lambda: [peer.score(row) for row in values[:1000, None]], rounds=3
    )
    return {
        f"One EM pass, {STEPS:,} steps": em_pass,
        "learn_one with its refits; score of one row": [ours / STEPS, theirs / 1000],
    }


def fits() -> dict[str, list[float]]:
    windows = [window_of(machine(n, WEEK, 2 + n % 3, 2 + n % 4)) for n in range(PROCESSES)]
    starts = np.arange(WEEK) == 0
    shorter = [tuple(replace(c, values=c.values[:-NEW_STEPS]) for c in w) for w in windows]
    earlier = [fit_process(window, starts[:-NEW_STEPS]).model for window in shorter]
    cold, warm = quickest(
        lambda: [fit_process(window, starts) for window in windows],
        lambda: [fit_process(w, starts, model) for w, model in zip(windows, earlier, strict=True)],
    )
    return {
        f"Choose and fit states, {PROCESSES} processes x {WEEK:,} steps": [cold],
        f"The same after {NEW_STEPS} new steps": [warm],
    }


def main() -> None:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    table = Table("Work", "streamlearn", "hmmlearn", "Times as fast")
    with threadpool_limits(1):
        for work, times in (beside_hmmlearn() | fits()).items():
            shown = [f"{t * 1e3:.3g} ms" if t > 1e-3 else f"{t * 1e6:.3g} us" for t in times]
            table.add_row(work, *shown, *(f"{peer / times[0]:.1f}" for peer in times[1:]))
    Console().print(table)


if __name__ == "__main__":
    main()

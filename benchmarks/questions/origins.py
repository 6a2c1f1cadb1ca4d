"""`why` on planted disturbances.

The model is learned from a quiet run. The run then goes on twice with the same random numbers, once
with a disturbance, and `why` is asked about a change that only the disturbed one has.
"""

from typing import NamedTuple

import networkx as nx
import numpy as np

from benchmarks.questions.plants import learn, run, with_influences, with_process
from streamlearn.config.durations import Seconds
from streamlearn.explain.histories import opening
from streamlearn.explain.inquiry import Inquiry
from streamlearn.explain.situation import Learned, Situation
from streamlearn.graph import dated
from streamlearn.simulate.description import Description, Influence, Process, State
from streamlearn.simulate.plant import FIRST_MONDAY

LOOKS_BACK = 5, 10, 20, 40, 80
_DAY, _REACH, _NEARBY = 1_440, 60, 10  # steps
_SELF_IN = 5


class Case(NamedTuple):
    origin: str
    process: str
    step: int
    situation: Situation


class Outcome(NamedTuple):
    downstream: bool
    ranks: dict[object, int]
    """Of the true origin, by method. The first is 0."""


def cases(plant: Description, seed: int, count: int):
    """In one case in five, the process asked about is the one that was disturbed."""
    steps, random = plant.steps_in(plant.duration), np.random.default_rng(seed)
    whole, quiet = run(plant, seed, steps + _DAY)
    learned = Learned(learn(past := opening(whole, steps)), past)
    sources = {i.source for process in plant.processes.values() for i in process.influences}
    for number in range(count):
        itself, affected = number % _SELF_IN == _SELF_IN - 1, {}
        while not affected:
            origin = str(random.choice([name for name in quiet if itself or name in sources]))
            first = steps + int(random.integers(_DAY - 3 * _REACH))
            upset = _disturbed(plant, origin, first, quiet[origin], random)
            history, truth = run(upset, seed, first + 2 * _REACH)
            for name in truth:
                step = _extra_change(truth[name], quiet[name], first, plant.processes[name])
                if step and (name == origin) == itself:
                    affected[name] = step
        process = str(random.choice(list(affected)))
        # The question comes a few steps later, with no readings after it.
        now = _stayed(truth[process], affected[process], plant.processes[process])
        kept = np.searchsorted(history.times, FIRST_MONDAY + (now + 0.5) * plant.step)
        yield Case(origin, process, kept - 1, Situation(learned, opening(history, kept)))


def _disturbed(plant, origin, first, quiet, random) -> Description:
    """Held in another state, or pushed by 2 to 4 standard deviations, for 5 to 20 steps."""
    process, length = plant.processes[origin], int(random.integers(5, 21))
    if level := process.level:
        lag = (level.inertia or plant.step) / plant.step
        reach = (
            length * plant.step / level.accumulates
            if level.accumulates
            else -np.expm1(-length / lag)
        )
        effect = {"adds": random.choice([-1, 1]) * random.uniform(2, 4) * quiet.std() / reach}
    else:
        others = [name for at, name in enumerate(process.states) if at != quiet[first - 1]]
        effect = {"holds": str(random.choice(others))}
    span = {"from_": Seconds(first * plant.step), "until": Seconds((first + length) * plant.step)}
    plant = with_process(plant, "disturbance", Process({"on": State()}))
    return with_influences(
        plant, origin, [Influence("disturbance", when="on", **span, **effect), *process.influences]
    )


def _extra_change(upset, quiet, first, process) -> int | None:
    """Where the runs part, if that is by a clear change which the quiet one has nothing like."""
    apart = (upset - quiet[: len(upset)])[first : first + _REACH]
    if not apart.any():
        return None
    parted = first + int((apart != 0).argmax())
    if process.states:
        moved = upset[parted] != upset[parted - 1]
        return parted if moved and upset[parted] not in quiet[parted : parted + _NEARBY] else None
    if not (clear := abs(apart) > quiet.std()).any():
        return None
    step = first + int(clear.argmax())
    return step if (upset[step] - upset[parted - 1]) / apart[step - first] > 0.7 else None


def _stayed(values, step, process) -> int:
    later = values[step + 1 : step + 4] == values[step]
    return step + (int(np.logical_and.accumulate(later).sum()) if process.states else 0)


def outcome(case: Case) -> Outcome:
    origin, process, step, situation = case
    answer = Inquiry(situation).why(process, dated(situation.history.times[step]))
    rankings = {"why": [cause.process for cause in answer.causes]}
    graph = situation.learned.graph.to_networkx()
    upstream = nx.ancestors(graph, process) | {process}
    for steps in LOOKS_BACK:
        rankings["earliest", steps] = earliest = _earliest(situation, step - steps)
        rankings["earliest upstream", steps] = [name for name in earliest if name in upstream]
    ranks = {key: names.index(origin) if origin in names else 99 for key, names in rankings.items()}
    return Outcome(origin != process, ranks)


def _earliest(situation: Situation, first: int) -> list[str]:
    """The processes that began to change after a step, in order."""
    onsets = sorted(
        (start, trace.process)
        for process in situation.learned.fits
        for trace in situation.leading(process)
        for start in trace.changes[trace.changes[:, 0] >= first, 0]
    )
    return list(dict.fromkeys(process for _, process in onsets))

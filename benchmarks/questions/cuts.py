"""Alerts: after links are cut, and while nothing is wrong."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchmarks.questions.plants import learn, run, with_influences
from streamlearn.answers import Alert
from streamlearn.config.durations import Seconds
from streamlearn.explain.expectations import expectations
from streamlearn.explain.histories import opening
from streamlearn.explain.inquiry import faults
from streamlearn.explain.ledger import Ledger
from streamlearn.explain.oddities import silences
from streamlearn.explain.situation import Learned, Situation
from streamlearn.graph import dated
from streamlearn.history import History
from streamlearn.simulate.description import Description, Influence
from streamlearn.simulate.plant import FIRST_MONDAY

RELIABLE = 0.9
_DAY, _AFTER_CUT, _ENOUGH_MISSES = 1_440, 4_320, 6


class Cut(NamedTuple):
    source: str
    target: str
    misses: int | None
    """Up to the alert. None if none came."""
    in_graph: bool


def cuts(plant: Description, seed: int):
    """Each reliable link in turn is cut for good at the end of the run that the model learns."""
    steps = plant.steps_in(plant.duration)
    past, _ = run(plant, seed, steps)
    learned = Learned(learn(past), past)
    expected = expectations(Situation(learned, past))
    edges = {(edge.source, edge.target) for edge in learned.graph.edges}
    for target, process in plant.processes.items():
        for source in dict.fromkeys(i.source for i in process.influences):
            own = [i for i in process.influences if i.source == source]
            if not (process.sensors and plant.processes[source].sensors) or not all(
                map(_promises, own)
            ):
                continue
            until = Seconds(steps * plant.step)
            ended = [replace(i, until=until) if i in own else i for i in process.influences]
            history, truth = run(with_influences(plant, target, ended), seed, steps + _AFTER_CUT)
            due = np.sort(np.concatenate([_misses(plant, link, target, truth) for link in own]))
            due, situation = due[due >= steps], Situation(learned, history)
            times = [
                alert.time.timestamp()
                for alert, _ in faults(situation, expected)
                if (alert.source, alert.process) == (source, target)
            ]
            alerted = [(time - FIRST_MONDAY) / plant.step for time in times]
            first = min((step for step in alerted if step >= steps), default=None)
            if first or len(due) >= _ENOUGH_MISSES:
                yield Cut(
                    source,
                    target,
                    first and int(np.count_nonzero(due <= first)),
                    (source, target) in edges,
                )


def _promises(link: Influence) -> bool:
    """A gain or a curve has no occasions to count."""
    steady = not (link.from_ or link.until)
    return steady and link.chance >= RELIABLE and link.gain is None and not link.curve


def _misses(plant: Description, link: Influence, target: str, truth) -> np.ndarray:
    """The steps at which the link's condition came true a delay ago, to no effect."""
    source, delay = truth[link.source], plant.steps_in(link.after)
    if link.when:
        states = list(plant.processes[link.source].states)
        met = np.isin(source, [states.index(state) for state in link.source_states])
    else:
        low, high = (-np.inf if link.above is None else link.above), link.below
        met = (source > low) & (source < (np.inf if high is None else high))
    due = np.flatnonzero(met[1:] & ~met[:-1]) + 1 + delay
    due = due[due < len(source)]
    if link.state is None:
        return due
    return due[truth[target][due] != list(plant.processes[target].states).index(link.state)]


def false_alerts(whole: History) -> list[list[Alert]]:
    """By week, from a cold start. Each day's model is used for the day after it, as it comes."""
    weeks = max(len(whole.times) // (7 * _DAY), 1)
    ledger, reviewed = Ledger(), dated(0)
    for day in range(1, 7 * weeks):
        past, now = opening(whole, day * _DAY), opening(whole, (day + 1) * _DAY)
        learned = Learned(learn(past), past)
        expected = expectations(Situation(learned, past))
        for history in past, now:
            found = [*faults(Situation(learned, history), expected)]
            found += [fault for process in history.windows for fault in silences(history, process)]
            until = dated(history.times[-1])
            kinds = "missed_response", "unfamiliar", "silent"
            ledger, reviewed = ledger.with_faults(found, kinds, reviewed, until)[0], until
    raised = [alert for alert in ledger.alerts if alert.active]
    return [
        [a for a in raised if (a.time - dated(whole.times[0])).days // 7 == w] for w in range(weeks)
    ]

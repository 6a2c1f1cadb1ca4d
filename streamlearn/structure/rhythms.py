"""The first stage: what each signal's own past, the clock and unmeasured drivers explain."""

from collections.abc import Callable, Sequence
from itertools import starmap
from typing import NamedTuple

from streamlearn.config.settings import Settings
from streamlearn.history import History
from streamlearn.structure.calendar import Hindsight, calendar, seasons
from streamlearn.structure.ddin.candidates import Candidates
from streamlearn.structure.ddin.network import Network
from streamlearn.structure.drivers import Suspect, find_suspect
from streamlearn.structure.memory import Standing
from streamlearn.structure.signals import Signal, StateSignal
from streamlearn.structure.work import Work

_LEAST_AUTO_DELAY, _LONGEST_AUTO_DELAY = 5, 200  # steps
_MOST_DRIVERS = 3


class Groundwork(NamedTuple):
    network: Network
    """With no edges yet."""
    suspects: list[Suspect]
    standing: Standing


def find_rhythms(
    signals: Sequence[Signal],
    history: History,
    settings: Settings,
    work: Work,
    recall: Callable[[Candidates], Standing],
) -> Groundwork:
    hindsight = Hindsight(history.times, history.starts, history.step_s)
    backgrounds = [
        calendar(history.times, history.step_s),
        *starmap(hindsight.of, enumerate(signals)),
    ]
    delays = _max_delay(history, settings), seasons(len(history.times), history.step_s)
    candidates = Candidates(signals, backgrounds, *delays)
    standing, suspects = recall(candidates), list[Suspect]()
    while True:
        network = Network(candidates, settings.ddin)
        for child, found in standing.items():
            network.parents[child] = found.rhythms
            # A number is quick to fit, and its intercept must follow the history's mean.
            if isinstance(signals[child], StateSignal):
                inherited = dict(zip((found.rhythms, found.parents), found.fits, strict=True))
                network.families[child].fits.inherited = inherited
        due = [child for child in network.children if child not in standing]
        network.climb(work, "Finding rhythms", due)
        if len(suspects) == _MOST_DRIVERS or not (suspect := find_suspect(network, work)):
            return Groundwork(network, suspects, standing)
        suspects.append(suspect)
        members = {background.only for background in suspect.backgrounds}
        standing = {child: found for child, found in standing.items() if child not in members}
        backgrounds = [*backgrounds, *suspect.backgrounds]
        candidates = Candidates(signals, backgrounds, *delays)


def _max_delay(history: History, settings: Settings) -> int:
    steps = len(history.times)
    if settings.max_delay:
        return min(settings.max_delay.steps(history.step_s), steps // 2)
    return min(max(steps // 20, _LEAST_AUTO_DELAY), _LONGEST_AUTO_DELAY)

"""Setting each child's prices by what the sources that are not its parents would gain."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.candidates import FEW_SIGNALS
from streamlearn.structure.ddin.network import Network
from streamlearn.structure.ddin.penalty import between
from streamlearn.structure.ddin.proposals import Proposer
from streamlearn.structure.ddin.score import Parents, Term
from streamlearn.structure.ddin.scout import Scout
from streamlearn.structure.work import Work

PROBING_MOVES = 4
_NEAR = 12  # steps
_CLEAN = 1.4  # Where the model is right, idle sources gain less than this many times chance.
_CROWDED = 1.7, 3.0  # times chance, at which crowding begins and is complete
_LEAST_SHARE = 0.01, 0.2  # of what the other parents explain: with no crowding, and with full
_MARGIN = 1.0, 1.7  # on what idle sources gain beyond chance: likewise
_OWN_WEIGHT = 6  # of the whole plant's figure in a child's, in sources


class Probe(NamedTuple):
    idle: list[float]
    """For each source that is no parent, its best gain over the median of that best by chance."""
    overstated: float
    """How many times more the screen promises than a fit then gains, where it promises much."""
    explained: float
    """The nats that the parents from other processes gain."""


def probe(network: Network, children: Sequence[int], work: Work) -> list[Probe]:
    """Take each child's first few parents, and see what is left for the others."""
    probed = network.visit(work, "Probing", _probe, children)
    for child, (parents, _) in zip(children, probed, strict=True):
        network.parents[child] = parents
    return [found for _, found in probed]


def calibrate(network: Network, probes: Sequence[Probe]) -> None:
    """`probes` has one for every child."""
    typical = median([1.0] * 3 + [ratio for found in probes for ratio in found.idle])
    network.crowding = float(np.interp(np.log(typical + 1e-9), np.log(_CROWDED), (0, 1)))
    for family, found in zip(network.families, probes, strict=True):
        own = median(found.idle + [typical] * _OWN_WEIGHT)
        excess = max(own / found.overstated / _CLEAN - 1, 0)
        family.penalty = family.penalty._replace(
            inflation=1 + excess * between(_MARGIN, network.crowding),
            crowding=network.crowding,
            least_gain=between(_LEAST_SHARE, network.crowding) * found.explained,
        )


def _probe(family: AdditiveFamily, parents: Parents) -> tuple[Parents, Probe]:
    proposer = Proposer(family)
    parents = proposer.climb(parents, PROBING_MOVES)
    explained = family.gain(parents, frozenset(family.edges(parents)))
    idle = _idle_terms(proposer.scout, family, parents)
    middling = [found for found in idle[len(idle) // 2 - 1 :][:3] if found[0] > _CROWDED[0]]
    overstated = [
        gain / max(family.gain(parents, frozenset({term})), 1) for _, gain, term in middling
    ]
    ratios = [ratio for ratio, _, _ in idle]
    return parents, Probe(ratios, median(overstated or [1.0]), explained)


def _idle_terms(
    scout: Scout, family: AdditiveFamily, parents: Parents
) -> list[tuple[float, float, Term]]:
    """The best term of each source that is no parent, after its gain over chance's and its gain."""
    candidates, process = family.candidates, family.candidates.process
    if len(candidates.signals) > FEW_SIGNALS:  # A shortlist is no fair sample.
        screen, (residuals, sample) = candidates.controls, scout.leftover(parents)
        gains = screen.gains(residuals, screen.novelty(sample))
        sources = frozenset(screen.sources.tolist())
    else:
        screen, gains, sources = scout.screen, scout.gains(parents), family.scope.sources
    gains = gains[:, screen.delays <= _NEAR]
    used = {process(family.child), *(process(term.source) for term in parents)}
    views = Counter(term.source for term in screen.terms)
    best: dict[int, tuple[float, float, Term]] = {}
    for term, width, by_delay in zip(
        screen.terms, screen.widths.tolist(), gains.tolist(), strict=True
    ):
        if term.source in sources and process(term.source) not in used:
            gain, tries = max(by_delay), len(by_delay) * views[term.source]
            ratio = gain / _by_chance(width * family.response.freedom, tries)
            if term.source not in best or ratio > best[term.source][0]:
                best[term.source] = ratio, gain, term._replace(delay=1 + by_delay.index(gain))
    return sorted(best.values())


@cache
def _by_chance(freedom: int, tries: int) -> float:
    """The median of the best gain among so many tries."""
    return float(chdtri(freedom, 1 - 0.5 ** (1 / tries))) / 2

"""Setting each child's prices by what the sources that are not its parents would gain."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.candidates import FEW_SIGNALS
from streamlearn.structure.ddin.network import Network
from streamlearn.structure.ddin.penalty import between
from streamlearn.structure.ddin.proposals import Proposer
from streamlearn.structure.ddin.score import Parents, Term
from streamlearn.structure.work import Work

PROBING_MOVES = 4
_CONTROLS = 12  # sources that stand for all in a large plant
_NEAR = 12  # steps
_CLEAN = 1.4  # Where the model is right, idle sources gain less than this many times chance.
_CROWDED = 1.7, 3.0  # times chance, at which crowding begins and is complete
_LEAST_SHARE = 0.01, 0.2  # of what the other parents explain: with no crowding, and with full
_MARGIN = 1.0, 1.7  # on what idle sources gain beyond chance: likewise
_OWN_WEIGHT = 6  # of the whole plant's figure in a child's, in sources


class Probe(NamedTuple):
    idle: Floats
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
    typical = float(np.median(np.concatenate([np.ones(3), *(found.idle for found in probes)])))
    network.crowding = float(np.interp(np.log(typical + 1e-9), np.log(_CROWDED), (0, 1)))
    for family, found in zip(network.families, probes, strict=True):
        own = float(np.median([*found.idle, *[typical] * _OWN_WEIGHT]))
        excess = max(own / found.overstated / _CLEAN - 1, 0)
        family.penalty = replace(
            family.penalty,
            inflation=1 + excess * between(_MARGIN, network.crowding),
            crowding=network.crowding,
            least_gain=between(_LEAST_SHARE, network.crowding) * found.explained,
        )


def _probe(family: AdditiveFamily, parents: Parents) -> tuple[Parents, Probe]:
    proposer = Proposer(family)
    parents = proposer.climb(parents, PROBING_MOVES)
    explained = family.gain(parents, frozenset(family.edges(parents)))
    idle = sorted(_idle_terms(proposer, family, parents))
    middling = [found for found in idle[len(idle) // 2 - 1 :][:3] if found[0] > _CROWDED[0]]
    overstated = [
        gain / max(family.gain(parents, frozenset({term})), 1) for _, gain, term in middling
    ]
    ratios = np.array([ratio for ratio, _, _ in idle])
    return parents, Probe(ratios, float(np.median(overstated or [1])), explained)


def _idle_terms(
    proposer: Proposer, family: AdditiveFamily, parents: Parents
) -> Iterator[tuple[float, float, Term]]:
    """The best term of each source that is no parent, after its gain over chance's and its gain."""
    candidates, screen, sources = family.candidates, proposer.screen, sorted(family.scope.sources)
    if len(candidates.signals) > FEW_SIGNALS:  # A shortlist is no fair sample.
        sources = np.linspace(0, len(candidates.signals) - 1, _CONTROLS).astype(int).tolist()
        screen = candidates.screen(sources)
    near = (screen.delays > 0) & (screen.delays <= _NEAR)
    gains = screen.gains(proposer.leftover(parents, screen))[:, near]
    tries = near.sum() * np.bincount(screen.sources)[screen.sources]
    by_chance = chdtri(screen.widths * family.response.freedom, 1 - 0.5 ** (1 / tries)) / 2
    used = {candidates.process(term.source) for term in parents} | {
        candidates.process(family.child)
    }
    ratios = gains.max(axis=1) / by_chance
    for source in sources:
        if candidates.process(source) not in used:
            view = int(np.where(screen.sources == source, ratios, -1).argmax())
            term = screen.terms[view]._replace(delay=1 + int(gains[view].argmax()))
            yield float(ratios[view]), float(gains[view].max()), term

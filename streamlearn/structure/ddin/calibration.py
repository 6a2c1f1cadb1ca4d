"""Setting each child's prices by what the sources that are not its parents would gain."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.candidates import FEW_SIGNALS
from streamlearn.structure.ddin.network import Network, climb
from streamlearn.structure.ddin.proposals import Proposer
from streamlearn.structure.ddin.score import Parents
from streamlearn.structure.knobs import K
from streamlearn.structure.work import Work

PROBING_MOVES = 4
_CONTROLS = 12  # sources that stand for all in a large plant
_NEAR = 12  # steps
_CLEAN = K("M0",2.0)  # Where the model is right, idle sources gain less than this many times chance.
_CROWDED = K("M1",2.5)  # times as much again, at which crowding is complete
_OWN_WEIGHT = 6  # of the whole plant's figure in a child's, in sources


class Probe(NamedTuple):
    parents: Parents
    idle: Floats
    """For each source that is no parent, its best gain over the median of that best by chance."""
    explained: float
    """The nats that the parents from other processes gain."""


def probe(network: Network, children: Sequence[int], work: Work) -> list[Probe]:
    """Take each child's first few parents, and see what is left for the others."""
    probes = network.visit(work, "Probing", _probe, children)
    for child, found in zip(children, probes, strict=True):
        network.parents[child] = found.parents
    return probes


def calibrate(network: Network, probes: Sequence[Probe]) -> None:
    """`probes` has one for every child."""
    typical = float(np.median(np.concatenate([np.ones(3), *(found.idle for found in probes)])))
    network.crowding = float(np.clip(np.log(typical / _CLEAN + 1e-9) / np.log(_CROWDED), 0, 1))
    network.typical = typical
    for family, found in zip(network.families, probes, strict=True):
        own = float(np.median([*found.idle, *[typical] * _OWN_WEIGHT]))
        family.penalty = replace(
            family.penalty,
            inflation=max(1.0, own / K("D0",1.4)),
            crowding=network.crowding,
            least_gain=(K("FL0",0.01) + K("FL",0.2) * network.crowding) * found.explained,
        )


def _probe(family: AdditiveFamily, parents: Parents) -> Probe:
    proposer = Proposer(family)
    parents = climb(proposer, family, parents, PROBING_MOVES)
    explained = family.gain(parents, frozenset(family.edges(parents)))
    return Probe(parents, _idle_gains(proposer, family, parents), explained)


def _idle_gains(proposer: Proposer, family: AdditiveFamily, parents: Parents) -> Floats:
    candidates, screen, sources = family.candidates, proposer.screen, sorted(family.scope.sources)
    if len(candidates.signals) > FEW_SIGNALS:  # A shortlist is no fair sample.
        sources = np.linspace(0, len(candidates.signals) - 1, _CONTROLS).astype(int).tolist()
        screen = candidates.screen(sources)
    near = (screen.delays > 0) & (screen.delays <= _NEAR)
    best = screen.gains(proposer.leftover(parents, screen))[:, near].max(axis=1)
    tries = near.sum() * np.bincount(screen.sources)[screen.sources]
    by_chance = chdtri(screen.widths * family.response.freedom, 1 - 0.5 ** (1 / tries)) / 2
    used = {candidates.process(term.source) for term in parents} | {candidates.process(family.child)}
    idle = [source for source in sources if candidates.process(source) not in used]
    return np.array([(best / by_chance)[screen.sources == source].max() for source in idle])

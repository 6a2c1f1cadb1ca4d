"""Which sources each child may draw on: what the prior knowledge allows, and of many, the best."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from streamlearn.config.learning import Knowledge
from streamlearn.structure.ddin.additive import Scope
from streamlearn.structure.ddin.candidates import FEW_SIGNALS
from streamlearn.structure.ddin.network import Network
from streamlearn.structure.ddin.scout import Scout
from streamlearn.structure.ddin.shortlist import promises
from streamlearn.structure.series import Steps
from streamlearn.structure.work import Work

_SHORTLIST, _ADDED_LATER = 10, 4


def open_scopes(
    network: Network, children: Sequence[int], knowledge: Knowledge, work: Work
) -> None:
    """Bring other signals into the children's scopes, given the parents that they have so far.

    Doing it again adds a few that the first parents were hiding, by a cheaper test.
    """
    signals = network.candidates.signals
    again = any(network.families[child].scope.sources for child in children)
    most = len(signals) if len(signals) <= FEW_SIGNALS else _ADDED_LATER if again else _SHORTLIST
    for child, ranked in zip(children, _rankings(network, children, work, again), strict=True):
        family, target = network.families[child], signals[child].process
        allowed = (
            int(source)
            for source in ranked
            if signals[source].process == target
            or knowledge.allows(signals[source].process, target)
        )
        sources = family.scope.sources.union(islice(allowed, most)) - {child}
        family.scope = replace(family.scope, sources=sources)


def require(network: Network, source: str, target: str, due: Sequence[int]) -> None:
    """Put in the best term from one process to another, and keep that process there."""
    signals, options = network.candidates.signals, []
    sources = frozenset(s for s, signal in enumerate(signals) if signal.process == source)
    for family, parents in zip(network.families, network.parents, strict=True):
        if sources and family.response.signal.process == target:
            present = [t for t in family.edges(parents) if t.source in sources and t.current]
            terms = present or Scout(replace(family, scope=Scope(sources))).screened(parents)
            options += [(family.gain(parents, frozenset({t})), family.child, t) for t in terms]
    if options and (best := max(options))[1] in due:
        _, child, term = best
        scope = network.families[child].scope
        network.families[child].scope = Scope(scope.sources | sources, scope.required | {source})
        network.parents[child] |= {term}


def _rankings(
    network: Network, children: Sequence[int], work: Work, coarse: bool
) -> Sequence[Steps]:
    """For each child, the sources from the most promising to the least."""
    if len(network.children) <= FEW_SIGNALS or not children:
        return [np.array(network.children)] * len(children)
    return list(np.argsort(-promises(network, children, work, coarse), axis=1, kind="stable"))

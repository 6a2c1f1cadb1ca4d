"""Exact conditional mutual information, from a network's whole joint distribution."""

from itertools import combinations

import numpy as np

from benchmarks.known_networks import Network, both_ways
from streamlearn.config.learning import Cbl
from streamlearn.structure.counting import Information

EXACT = Cbl(threshold=1e-11)


class Oracle:
    def __init__(self, network: Network):
        self.index = {name: place for place, name in enumerate(sorted(network.parents))}
        self.variables = len(self.index)
        self.arcs = {(self.index[a], self.index[b]) for a, b in network.arcs}
        self.order = [self.index[name] for name in network.order]
        factors = []
        for name, parents in network.parents.items():
            factors += [network.tables[name], [self.index[n] for n in (*parents, name)]]
        self._joint = np.einsum(*factors, list(range(self.variables)))

    def _entropy(self, *variables):
        chances = self._joint.sum(axis=tuple(set(range(self.variables)) - set(variables)))
        return -(chances * np.log(chances)).sum()

    def information(self, x, y, given=()):
        h = self._entropy
        nats = h(x, *given) + h(y, *given) - h(x, y, *given) - h(*given)
        return Information(max(nats, 0.0), degrees=0.0, rows=10**15, cells=0)

    def pairwise(self):
        fields = np.zeros((4, self.variables, self.variables))
        for x, y in combinations(range(self.variables), 2):
            fields[:, x, y] = fields[:, y, x] = self.information(x, y)
        return fields


def marked(result):
    return result.arcs | both_ways(result.links)


def binary_network(**families):
    """Each keyword is a variable: (its parents' letters, its chance of being 1 given theirs)."""
    return Network(
        {name: list(parents) for name, (parents, _) in families.items()},
        {name: np.stack([1 - np.array(p), p], axis=-1) for name, (_, p) in families.items()},
    )


# The paper gives no parameters. These give the draft that it draws.
FIGURE_1 = binary_network(
    A=("", 0.5),
    B=("A", [0.2, 0.75]),
    C=("B", [0.3, 0.85]),
    D=("B", [0.15, 0.95]),
    E=("CD", [[0.05, 0.15], [0.35, 0.9]]),
)

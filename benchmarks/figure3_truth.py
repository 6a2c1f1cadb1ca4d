"""A random ground-truth DDIN at the settings of the paper's Figure 3, which gives no generator."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from streamlearn.config.learning import Link
from streamlearn.hmm.sensors import Floats, Sensor
from streamlearn.structure.ddin.distribution import Distribution
from streamlearn.structure.ddin.distribution.states import Emission, HiddenState, TableTransition
from streamlearn.structure.ddin.tables.rows import Keys, Lagged, assemble

HMMS, SLICES, STATES, SENSORS, LEVELS, EDGES, ALPHA = 10, 5, 5, 5, 5, 15, 2
_POOL_BITS = 16


class Truth(NamedTuple):
    distribution: Distribution
    edges: tuple[Link, ...]


@dataclass(frozen=True)
class DrawnTable:
    """With four parents a table has 10^9 rows, so a row's key picks it from a pool of draws."""

    columns: list[Lagged]
    pool: Floats

    def lookup(self, rows: Keys) -> Floats:
        mixed = (rows ^ (rows >> 29)) * np.uint64(0x9E3779B97F4A7C15)
        return self.pool.take((mixed >> (64 - _POOL_BITS)).astype(np.intp), axis=0)


def ground_truth(seed: int, transitions: float, emissions: float) -> Truth:
    """Every row of every table is drawn from a symmetric Dirichlet of the given weight."""
    generator = np.random.default_rng([seed, 3])
    names = [f"hmm{number}" for number in range(HMMS)]
    pairs = list(combinations(generator.permutation(HMMS).tolist(), 2))
    edges = sorted(pairs[pair] for pair in generator.choice(len(pairs), EDGES, replace=False))
    variables = {}
    for child, name in enumerate(names):
        columns = assemble(child, [source for source, target in edges if target == child], ALPHA)
        table = DrawnTable(columns, generator.dirichlet([transitions] * STATES, 2**_POOL_BITS))
        transition = TableTransition([(names[source], delay) for source, delay in columns], table)
        shares = generator.dirichlet([emissions] * LEVELS, (STATES, SENSORS))
        variables[name] = HiddenState(name, transition, Emission(name, np.arange(SENSORS), shares))
    levels = tuple(map(float, range(LEVELS)))
    sensors = [Sensor(f"o{number}", levels=levels, complete=True) for number in range(SENSORS)]
    distribution = Distribution(dict.fromkeys(names, sensors), variables, [], 1.0, 0.0)
    return Truth(distribution, tuple(Link(names[s], names[t]) for s, t in edges))

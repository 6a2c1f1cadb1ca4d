"""Bayesian networks to learn from, and the distance to them. Nothing here imports streamlearn."""

import gzip
import json
import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

Arc = tuple[Hashable, Hashable]


@dataclass
class Network:
    parents: dict[str, list[str]]
    tables: dict[str, np.ndarray]
    """P(variable | parents), with an axis for each parent and then the variable's own."""

    @property
    def arcs(self) -> set[Arc]:
        return {(parent, child) for child, parents in self.parents.items() for parent in parents}

    @property
    def order(self) -> list[str]:
        return list(TopologicalSorter(self.parents).static_order())

    def sample(self, rows: int, seed: int) -> pd.DataFrame:
        """Independent rows, with the columns shuffled."""
        random = np.random.default_rng(seed)
        columns = {}
        for name in self.order:
            chances = self.tables[name][tuple(columns[parent] for parent in self.parents[name])]
            columns[name] = (random.random((rows, 1)) > chances.cumsum(-1)[..., :-1]).sum(axis=1)
        return pd.DataFrame(columns)[random.permutation(list(columns))]


def read_bif(path: Path) -> Network:
    """A gzipped network in the form that the bnlearn repository uses."""
    text = gzip.decompress(path.read_bytes()).decode()
    declared = re.findall(r"variable (\S+) \{\s*type discrete \[ \d+ \] \{(.*?)\}", text)
    values = {name: _items(listed) for name, listed in declared}
    network = Network({}, {})
    for family, body in re.findall(r"probability \((.*?)\) \{(.*?)\}", text, re.DOTALL):
        child, *parents = _items(family.replace("|", ","))
        table = np.zeros([len(values[name]) for name in (*parents, child)])
        for given, chances in re.findall(r"(?:table|\((.*?)\))(.*?);", body):
            row = tuple(values[p].index(v) for p, v in zip(parents, _items(given), strict=True))
            table[row] = [float(chance) for chance in _items(chances)]
        network.parents[child], network.tables[child] = parents, table
    return network


def _items(listed: str) -> list[str]:
    return listed.replace(",", " ").split()


def random_network(
    size: int, arcs: int, seed: int, *, concentration: float = 0.5, most_levels: int = 4
) -> Network:
    """At most four parents each, and table rows drawn from a symmetric Dirichlet."""
    random = np.random.default_rng(seed)
    names = [f"v{number}" for number in random.permutation(size)]
    levels = dict(zip(names, random.integers(2, most_levels + 1, size), strict=True))
    parents: dict[str, list[str]] = {name: [] for name in names}
    for parent, child in random.permutation(list(combinations(names, 2)))[:arcs].tolist():
        if len(parents[child]) < 4:
            parents[child].append(parent)
    tables = {
        name: random.dirichlet([concentration] * levels[name], [levels[p] for p in parents[name]])
        for name in names
    }
    return Network(parents, tables)


def equivalence_class(arcs: Iterable[Arc]) -> set[Arc]:
    """Compelled arcs one way and reversible ones both ways, by Chickering's labelling (1995)."""
    parents: dict[Hashable, set[Hashable]] = {}
    for parent, child in arcs:
        parents.setdefault(child, set()).add(parent)
        parents.setdefault(parent, set())
    order = list(TopologicalSorter(parents).static_order())
    compelled: dict[Hashable, set[Hashable]] = {node: set() for node in order}
    for child in (node for node in order if parents[node]):
        last = max(parents[child], key=order.index)
        if compelled[last] - parents[child] or parents[child] - parents[last] - {last}:
            compelled[child] = parents[child]
        else:
            compelled[child] = compelled[last]
    forward = {(parent, child) for child in order for parent in parents[child]}
    return forward | {(b, a) for a, b in forward if a not in compelled[b]}


def both_ways(links: Iterable[Arc]) -> set[Arc]:
    return {arc for a, b in links for arc in ((a, b), (b, a))}


def distance(found: set[Arc], true_arcs: set[Arc]) -> int:
    """SHD: the pairs that are missing, extra or marked otherwise. `found` has links both ways."""
    return len(both_ways(found ^ equivalence_class(true_arcs))) // 2


def read_published(folder: Path) -> tuple[pd.DataFrame, set[Arc]]:
    """The sample in `folder`, and the arcs of the network that it came from."""
    edges = json.loads((folder / "truth.json").read_text())["edges"]
    return pd.read_csv(folder / "readings.csv"), {(e["source"], e["target"]) for e in edges}


def marks(graph) -> set[Arc]:
    """A streamlearn graph's edges, with the undirected ones both ways."""
    links = both_ways((e.source, e.target) for e in graph.edges if not e.directed)
    return links | {(edge.source, edge.target) for edge in graph.edges}

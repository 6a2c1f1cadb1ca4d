"""The score-based pass: from CBL's equivalence class to a better one."""

from collections.abc import Sequence

from streamlearn.structure.cbl.evidence import FamilyScore
from streamlearn.structure.cbl.imputation import Imputer
from streamlearn.structure.cbl.orders import improve
from streamlearn.structure.cbl.orientation import orient_by_knowledge
from streamlearn.structure.cbl.pattern import Constraints, Nodes, Pattern
from streamlearn.structure.cbl.phases import CblResult
from streamlearn.structure.counting import Samples

_IMPUTATION_ROUNDS = 3


def member_of(found: CblResult, size: int) -> list[Nodes]:
    """Each variable's parents in one network of the class."""
    graph = Pattern(size)
    for x, y in found.arcs | found.links:
        graph.join(x, y)
    for source, target in found.arcs:
        graph.orient(source, target)
    for x, y in sorted(found.links):
        if y in graph.linked(x):
            graph.orient(x, y)
            graph.apply_meek_rules()
    return [frozenset(parents) for parents in graph.parents]


def refine(samples: Samples, parents: list[Nodes], constraints: Constraints) -> list[Nodes]:
    """The best network found from this one. With missing values, this is stochastic EM."""
    if samples.codes.min(initial=0) >= 0:
        return improve(parents, FamilyScore(samples, parents), constraints)
    imputer = Imputer(samples)
    for _ in range(_IMPUTATION_ROUNDS):
        parents = refine(imputer.draw(parents), parents, constraints)
    return parents


def class_of(parents: Sequence[Nodes], constraints: Constraints) -> Pattern:
    """The network, with a direction only where its colliders or prior knowledge compel one."""
    graph = Pattern(len(parents))
    arcs = [(parent, child) for child, family in enumerate(parents) for parent in family]
    for parent, child in arcs:
        graph.join(parent, child)
    for parent, child in arcs:
        if parents[child] - graph.neighbours[parent] - {parent}:
            graph.orient(parent, child)
    orient_by_knowledge(graph, constraints)
    graph.apply_meek_rules()
    return graph

"""A graph from a table whose rows are independent samples, with no time."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd

from streamlearn.config.learning import Cbl
from streamlearn.config.settings import Settings
from streamlearn.errors import ConfigError, InputError
from streamlearn.graph import About, Edge, Graph, Node, State
from streamlearn.structure.cbl import learn_cbl
from streamlearn.structure.cbl.columns import Variable, to_variable
from streamlearn.structure.cbl.evidence import FamilyScore
from streamlearn.structure.cbl.pattern import Constraints, Nodes, Pair
from streamlearn.structure.cbl.refinement import class_of, member_of, refine
from streamlearn.structure.cbl.shortcuts import find_shortcuts
from streamlearn.structure.counting import Samples

_SENSOR = "value"
# Where binned measurements act on one another, what the bins hide shows as false edges.
_MOST_MEASUREMENTS = 2


def learn_static(table: pd.DataFrame, settings: Settings) -> Graph:
    """Run CBL on the columns, then the score-based pass unless the settings say not to."""
    variables = _variables(table, settings)
    constraints = _constraints([variable.name for variable in variables], settings)
    # A variable with no states takes part as a constant, which leaves every row usable.
    samples = Samples(np.array([v.codes if v.labels else v.codes * 0 for v in variables]))
    parents, arcs = _learn(samples, settings.cbl, constraints)
    while shortcuts := find_shortcuts(variables, parents, constraints):
        constraints = constraints._replace(forbidden=constraints.forbidden | shortcuts)
        parents, arcs = _learn(samples, settings.cbl, constraints)
    score = FamilyScore(samples, parents)
    edges = [
        Edge(
            variables[source].name,
            variables[target].name,
            directed=(source, target) in arcs,
            delay_s=0.0,
            delay_range_s=(0.0, 0.0),
            strength=round(_strength(samples, source, target, parents[target] - {source}), 4),
            confidence=round(score.chance_of_arc(source, target, parents[target] - {source}), 4),
            methods=["cbl"],
            summary=_summary(samples, variables, source, target),
        )
        for source, target in sorted((s, t) for t, family in enumerate(parents) for s in family)
    ]
    about = About(readings=sum(int((v.codes >= 0).sum()) for v in variables))
    return Graph(about=about, nodes=[_node(variable) for variable in variables], edges=edges)


def _learn(samples: Samples, cbl: Cbl, constraints: Constraints) -> tuple[list[Nodes], set[Pair]]:
    """Each variable's parents in one network of the class, and the arcs that all members have."""
    required, forbidden, places = constraints
    order = None if places is None else np.argsort(places).tolist()
    found = learn_cbl(samples, cbl, required=required, forbidden=forbidden, order=order)
    parents = member_of(found, samples.variables)
    if not cbl.score_pass:
        return parents, found.arcs
    parents = refine(samples, parents, constraints)
    return parents, class_of(parents, constraints).arcs()


def _variables(table: pd.DataFrame, settings: Settings) -> list[Variable]:
    """In order of name, so that the order of the columns cannot matter."""
    names = table.columns.map(str)
    if names.has_duplicates:
        raise InputError(f"two columns are named {names[names.duplicated()][0]!r}; rename one")
    inputs = settings.inputs
    variables = [
        to_variable(name, table.iloc[:, place], inputs.rule_for(name, _SENSOR).kind)
        for name, place in sorted((name, place) for place, name in enumerate(names))
        if inputs.resolve(name, _SENSOR)
    ]
    if not (variables and len(table)):
        raise InputError(
            "the table has nothing to learn from; it needs a row for each sample, "
            "and columns that inputs.include and inputs.exclude let through"
        )
    binned = [variable.name for variable in variables if variable.fine_codes is not None]
    unasked = [name for name in binned if inputs.rule_for(name, _SENSOR).kind == "auto"]
    if len(unasked) > _MOST_MEASUREMENTS:
        raise InputError(
            f"{len(unasked)} columns, such as {unasked[0]!r}, hold measurements, but --static "
            "is for discrete variables. If the rows are a time series, leave it out. If not, "
            'set inputs.sensors to {"*": {kind: number}} to accept a rougher graph from quantile '
            "bins, or give kind: category to columns of codes"
        )
    return variables


def _constraints(names: list[str], settings: Settings) -> Constraints:
    _check_names(names, settings)
    knowledge, ordering = settings.knowledge, settings.cbl.ordering
    index = {name: place for place, name in enumerate(names)}
    required = {(index[link.source], index[link.target]) for link in knowledge.required}
    forbidden = {(index[link.source], index[link.target]) for link in knowledge.forbidden}
    forbidden |= {(x, index[name]) for name in knowledge.uninfluenced for x in index.values()}
    places = [ordering.index(name) for name in names] if ordering else None
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for link in knowledge.required:
        sorter.add(link.target, link.source)
        if ordering and ordering.index(link.source) > ordering.index(link.target):
            raise ConfigError(
                f"the required edge {link.source} -> {link.target} goes against cbl.ordering; "
                "change one of the two"
            )
    try:
        sorter.prepare()
    except CycleError as error:
        raise ConfigError(
            f"the required edges form a cycle, {' -> '.join(error.args[1])}, "
            "which samples with no time cannot have; remove one of them"
        ) from None
    return Constraints(frozenset(required), frozenset(forbidden), places)


def _check_names(names: list[str], settings: Settings) -> None:
    ordering = settings.cbl.ordering
    for key, named in (("knowledge", settings.knowledge.processes), ("cbl.ordering", ordering)):
        if unknown := sorted(set(named) - set(names)):
            nearest = get_close_matches(unknown[0], names, n=1, cutoff=0)[0]
            raise ConfigError(
                f"{key} names {unknown[0]!r}, which is no column; the nearest is {nearest!r}"
            )
    if ordering and (wrong := [name for name in names if ordering.count(name) != 1]):
        raise ConfigError(
            f"cbl.ordering has {wrong[0]!r} {ordering.count(wrong[0])} times; "
            "list every column once"
        )


def _node(variable: Variable) -> Node:
    counts = np.bincount(variable.codes + 1)[1:].tolist()
    states = [
        State(label, f"{variable.name} is {label}", round(count / sum(counts), 4))
        for label, count in zip(variable.labels, counts, strict=True)
    ]
    return Node(variable.name, variable.status, [_SENSOR], states)


def _strength(samples: Samples, source: int, target: int, others: Collection[int]) -> float:
    """The share of what the other parents leave uncertain that `source` removes, less chance."""
    nats, degrees, rows, _ = samples.information(source, target, others)
    uncertainty = samples.information(target, target, others).nats
    if not (rows and uncertainty):
        return 0.0
    return min(max((nats - degrees / (2 * rows)) / uncertainty, 0.0), 1.0)


def _summary(samples: Samples, variables: Sequence[Variable], source: int, target: int) -> str:
    """The pair of values that adds most to the information between the two."""
    cause, effect = variables[source], variables[target]
    keys, counts = samples.tally((source, target))
    if not (cause.labels and effect.labels and len(keys)):
        return ""
    xs, ys = np.divmod(keys, samples.levels[target])
    then = counts / np.bincount(xs, counts)[xs]
    overall = np.bincount(ys, counts)[ys] / counts.sum()
    cell = np.argmax(counts * np.log(then / overall))
    return (
        f"when {cause.name} is {cause.labels[xs[cell]]}, "
        f"{effect.name} is {effect.labels[ys[cell]]} in {then[cell]:.1%} of rows, "
        f"against {overall[cell]:.1%} overall"
    )

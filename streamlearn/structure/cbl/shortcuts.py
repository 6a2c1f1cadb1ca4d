"""False edges that bins cause.

In a tight chain of measurements x - middle - y, a bin hides part of the middle, and x still tells
of y through that part. Given the middle in much finer bins, it no longer does.
"""

from collections.abc import Sequence

import numpy as np

from streamlearn.config.learning import Cbl
from streamlearn.structure.cbl.columns import Variable
from streamlearn.structure.cbl.independence import IndependenceTest
from streamlearn.structure.cbl.pattern import Constraints, Nodes, Pair
from streamlearn.structure.counting import Samples


def find_shortcuts(
    variables: Sequence[Variable], parents: Sequence[Nodes], constraints: Constraints
) -> set[Pair]:
    """The arcs that a finer view of a neighbouring measurement explains, each both ways."""
    measured = {node: v.fine_codes for node, v in enumerate(variables) if v.fine_codes is not None}
    if not measured:
        return set()
    samples = Samples(np.array([*(v.codes for v in variables), *measured.values()]))
    finer = {node: len(variables) + place for place, node in enumerate(measured)}
    test = IndependenceTest(samples, Cbl())

    def separates(middle: int, x: int, y: int) -> bool:
        verdict = test.judge(x, y, [finer.get(middle, middle)])
        return verdict.separated and verdict.reliable

    def lies_between(middle: int, x: int, y: int) -> bool:
        # A copy of one end separates the pair too, but that end then separates the copy.
        return separates(middle, x, y) and not (separates(x, middle, y) or separates(y, middle, x))

    arcs = {(parent, child) for child, family in enumerate(parents) for parent in family}
    edges = arcs | {(y, x) for x, y in arcs}
    return {
        arc
        for x, y in arcs - constraints.required
        for middle in measured.keys() - {x, y}
        if ((x, middle) in edges or (y, middle) in edges) and lies_between(middle, x, y)
        for arc in ((x, y), (y, x))
    }

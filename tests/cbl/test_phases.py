import numpy as np
import pytest

from benchmarks.known_networks import equivalence_class, random_network
from streamlearn.config.learning import Cbl
from streamlearn.structure.cbl import IndependenceTest, learn_cbl
from streamlearn.structure.cbl.pattern import Pattern
from streamlearn.structure.cbl.separation import Separator
from streamlearn.structure.counting import Samples
from tests.cbl.oracle import EXACT, FIGURE_1, Oracle, marked

A, B, C, D, E = range(5)


def small_oracles(count):
    for seed in range(count):
        size = 4 + seed % 4
        yield Oracle(random_network(size, size + seed % 5, seed, concentration=2, most_levels=3))


def test_each_phase_draws_the_papers_figure_1():
    found = learn_cbl(Oracle(FIGURE_1), EXACT)
    draft = {(A, B), (B, D), (B, E), (C, E)}
    assert set(found.phases["drafting"].edges) == draft
    assert set(found.phases["thickening"].edges) == draft | {(B, C), (D, E)}
    assert found.arcs == {(C, E), (D, E)}
    assert found.links == {(A, B), (B, C), (B, D)}
    assert found.phases["drafting"].tests == {0: 10}


@pytest.mark.parametrize(
    "procedure", ["try_to_separate_a", "try_to_separate_b", "try_every_subset"]
)
def test_each_procedure_separates_just_the_pairs_that_figure_1_leaves_apart(procedure):
    oracle, graph = Oracle(FIGURE_1), Pattern(5)
    for arc in oracle.arcs:
        graph.join(*arc)
    test = IndependenceTest(oracle, EXACT)
    separate = getattr(Separator(graph, test, test.closeness()), procedure)
    assert separate(B, E) == {C, D}
    assert separate(C, D) == {B}  # It has to drop the collider.
    assert [separate(*arc) for arc in oracle.arcs] == [None] * 5


def test_the_exhaustive_variant_recovers_the_class_of_random_networks():
    for oracle in small_oracles(150):
        found = learn_cbl(oracle, Cbl(threshold=EXACT.threshold, exhaustive=True))
        assert marked(found) == equivalence_class(oracle.arcs)


def test_a_known_order_recovers_every_arc_with_a_test_a_pair_in_each_phase():
    for oracle in small_oracles(60):
        found = learn_cbl(oracle, EXACT, order=oracle.order)
        assert (found.arcs, found.links) == (oracle.arcs, set())
        pairs = oracle.variables * (oracle.variables - 1) // 2
        assert found.phases["thickening"].tests.total() <= pairs
        assert found.phases["thinning"].tests.total() <= len(found.phases["thickening"].edges)


def test_knowledge_orients_and_what_follows_from_it_does_too():
    found = learn_cbl(Oracle(FIGURE_1), EXACT, forbidden=[(B, A)])
    assert found.arcs == {(A, B), (B, C), (B, D), (C, E), (D, E)}


def test_knowledge_overrules_the_tests():
    found = learn_cbl(Oracle(FIGURE_1), EXACT, required=[(E, A)], forbidden=[(B, C), (C, B)])
    assert (E, A) in found.arcs
    assert not marked(found) & {(A, E), (B, C), (C, B)}


def test_samples_with_missing_values_give_figure_1():
    codes = FIGURE_1.sample(20_000, seed=0)[list("ABCDE")].to_numpy().T.copy()
    codes[np.random.default_rng(0).random(codes.shape) < 0.2] = -1
    assert marked(learn_cbl(Samples(codes), Cbl())) == equivalence_class(Oracle(FIGURE_1).arcs)


def test_many_independent_variables_have_no_edge():
    found = learn_cbl(Samples(np.random.default_rng(0).integers(3, size=(300, 2000))), Cbl())
    assert not marked(found)


def test_a_condition_set_too_large_for_the_rows_cuts_no_strong_edge():
    """Two hubs are joined directly and through twelve others."""
    random = np.random.default_rng(0)
    first = random.integers(3, size=1500)
    second = (first + (random.random(1500) < 0.4)) % 3
    others = (first + second + random.choice(3, (12, 1500), p=[0.6, 0.2, 0.2])) % 3
    assert (0, 1) in learn_cbl(Samples(np.vstack([first, second, others])), Cbl()).links

"""With default settings, the graph of each small plant is exactly its true one."""

import pytest

from streamlearn import learn
from tests.structure.plants import confounded, loggers, responses, wiring
from tests.structure.truth import mistakes

PLANTS = [*confounded.PLANTS, *loggers.PLANTS, *responses.PLANTS, *wiring.PLANTS]


@pytest.mark.parametrize("make", PLANTS)
def test_the_graph_is_the_true_one(make, rng):
    plant = make(rng)
    assert mistakes(learn(plant.frame), plant) == []

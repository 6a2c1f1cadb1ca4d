import numpy as np
import pytest
from river import drift

from streamlearn.hmm.refits import Drift


@pytest.mark.parametrize("seed", range(10))
def test_it_first_fires_where_rivers_detector_does(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(np.repeat([0.0, rng.uniform(0.6, 2)], 60), 0.3).tolist()
    ours, theirs = Drift(), drift.PageHinkley(min_instances=1, delta=0.25, threshold=2, mode="up")
    expected = [theirs.update(value) or theirs.drift_detected for value in values].index(True)
    assert [ours.shows_in(value) for value in values].index(True) == expected

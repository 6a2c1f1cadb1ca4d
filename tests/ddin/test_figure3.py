from collections import defaultdict

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks import figure3
from benchmarks.figure3_truth import EDGES, SLICES, STATES, ground_truth
from streamlearn.hmm.process import fit_process


def test_states_that_do_not_last_are_found_from_several_noisy_sensors():
    drawn = ground_truth(0, 1.0, 1.0).distribution.sample(SLICES, 2_000)
    fit = fit_process(drawn.history.windows["hmm0"], drawn.history.starts)
    assert fit.hmm.states == STATES
    matches = fit.posterior.smoothed @ np.eye(STATES)[drawn.states["hmm0"].ravel()]
    assert matches[linear_sum_assignment(-matches)].sum() > 0.55 * matches.sum()


def test_a_small_trial_improves_with_data_and_is_plotted(tmp_path):
    truth = ground_truth(0, 1.0, 1.0)
    assert len(set(truth.edges)) == EDGES
    entropy, seconds = defaultdict(dict), defaultdict(dict)
    for method, size, nats, cpu_s in figure3.trial(truth, 0, [50, 400]):
        entropy[method][size], seconds[method][size] = [nats], [cpu_s]
    assert len(entropy) == 8
    assert all(by_size[50] > by_size[400] > [0] for by_size in entropy.values())
    figure3.plot(entropy, seconds, tmp_path / "figure.png")
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")

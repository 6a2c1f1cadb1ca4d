"""Whatever is streamed in, the probabilities are probabilities. Any warning is an error too."""

import numpy as np
import pandas as pd
import pytest

from streamlearn import OnlineHMM
from streamlearn.hmm.process import fit_process
from streamlearn.hmm.recent import window_of
from tests.hmm.streams import chain


def spell(rng, steps):
    """A stretch of one sensor's readings, of a random kind and size, with some missing."""
    size = rng.choice([1e-300, 1e-12, 1.0, 1.0, 1.0, 1e9, 1e300])
    noise, path = rng.standard_normal(steps), chain(rng, steps, rng.integers(2, 12))
    kinds = [
        np.full(steps, size),
        np.zeros(steps),
        size * noise,
        size * (5 * path + noise),
        size * path,
        1e9 + 1e-7 * noise,
        size * np.cumsum(noise),
        size * np.arange(steps),
        size * np.cumsum(noise > 1),
        np.where(noise > 2.3, size * noise, 0),
        np.where(noise > 2.3, 1.7e308 * np.sign(path - 0.5), noise),
        rng.poisson(0.2, steps) * 1.0,
        np.array([f"word {n}" for n in path * rng.integers(1, 4, steps)], object),
    ]
    values = kinds[rng.integers(len(kinds))]
    values[rng.random(steps) < rng.choice([0, 0, 0.2, 0.9, 1])] = np.nan
    return values


def spells(seed):
    rng = np.random.default_rng(seed)
    for steps in rng.choice([3, 40, 150, 600], 3):
        yield pd.DataFrame({f"s{n}": spell(rng, steps) for n in range(rng.integers(1, 4))})


@pytest.mark.parametrize("seed", range(60))
def test_the_online_model_stays_sound(seed):
    model = OnlineHMM(n_states=3 if seed % 5 == 0 else None)
    for frame in spells(seed):
        model.learn_many(frame)
        if probabilities := model.predict_proba_one(frame.iloc[0].to_dict()):
            assert sum(probabilities.values()) == pytest.approx(1)
        assert not model.current or 0 <= model.current[1] <= 1 + 1e-9
        assert not any("nan" in state.meaning or "inf" in state.meaning for state in model.states)


@pytest.mark.parametrize("seed", range(60))
def test_a_growing_window_is_always_fitted(seed):
    frames, fit = list(spells(seed)), None
    for count in range(1, len(frames) + 1):
        frame = pd.concat(frames[:count], ignore_index=True)
        fit = fit_process(window_of(frame), np.arange(len(frame)) % 500 == 0, fit)
        np.testing.assert_allclose(fit.posterior.smoothed.sum(axis=0), 1)

"""The distribution works out, a step at a time, just the features that the learner fitted to."""

import numpy as np
import pytest

from streamlearn.structure.ddin.candidates import Candidates
from streamlearn.structure.ddin.distribution.particles import Particles
from streamlearn.structure.ddin.distribution.views import View
from streamlearn.structure.ddin.score import CROSSING, LATELY, Term
from streamlearn.structure.series import MEMORY_VIEWS
from streamlearn.structure.signals import StateSignal
from tests.ddin.plants import drift, fitted, history_of

STEPS = 1_500


@pytest.mark.parametrize("kind", ["states", "smooth"])
def test_every_view_is_the_learners(kind):
    rng = np.random.default_rng(0)
    modes, level = rng.choice(3, STEPS, p=[0.2, 0.5, 0.3]), 7 + drift(rng, np.zeros(STEPS))
    _, [signal] = fitted(history_of({"p/s": modes if kind == "states" else level}))
    assert (
        isinstance(signal, StateSignal)
        == (Term(0, 0, LATELY) in signal.probes)
        == (kind == "states")
    )
    values = signal.path if kind == "states" else signal.values
    crossings = [Term(0, 0, CROSSING, threshold=30)] * (kind == "smooth")
    for term in [*signal.probes, *crossings, *(Term(0, 0, view) for view in MEMORY_VIEWS)]:
        view = View.of(term, signal)
        particles = Particles(np.zeros(1, int), 1, dict(view.inputs), rng)
        (move, _), seen = view.observing(None), []
        for value in values:
            particles.put(view.source, np.array([value]))
            move(particles)
            seen.append(particles.at(view.name, 0)[0].copy())
            particles.advance()
        # The learner centres a running mean once more, which moves it by a little.
        apart = np.transpose(seen) - Candidates([signal], [], 1).view(term)
        assert np.ptp(apart, axis=1).max() < 1e-3, term
        assert np.abs(apart).max() < 0.03, term

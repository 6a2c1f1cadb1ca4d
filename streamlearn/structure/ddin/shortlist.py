"""The screen's score test for many children against all sources, by way of their spectra.

Cut into frames, a correlation at every delay is one product for each frequency. With a dozen delays
that is a fifth of the work, which pays once there are many pairs to each series.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.candidates import Candidates
from streamlearn.structure.ddin.network import Network
from streamlearn.structure.ddin.score import Parents
from streamlearn.structure.ddin.screening import POOL, Screen, delays_up_to
from streamlearn.structure.series import Features, Steps, pooled
from streamlearn.structure.work import Nearby, Work

_CHILDREN_A_PRODUCT = 64
_TASKS, _MOST_SOURCES_A_TASK = 20, 16  # Wide products are quicker, but take more memory.
_FRAME = 4  # times the longest delay


class Correlator:
    """For some delays, counted in pools of steps.

    Spectra are (frequencies, real and imaginary, rows, frames). For frames this short, a matrix
    product is quicker than a fast Fourier transform.
    """

    def __init__(self, delays: range, pool: int) -> None:
        self.delays, self.pool, size = delays, pool, _FRAME * delays.stop
        self._hop = size - delays[-1]
        waves = np.fft.rfft(np.eye(size)).T
        self._forward = np.stack([waves.real, waves.imag], axis=1, dtype=np.float32)
        real, imaginary = (np.fft.irfft(unit * np.eye(len(waves)))[:, delays] for unit in (1, 1j))
        parts = [real, -imaginary, imaginary, real]  # of a product with a conjugate
        self._inverse = np.stack(parts, axis=1, dtype=np.float32).reshape(-1, len(delays)).T

    def spectra(self, rows: Features, *, later: bool) -> Features:
        """A `later` series' frames overlap: each runs on into the next by the longest delay."""
        length = self._hop + later * self.delays[-1]
        padded = np.pad(rows, ((0, 0), (0, -rows.shape[1] % self._hop + length - self._hop)))
        frames = sliding_window_view(padded, length, axis=1)[:, :: self._hop].reshape(-1, length)
        spectra: Features = self._forward[..., :length].reshape(-1, length) @ frames.T
        return spectra.reshape(len(self._forward), 2, len(rows), -1)

    def __call__(self, later: Features, earlier: Features) -> Features:
        """From spectra to sums of products (delays, later rows, earlier rows)."""
        products = later[:, :, None] @ earlier[:, None].swapaxes(3, 4)
        return np.tensordot(self._inverse, products.reshape(-1, *products.shape[3:]), 1)


def promises(
    network: Network, children: Sequence[int], work: Work, coarse: bool = False
) -> Features:
    """(children, sources): each source's best gain, less what its size and delay get by chance.

    A `coarse` test takes the near delays in pools too.
    """
    near, far, *_ = delays_up_to(network.candidates.max_delay)
    by_pool = {POOL: range(1, far.stop)} if coarse else {1: near, POOL: far}
    tests = [Correlator(delays, pool) for pool, delays in by_pool.items() if delays]
    batches = []
    for first in range(0, len(children), _CHILDREN_A_PRODUCT):
        some = children[first : first + _CHILDREN_A_PRODUCT]
        spectra = network.visit(work, "Screening", Nearby(_spectra_left, tests), some)
        widths = np.array([network.families[child].response.freedom for child in some])
        batches.append(
            (widths, [np.concatenate(each, axis=2) for each in zip(*spectra, strict=True)])
        )
    everyone = np.array(network.children)
    blocks = np.array_split(
        everyone, max(min(_TASKS, len(everyone)), len(everyone) // _MOST_SOURCES_A_TASK)
    )
    task = partial(_promise, network.candidates, tests, batches)
    return np.hstack(work("Screening", task, blocks))


def _spectra_left(
    tests: list[Correlator], family: AdditiveFamily, parents: Parents
) -> list[Features]:
    residuals = family.residuals(parents)
    return [test.spectra(pooled(residuals, test.pool), later=True) for test in tests]


def _promise(
    candidates: Candidates,
    tests: list[Correlator],
    batches: Sequence[tuple[Steps, list[Features]]],
    sources: Steps,
) -> Features:
    screen = Screen({s: candidates.signals[s] for s in sources.tolist()}, candidates.max_delay)
    best = np.full((sum(len(widths) for widths, _ in batches), len(screen.terms)), -np.inf, "f4")
    for place, test in enumerate(tests):
        rows = screen.rows if test.pool == 1 else screen.pooled_rows
        seen = test.spectra(rows, later=False)
        lateness = (
            2 * np.log(np.maximum(np.array(test.delays, "f4") * test.pool / 10, 1))[:, None, None]
        )
        gains = []
        for widths, spectra in batches:
            scores = np.square(test(spectra[place], seen))
            scores = np.add.reduceat(scores, np.cumsum(widths) - widths, axis=1)
            scores = np.add.reduceat(scores, screen.firsts, axis=2) / (2 * rows.shape[1])
            gains.append((scores - lateness).max(axis=0) - np.outer(widths, screen.widths))
        np.maximum(best, np.vstack(gains), out=best)
    return np.maximum.reduceat(best, np.searchsorted(screen.sources, sources), axis=1)

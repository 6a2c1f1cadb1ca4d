"""The screen's score test for many children against all sources, by way of their spectra.

Cut into frames, a correlation at every delay is one product for each frequency. With a dozen delays
that is a fifth of the work, which pays once there are many pairs to each series.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from streamlearn.structure.ddin.additive import AdditiveFamily
from streamlearn.structure.ddin.candidates import Candidates
from streamlearn.structure.ddin.network import Network
from streamlearn.structure.ddin.score import Parents
from streamlearn.structure.ddin.screening import POOL, Screen, delays_up_to
from streamlearn.structure.series import Features, Steps, pooled
from streamlearn.structure.work import Work

Spectra = NDArray[np.complex64]
"""(frequencies, rows, frames)"""

_SOURCES_A_TASK, _CHILDREN_A_PRODUCT = 32, 48
_FRAME = 4  # times the longest delay


def promises(
    network: Network, children: Sequence[int], work: Work, coarse: bool = False
) -> Features:
    """(children, sources): each source's best gain, less what its size and delay get by chance.

    A `coarse` test takes the near delays in pools too.
    """
    near, far, *_ = delays_up_to(network.candidates.max_delay)
    tests = {POOL: range(1, max(far.stop, 2))} if coarse else {1: near, POOL: far}
    tests = {pool: delays for pool, delays in tests.items() if delays}
    batches = []
    for first in range(0, len(children), _CHILDREN_A_PRODUCT):
        some = children[first : first + _CHILDREN_A_PRODUCT]
        spectra = network.visit(work, "Screening", partial(_spectra_left, tests), some)
        widths = np.array([network.families[child].response.freedom for child in some])
        batches.append((widths, [np.hstack(each) for each in zip(*spectra, strict=True)]))
    everyone = np.array(network.children)
    blocks = np.array_split(everyone, -(-len(everyone) // _SOURCES_A_TASK))
    task = partial(_promise, network.candidates, tests, batches)
    return np.hstack(work("Screening", task, blocks))


def _spectra_left(
    tests: dict[int, range], family: AdditiveFamily, parents: Parents
) -> list[Spectra]:
    residuals = family.residuals(parents)
    return [_spectra(pooled(residuals, pool), delays, True) for pool, delays in tests.items()]


def _promise(
    candidates: Candidates,
    tests: dict[int, range],
    batches: Sequence[tuple[Steps, list[Spectra]]],
    sources: Steps,
) -> Features:
    screen = Screen({s: candidates.signals[s] for s in sources.tolist()}, candidates.max_delay)
    best = np.full((sum(len(widths) for widths, _ in batches), len(screen.terms)), -np.inf, "f4")
    for test, (pool, delays) in enumerate(tests.items()):
        rows = screen.rows if pool == 1 else screen.pooled_rows
        seen = _spectra(rows, delays, False).conj().swapaxes(1, 2)
        lateness = 2 * np.log(np.maximum(np.array(delays, "f4") * pool / 10, 1))[:, None, None]
        gains = []
        for widths, spectra in batches:
            scores = np.square(_correlations(spectra[test] @ seen, delays))
            scores = np.add.reduceat(scores, np.cumsum(widths) - widths, axis=1)
            scores = np.add.reduceat(scores, screen.firsts, axis=2) / (2 * rows.shape[1])
            gains.append((scores - lateness).max(axis=0) - np.outer(widths, screen.widths))
        np.maximum(best, np.vstack(gains), out=best)
    return np.maximum.reduceat(best, np.searchsorted(screen.sources, sources), axis=1)


def _frame(delays: range) -> int:
    return 2 * int(fft.next_fast_len(_FRAME * delays.stop // 2, real=True))


def _spectra(rows: Features, delays: range, overlapping: bool) -> Spectra:
    """A child's frames are `overlapping`: each runs on into the next by the longest delay."""
    size, steps = _frame(delays), rows.shape[1]
    hop = size - delays[-1]
    padded = np.pad(rows, ((0, 0), (0, -steps % hop + delays[-1])))
    frames = sliding_window_view(padded, size, axis=1)[:, ::hop, : size if overlapping else hop]
    return np.ascontiguousarray(fft.rfft(frames, size).transpose(2, 0, 1))


def _correlations(products: Spectra, delays: range) -> Features:
    """The inverse transform along the first axis, at these delays alone."""
    size, count = _frame(delays), len(products)
    waves = (fft.irfft(unit * np.eye(count), size)[:, delays].T.astype("f4") for unit in (1, 1j))
    of_real, of_imaginary = waves
    flat = products.reshape(count, -1).view(np.float32)
    correlations = (of_real @ flat)[:, ::2] + (of_imaginary @ flat)[:, 1::2]
    shaped: Features = correlations.reshape(len(delays), *products.shape[1:])
    return shaped

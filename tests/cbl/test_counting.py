import tracemalloc
from collections import Counter
from itertools import combinations, permutations
from math import log

import numpy as np
import pytest

from streamlearn.structure.counting import Samples


def plain_information(codes, x, y, given):
    rows = [row for row in codes[[*given, x, y]].T.tolist() if min(row) >= 0]
    cells = Counter((tuple(row[:-2]), row[-2], row[-1]) for row in rows)
    with_x = Counter((tuple(row[:-2]), row[-2]) for row in rows)
    with_y = Counter((tuple(row[:-2]), row[-1]) for row in rows)
    strata = Counter(tuple(row[:-2]) for row in rows)
    total = sum(
        n * log(n * strata[s] / (with_x[s, a] * with_y[s, b])) for (s, a, b), n in cells.items()
    )
    return total / len(rows), len(rows), len(cells)


def related_codes(variables, levels, missing):
    random = np.random.default_rng(0)
    codes = (random.integers(levels, size=500) + random.integers(2, size=(variables, 500))) % levels
    return np.where(random.random(codes.shape) < missing, -1, codes)


@pytest.mark.parametrize("missing", [0, 0.01])
@pytest.mark.parametrize(
    ("levels", "given"), [(2, 0), (3, 2), (3, 5), (13, 0), (13, 1), (5, 6), (300, 1), (4, 40)]
)
def test_information_matches_a_plain_count(levels, given, missing):
    codes = related_codes(given + 2, levels, missing)
    codes[4:] = np.minimum(codes[4:], np.where(np.arange(500) < 20, levels, 0))
    found = Samples(codes).information(1, 0, range(2, given + 2))
    expected = plain_information(codes, 0, 1, range(2, given + 2))
    assert (found.nats, found.rows, found.cells) == pytest.approx(expected)


def test_pairwise_agrees_with_one_pair_at_a_time():
    codes = np.vstack([related_codes(2, levels, 0.1) for levels in (1, 3, 20)])
    fields = Samples(codes).pairwise()
    for x, y in combinations(range(6), 2):
        assert fields[:, y, x] == pytest.approx(Samples(codes).information(x, y))


def test_degrees_are_the_textbook_number_in_a_full_table():
    codes = np.random.default_rng(0).integers([[3], [4], [2]], size=(3, 5000))
    assert Samples(codes).information(0, 1, [2]).degrees == pytest.approx(2 * 3 * 2, rel=0.01)


def test_degrees_are_the_mean_statistic_over_every_shuffle_of_a_sparse_table():
    x, y = [0, 0, 0, 0, 1, 1, 2], [0, 0, 0, 0, 0, 1, 2]
    shuffles = [plain_information(np.array([x, p]), 0, 1, [])[0] for p in set(permutations(y))]
    assert Samples(np.array([x, y])).information(0, 1).degrees == pytest.approx(
        2 * 7 * np.mean(shuffles)
    )


def test_a_pair_never_seen_together_has_no_information():
    assert Samples(np.array([[0, 1, -1, -1], [-1, -1, 0, 1]])).information(0, 1) == (0, 0, 0, 0)


def test_memory_follows_the_rows():
    samples = Samples(np.random.default_rng(0).integers(1000, size=(12, 2000)))
    samples.information(0, 1, [2])
    tracemalloc.start()
    samples.information(0, 1, range(2, 12))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * samples.codes.nbytes

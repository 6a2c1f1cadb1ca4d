"""How close `learn --static` gets to known networks, and its CPU time beside other libraries'.

    python -m benchmarks.networks FOLDER

FOLDER has a folder for each network, holding NAME.bif.gz, or readings.csv and truth.json, or all
three. The timings need the "peers" extra. The exit status is 1 if a target is missed.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.known_networks import (
    Arc,
    distance,
    marks,
    random_network,
    read_bif,
    read_published,
)
from streamlearn.config.learning import Cbl
from streamlearn.config.settings import Settings
from streamlearn.structure.static import learn_static

ROWS = 10_000
DEFAULT, CBL_ALONE = Settings(), Settings(cbl=Cbl(score_pass=False))
TARGETS = {"alarm, published": 4, "alarm, fresh": 2, "child, published": 2, "hepar2, published": 40}

Case = tuple[pd.DataFrame, set[Arc]]


def cases(folder: Path, seeds: range) -> Iterator[tuple[str, list[Case]]]:
    for path in sorted(folder.glob("*/readings.csv")):
        table, arcs = read_published(path.parent)
        yield f"{path.parent.name}, published", [(table, arcs)]
        holes = [np.random.default_rng(seed).random(table.shape) < 0.1 for seed in seeds]
        yield f"{path.parent.name}, 10% missing", [(table.mask(where), arcs) for where in holes]
    for path in sorted(folder.glob("*/*.bif.gz")):
        network = read_bif(path)
        yield f"{path.parent.name}, fresh", [(network.sample(ROWS, s), network.arcs) for s in seeds]
    for concentration in (0.2, 0.5, 2.0):
        networks = [random_network(30, 45, seed, concentration=concentration) for seed in seeds]
        yield f"random, Dirichlet {concentration}", [(n.sample(ROWS, 0), n.arcs) for n in networks]


def report_accuracy(folder: Path, seeds: range) -> bool:
    print(f"{'Median SHD':24}{'CBL alone':>10}{'default':>9}{'target':>8}  each sample")
    met = True
    for name, samples in cases(folder, seeds):
        alone, default = (
            [distance(marks(learn_static(table, settings)), arcs) for table, arcs in samples]
            for settings in (CBL_ALONE, DEFAULT)
        )
        met &= median(default) <= TARGETS.get(name, np.inf)
        print(
            f"{name:24}{median(alone):10}{median(default):9}{TARGETS.get(name, ''):>8} ", *default
        )
    return met


def cpu_seconds(*calls: Callable[[], object]) -> list[float]:
    """The median time of each, taking turns, after a first call that is not counted."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(8):
        for call, taken in zip(calls, times, strict=True):
            start = time.process_time()
            call()
            taken.append(time.process_time() - start)
    return [median(taken[1:]) for taken in times]


def report_times(table: pd.DataFrame) -> bool:
    import pybnesian
    from causallearn.search.ConstraintBased.PC import pc

    array, categories = table.to_numpy(), table.astype(str).astype("category")
    alone, climbing, default, peer_pc = cpu_seconds(
        lambda: learn_static(table, CBL_ALONE),
        lambda: pybnesian.hc(categories, pybnesian.DiscreteBNType(), None, "bic", ["arcs"]),
        lambda: learn_static(table, DEFAULT),
        lambda: pc(array, 0.05, "chisq", show_progress=False),
    )
    print("\nCPU seconds on ALARM")
    met = True
    for name, ours, peer, theirs, target in (
        ("CBL alone", alone, "pybnesian hill climbing", climbing, 0.5),
        ("default", default, "causal-learn PC", peer_pc, 0.1),
    ):
        met &= ours <= target * theirs
        print(f"{name} {ours:.3f}, {peer} {theirs:.3f}: ratio {ours / theirs:.3f}, target {target}")
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=5, help="samples of each network")
    arguments = parser.parse_args()
    if not (arguments.folder / "alarm" / "readings.csv").exists():
        parser.error(f"{arguments.folder} has no alarm/readings.csv")
    met = report_accuracy(arguments.folder, range(arguments.seeds))
    if find_spec("pybnesian") and find_spec("causallearn"):
        with threadpool_limits(1):
            met &= report_times(read_published(arguments.folder / "alarm")[0])
    else:
        print('\nNo timings were taken. For them, run: pip install ".[peers]"')
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())

"""Tables 1 and 2 of Cheng, Bell and Liu, rerun on ALARM and printed beside the paper's.

python -m benchmarks.alarm_tables FOLDER    (which holds alarm/alarm.bif.gz)
"""

import argparse
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.known_networks import Arc, Network, both_ways, read_bif
from streamlearn.config.learning import Cbl
from streamlearn.structure.cbl import CblResult, learn_cbl
from streamlearn.structure.counting import Samples

SEEDS = (1, 2, 3)
PAPER = Cbl(threshold=0.003)
PHASES = {"I": ["drafting"], "II": ["thickening"], "III": ["thinning", "orienting"]}
TESTS = ["0", "1", "2", "3", "4+", "tests"]
PAPER_TABLE_1 = {
    "I": [36, 13, 3, 666, 48, 0, 0, 0, 714, "22.0 min"],
    "II": [51, 1, 6, 0, 128, 81, 25, 7, 241, "11.0 min"],
    "III": [46, 1, 1, 0, 27, 43, 31, 12, 113, "5.0 min"],
}
PAPER_TABLE_2 = {
    "dataset1": [1, 1, 4, 0, 666, 203, 124, 56, 19, 1068, "38.0 min"],
    "dataset2": [1, 0, 4, 1, 666, 209, 88, 55, 15, 1033, "35.2 min"],
    "dataset3": [3, 0, 5, 0, 666, 181, 84, 43, 12, 986, "32.3 min"],
}


class TimedSamples(Samples):
    """Notes the clock as each conditional test starts, since the learner reads no clock."""

    def __init__(self, codes: np.ndarray) -> None:
        self.clock = [time.process_time()]
        super().__init__(codes)

    def information(self, x, y, given=()):
        if given:
            self.clock.append(time.process_time())
        return super().information(x, y, given)


class Run(NamedTuple):
    found: CblResult
    truth: set[Arc]
    clock: list[float]
    """At the start, at each conditional test, and at the end."""


def run(network: Network, seed: int, settings: Cbl, *, ordered: bool = False) -> Run:
    table = network.sample(10_000, seed)
    index = {name: place for place, name in enumerate(table)}
    order = [index[name] for name in network.order] if ordered else None
    samples = TimedSamples(table.to_numpy().T)
    found = learn_cbl(samples, settings, order=order)
    clock = [*samples.clock, time.process_time()]
    return Run(found, {(index[a], index[b]) for a, b in network.arcs}, clock)


def missing_and_extra(edges: list[Arc], truth: set[Arc]) -> list[int]:
    found, true = both_ways(edges), both_ways(truth)
    return [len(true - found) // 2, len(found - true) // 2]


def by_size(found: CblResult, phases: list[str]) -> list[int]:
    sizes = Counter(min(size, 4) for p in phases for size in found.phases[p].tests.elements())
    return [*(sizes[size] for size in range(5)), sizes.total()]


def print_row(label: str, cells: list[object]) -> None:
    print(f"{label:22}" + "".join(f"{cell:>8}" for cell in cells[:-1]) + f"{cells[-1]:>10}")


def print_table_1(result: Run) -> None:
    print_row("Table 1", ["edges", "missing", "extra", *TESTS, "time"])
    done, start = 0, result.clock[0]
    for label, phases in PHASES.items():
        edges, tests = result.found.phases[phases[-1]].edges, by_size(result.found, phases)
        done += tests[-1] - tests[0]
        start, taken = result.clock[done + 1], result.clock[done + 1] - start
        errors = missing_and_extra(edges, result.truth)
        print_row(f"{label:4}paper, dataset1", PAPER_TABLE_1[label])
        print_row(
            f"    ours, seed {SEEDS[0]}", [len(edges), *errors, *tests, f"{taken * 1e3:.1f} ms"]
        )


def table_2_row(result: Run) -> list[object]:
    found, truth, clock = result
    return [
        *missing_and_extra(found.phases["orienting"].edges, truth),
        len(both_ways(found.links) & truth),
        sum((target, source) in truth for source, target in found.arcs),
        *by_size(found, list(found.phases)),
        f"{(clock[-1] - clock[0]) * 1e3:.1f} ms",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    network = read_bif(parser.parse_args().folder / "alarm" / "alarm.bif.gz")
    print("The paper samples three sets of ALARM's parameters. We have one, and use three seeds.")
    print("Columns 0 to 4+ count tests by the size of the condition-set. M.O. and W.O. are true")
    print("edges with a missing or a wrong orientation; four of ALARM's cannot be oriented.\n")
    run(network, SEEDS[0], PAPER)  # Compiles, so that the rest can be timed.
    print_table_1(run(network, SEEDS[0], PAPER))
    print()
    print_row("Table 2", ["missing", "extra", "M.O.", "W.O.", *TESTS, "time"])
    for name, cells in PAPER_TABLE_2.items():
        print_row(f"paper, {name}", cells)
    for name, settings, ordered in (
        ("epsilon 0.003", PAPER, False),
        ("default test", Cbl(), False),
        ("exhaustive", Cbl(exhaustive=True), False),
        ("order known", Cbl(), True),
    ):
        for seed in SEEDS:
            result = run(network, seed, settings, ordered=ordered)
            print_row(f"{name}, seed {seed}", table_2_row(result))


if __name__ == "__main__":
    main()

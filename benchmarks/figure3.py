"""Figure 3 of Ajoodha and Rosman: relative entropy to a known DDIN, and time, by sample size.

python -m benchmarks.figure3 [--out docs/figure3.png]
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from benchmarks.figure3_truth import ALPHA, SLICES, STATES, Truth, ground_truth
from streamlearn.config.learning import Ddin, Knowledge, Link
from streamlearn.config.settings import Settings
from streamlearn.history import History
from streamlearn.hmm.process import fit_process
from streamlearn.structure import learn_structure
from streamlearn.structure.ddin.distribution import Distribution, distribution_of
from streamlearn.structure.ddin.tables import learn_tables
from streamlearn.structure.signals import signals_of

SIZES = (50, 100, 200, 500, 1_000, 2_000, 5_000, 10_000)
TEST_SHARE = 0.2
PARTICLES, TRUTHS_PARTICLES = 64, 512
DEFAULT, BIC = "streamlearn's default", "BIC search"

Results = dict[str, dict[int, list[float]]]
"""By method and size, a value for each trial."""


def papers_methods(truth: Truth) -> dict[str, Settings]:
    def tables(required: tuple[Link, ...] = (), **chosen: object) -> Settings:
        ddin = Ddin(family="tables", alpha=ALPHA, **chosen)
        return Settings(ddin=ddin, knowledge=Knowledge(required=required))

    gess = {"max_iterations": 50, "restarts": 5, "tabu_length": 10, "max_parameters": 5_000}
    return {
        "Random structure": tables(structure="random"),
        "No structure": tables(structure="required"),
        "Spanning tree": tables(structure="tree"),
        "In-degree 1": tables(max_parents=1, **gess),
        BIC: tables(**gess),
        "AIC search": tables(score="aic", **gess),
        "True structure": tables(truth.edges, structure="required"),
    }


def sequences(history: History, first: int, last: int) -> History:
    rows = slice(first * SLICES, last * SLICES)
    windows = {
        process: tuple(replace(column, values=column.values[rows]) for column in window)
        for process, window in history.windows.items()
    }
    return History(history.step_s, history.times[rows], history.starts[rows], windows)


def learned(truth: Truth, train: History) -> Iterator[tuple[str, object, Distribution, float]]:
    """Each method's structure, distribution and CPU seconds. The paper's share their HMMs."""
    began = time.process_time()
    fits = {p: fit_process(w, train.starts, states=STATES) for p, w in train.windows.items()}
    signals = [s for p, fit in fits.items() for s in signals_of(p, fit)]
    hmm_s = time.process_time() - began
    for method, settings in papers_methods(truth).items():
        began = time.process_time()
        network = learn_tables(signals, settings, train.step_s)
        distribution = distribution_of(train, fits, network)
        structure = frozenset(network.parents.items())
        yield method, structure, distribution, hmm_s + time.process_time() - began
    began = time.process_time()
    model = learn_structure(train, Settings())
    distribution = distribution_of(train, model.processes, model.network, model.graph.edges)
    yield DEFAULT, DEFAULT, distribution, time.process_time() - began


def trial(truth: Truth, seed: int, sizes: list[int]) -> Iterator[tuple[str, int, float, float]]:
    """Each method's relative entropy in nats a sequence, and its seconds, at each size.

    A size's sequences are among the next size's, so the truth scores each one only once.
    """
    tests = [round(TEST_SHARE * size) for size in sizes]
    drawn = truth.distribution.sample(SLICES, sizes[-1], seed=seed).history
    true_nats = np.cumsum(
        [
            truth.distribution.log_likelihood(sequences(drawn, *part), TRUTHS_PARTICLES)
            for part in pairwise([0, *tests])
        ]
    )
    for size, test, best in zip(sizes, tests, true_nats, strict=True):
        train, nats = sequences(drawn, tests[-1], tests[-1] + size - test), {}
        for method, structure, distribution, seconds in learned(truth, train):
            if structure not in nats:
                nats[structure] = distribution.log_likelihood(sequences(drawn, 0, test), PARTICLES)
            yield method, size, (best - nats[structure]) / test, seconds


def plot(entropy: Results, seconds: Results, path: Path) -> None:
    figure = Figure(figsize=(11, 4.6), layout="constrained")
    labels = "Relative entropy (nats a sequence)", "CPU time to learn (s)"
    for axes, results, label in zip(figure.subplots(1, 2), (entropy, seconds), labels, strict=True):
        for (method, by_size), marker in zip(results.items(), "sx^+1vDo", strict=True):
            sizes, trials = list(by_size), np.array(list(by_size.values()))
            mean, error = trials.mean(axis=1), trials.std(axis=1) / np.sqrt(trials.shape[1])
            style = {"color": "black", "linewidth": 2} if method == DEFAULT else {"linewidth": 1}
            [line] = axes.loglog(sizes, mean, marker=marker, label=method, **style)
            axes.fill_between(sizes, mean - error, mean + error, color=line.get_color(), alpha=0.15)
        axes.set(xlabel="Sequences, of which a fifth are held out", ylabel=label)
        axes.grid(which="both", alpha=0.2)
    figure.axes[0].legend(frameon=False)
    figure.savefig(path, dpi=110)


def print_table(title: str, results: Results) -> None:
    print(f"\n{title:<24}", *(f"{size:>7,}" for size in results[BIC]))
    for method, by_size in results.items():
        print(f"{method:<24}", *(f"{np.mean(trials):7.2f}" for trials in by_size.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("docs/figure3.png"))
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--transitions", type=float, default=1.0, help="their Dirichlet's weight")
    parser.add_argument("--emissions", type=float, default=1.0, help="their Dirichlet's weight")
    given = parser.parse_args()
    entropy: Results = defaultdict(lambda: defaultdict(list))
    seconds: Results = defaultdict(lambda: defaultdict(list))
    with threadpool_limits(1):
        warming = ground_truth(0, given.transitions, given.emissions)
        list(trial(warming, 0, [SIZES[0]]))  # Loading the kernels is not to be timed.
        for seed in range(given.trials):
            truth = ground_truth(seed, given.transitions, given.emissions)
            for method, size, nats, cpu_s in trial(truth, seed, sorted(given.sizes)):
                entropy[method][size].append(nats)
                seconds[method][size].append(cpu_s)
            print(f"Trial {seed + 1} of {given.trials}", flush=True)
    print_table("Relative entropy", entropy)
    print_table("CPU seconds", seconds)
    ours, papers = (np.array(entropy[method][max(given.sizes)]) for method in (DEFAULT, BIC))
    print(
        f"\nAt the largest sample, the default has {ours.mean() / papers.mean():.3f} of the BIC "
        f"search's relative entropy (from {min(ours / papers):.3f} to {max(ours / papers):.3f} "
        "in single trials). The target is at most 1.05."
    )
    plot(entropy, seconds, given.out)


if __name__ == "__main__":
    main()

"""How well questions are answered, as a Markdown table of targets and figures.

    python -m benchmarks.questions [why | forecast | cuts | steady | speed]...
        [--recording FILE]... [--steady FILE]... [--seed N]

A --recording is forecast. A --steady file has one-minute steps, and nothing wrong in it.
The exit status is 1 if a target is missed.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.accuracy.table import Row, print_table
from benchmarks.questions import cuts, losses, origins
from benchmarks.questions.plants import random_plant, run
from benchmarks.questions.speed import speed_rows
from streamlearn import Pipeline, files
from streamlearn.config.files import FileOptions
from streamlearn.simulate import load_plant, plant_names

_DISTURBANCES, _STEADY_PLANTS, _TWO_WEEKS = 100, 3, 20_160


def _plants(seed: int, made_up: int):
    shipped = {name: load_plant(name).description for name in plant_names()}
    return shipped | {f"random {n + 1}": random_plant(seed + n) for n in range(made_up)}


def _read(path: Path):
    pipeline = Pipeline(bounded=False, live=False)
    for piece in files.read([path], FileOptions()):
        pipeline.add(piece)
    return pipeline.history()


def why_rows(arguments):
    plants = _plants(arguments.seed, 6).values()
    outcomes = [
        origins.outcome(case)
        for number, plant in enumerate(plants)
        for case in origins.cases(plant, arguments.seed + number, _DISTURBANCES // len(plants))
    ]

    def share(method, top, among=outcomes):
        return np.mean([outcome.ranks[method] < top for outcome in among])

    for top, place, least in (1, "first", 0.8), (3, "in the top three", 0.95):
        found = share("why", top)
        yield Row(f"`why`: origin {place}", f"≥ {least:.0%}", f"{found:.0%}", found >= least)
        upstream = share("why", top, [outcome for outcome in outcomes if outcome.downstream])
        yield Row("  where the origin is another process", "", f"{upstream:.0%}")
        for rival in "earliest", "earliest upstream":
            best = max(share((rival, steps), top) for steps in origins.LOOKS_BACK)
            yield Row(f"  whatever changed {rival}", "", f"{best:.0%}")


def forecast_rows(arguments):
    def row(name, history, target):
        alone, unlinked, found = losses.losses(history)
        figure = f"{found:.3f} against {alone:.3f} ({unlinked:.3f} with no edge)"
        return found < alone, Row(
            f"Log-loss, {name}", target, figure, found < alone if target else None
        )

    for name, plant in _plants(arguments.seed, 2).items():
        yield row(name, run(plant, arguments.seed, plant.steps_in(plant.duration))[0], "lower")[1]
    wins = 0
    for path in arguments.recording:
        won, shown = row(f"{path.parent.name}/{path.name}", _read(path), "")
        wins += won
        yield shown
    if total := len(arguments.recording):
        yield Row("Recordings with a lower log-loss", "≥ 2", f"{wins} of {total}", wins >= 2)


def cuts_rows(arguments):
    plants = _plants(arguments.seed, 3).values()
    found = [cut for plant in plants for cut in cuts.cuts(plant, arguments.seed)]
    misses = [cut.misses for cut in found if cut.misses is not None]
    prompt = sum(count <= 5 for count in misses)
    figure = f"{prompt} of {len(found)}"
    yield Row("Cut links alerted within five misses", "all", figure, prompt == len(found))
    yield Row("  later", "", ", ".join(f"after {n}" for n in sorted(misses) if n > 5) or "none")
    never = [cut.in_graph for cut in found if cut.misses is None]
    yield Row("  never", "", f"{len(never)}, of which the graph had {sum(never)}")


def steady_rows(arguments):
    counts = [
        len(alerts)
        for seed in range(arguments.seed, arguments.seed + _STEADY_PLANTS)
        for alerts in cuts.false_alerts(run(random_plant(seed), seed, _TWO_WEEKS)[0])
    ]
    figure = ", ".join(map(str, counts))
    yield Row("False alerts in each week, 20 processes", "≤ 1", figure, max(counts) <= 1)
    for path in arguments.steady:
        most = max(map(len, cuts.false_alerts(_read(path))))
        yield Row(
            f"False alerts in a week, {path.parent.name}/{path.name}", "≤ 1", str(most), most <= 1
        )


def main() -> int:
    parts = {"why": why_rows, "forecast": forecast_rows, "cuts": cuts_rows, "steady": steady_rows}
    parts["speed"] = speed_rows
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default all")
    parser.add_argument("--recording", type=Path, action="append", default=[], metavar="FILE")
    parser.add_argument("--steady", type=Path, action="append", default=[], metavar="FILE")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part {min(unknown)}")
    chosen = arguments.parts or parts
    return 0 if print_table(row for name in chosen for row in parts[name](arguments)) else 1


if __name__ == "__main__":
    raise SystemExit(main())

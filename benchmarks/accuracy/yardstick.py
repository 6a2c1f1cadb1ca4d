"""The yardstick's scenarios, scorer and peers' results, used where they lie."""

import argparse
import importlib
import json
import re
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from streamlearn.graph import Graph

PROCESSES, STEPS = 18, 10_080

Truth = dict[str, Any]


@dataclass(frozen=True)
class Yardstick:
    shared: Path
    """Holds yardstick/ and data/."""

    def module(self, name: str) -> ModuleType:
        folder = str(self.shared / "yardstick")
        if folder not in sys.path:
            sys.path.append(folder)
        return importlib.import_module(name)

    def scenario(self, name: str, seed: int, processes: int = PROCESSES, steps: int = STEPS) -> Any:
        make = self.module("scenarios").SCENARIOS[name]
        return make(np.random.default_rng(seed), processes, steps)

    def write(self, scenario: Any, folder: Path) -> Truth:
        """Leaves readings.csv and truth.json in `folder`."""
        self.module("scenarios").write(scenario, folder)
        return read_truth(folder)

    def score(self, graph: Graph, truth: Truth) -> dict[str, float]:
        figures: dict[str, float] = self.module("score").score(json.loads(graph.to_json()), truth)
        return figures

    def best_peer(self, name: str) -> float:
        """The best F1 in the row of PEERS.md for a scenario or a recording."""
        in_peer_column: list[bool] = []
        for line in (self.shared / "yardstick" / "PEERS.md").read_text().splitlines():
            first, *cells = (cell.strip() for cell in line.strip("|").split("|"))
            if first in ("Scenario", "Set"):
                in_peer_column = [cell.startswith("`") for cell in cells]
            elif first == f"`{name}`":
                results = (cell for cell, peer in zip(cells, in_peer_column, strict=True) if peer)
                return max(float(f1[0]) for cell in results if (f1 := re.match(r"\d\.\d+", cell)))
        raise LookupError(f"PEERS.md has no row for {name}")


def read_truth(folder: Path) -> Truth:
    truth: Truth = json.loads((folder / "truth.json").read_text())
    return truth


def parse_command(description: str | None, rows: Collection[str]) -> tuple[Yardstick, list[str]]:
    """The folder and the rows that the command line names."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shared", type=Path, help="the folder that holds yardstick/ and data/")
    parser.add_argument("rows", nargs="*", help=f"by default all: {', '.join(rows)}")
    arguments = parser.parse_args()
    if not (arguments.shared / "yardstick" / "scenarios.py").exists():
        parser.error(f"{arguments.shared} has no yardstick/scenarios.py")
    if unknown := [row for row in arguments.rows if row not in rows]:
        parser.error(f"there is no row {unknown[0]}; choose from {', '.join(rows)}")
    return Yardstick(arguments.shared.resolve()), arguments.rows or list(rows)

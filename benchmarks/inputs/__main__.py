"""What it costs to get readings in and out, in CPU time, beside the quickest plain way.

    python -m benchmarks.inputs [payloads] [files] [commands]

It takes about 100 s. A peer only parses or only moves the bytes, so it is a floor and not a rival.
"""

import argparse

from rich.console import Console
from rich.table import Table

from benchmarks.inputs.commands import commands
from benchmarks.inputs.files import files
from benchmarks.inputs.payloads import payloads

PARTS = {part.__name__: part for part in (payloads, files, commands)}


def shown(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{seconds / size:.3g} {unit}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    for name in parser.parse_args().parts:
        table = Table(name.title(), "streamlearn", "Peer", "Its time", "Ratio")
        for work, ours, peer, theirs in PARTS[name]():
            table.add_row(work, shown(ours), peer, shown(theirs), f"{ours / theirs:.1f}")
        Console(width=120).print(table)


if __name__ == "__main__":
    main()

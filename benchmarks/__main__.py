"""Every speed benchmark in turn. It takes about 20 minutes, and wants an idle machine.

    python -m benchmarks SHARED

The exit status is 1 if one of them fails, or reports a missed target.
"""

import argparse
import subprocess
import sys


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", help="the folder that holds the yardstick")
    shared = parser.parse_args().shared
    commands = [["inputs"], ["hmm"], ["learning", shared], ["questions", "speed"], ["service"]]
    runs = [
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments])
        for name, *arguments in commands
    ]
    return int(any(run.returncode for run in runs))


if __name__ == "__main__":
    raise SystemExit(main())

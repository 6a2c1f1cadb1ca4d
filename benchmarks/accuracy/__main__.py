"""How right the graph is with default settings, as a Markdown table of targets and figures.

    python -m benchmarks.accuracy SHARED [ROW...]

The exit status is 1 if a target is missed.
"""

from concurrent.futures import ProcessPoolExecutor

from benchmarks.accuracy.measures import MEASURES
from benchmarks.accuracy.table import print_table
from benchmarks.accuracy.yardstick import parse_command


def main() -> int:
    yardstick, names = parse_command(__doc__, MEASURES)
    measures = [MEASURES[name] for name in names]
    trials = dict.fromkeys(trial for measure in measures for trial in measure.trials)
    pool = ProcessPoolExecutor()
    try:
        # The longest trials are listed last, and would leave a core idle if they started last.
        running = {t: pool.submit(t[0], yardstick, *t[1:]) for t in reversed(trials)}
        met = print_table(
            row
            for measure in measures
            for row in measure.rows(yardstick, [running[t].result() for t in measure.trials])
        )
    finally:
        pool.shutdown(cancel_futures=True)
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())

"""The service's trials at full length, against a real mosquitto. It takes about 15 minutes.

    python -m benchmarks.durability [kills] [broker-restarts] [bad-messages] [long-stream]

A trial that is not passed ends the command with its assertion. See docs/durability.md.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from tests.brokers import Mosquitto
from tests.service import trials

TRIALS = {
    "kills": partial(trials.kills, count=50),
    "broker-restarts": partial(trials.broker_restarts, count=10),
    "bad-messages": partial(trials.bad_messages, count=100_000),
    "long-stream": partial(trials.long_stream, history=20_160, pairs=3),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", help=f"Of {', '.join(TRIALS)}. By default all.")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in arguments.trials or TRIALS:
        with tempfile.TemporaryDirectory() as folder:
            broker = Mosquitto(Path(folder))
            try:
                seen = TRIALS[name](broker, seed=arguments.seed)
            finally:
                broker.stop()
        print(f"{name}:", "; ".join(f"{what} {figure}" for what, figure in seen.items()))


if __name__ == "__main__":
    main()

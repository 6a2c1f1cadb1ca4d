"""`streamlearn replay` and `streamlearn simulate`: data to try the service on."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from streamlearn.cli import options, terminal
from streamlearn.config.converting import convert
from streamlearn.config.files import FileOptions
from streamlearn.config.network import TopicPrefix
from streamlearn.config.settings import Settings
from streamlearn.errors import ConfigError

if TYPE_CHECKING:
    from streamlearn.batch import Batch
    from streamlearn.mqtt.replay import Chunks
    from streamlearn.simulate import Plant

Topic = Annotated[str, Option(metavar="LEVEL", help="A process's readings go to LEVEL/process.")]

_SPEED = "How many times as fast as it happened."
_USUALLY = "By default 60, or 1 for a recording whose payloads carry no times."


@options.with_file_flags
@options.with_settings("broker", *options.LOGIN)
def replay(
    paths: Annotated[list[Path], Argument(metavar="FILE", help="Tables or recordings.")],
    # Never from the config: old readings should not reach a live broker by accident.
    broker: Annotated[str, Option(metavar="URL", help="The broker to publish to.")],
    settings: Settings,
    reading: FileOptions,
    speed: Annotated[str | None, Option(metavar="N|max", help=f"{_SPEED} {_USUALLY}")] = None,
    topic: Topic = "plant",
) -> None:
    """Publish a file's readings to a broker."""
    from streamlearn import files

    _publish(lambda: files.read(paths, reading), settings, topic, speed)


@options.with_settings("broker", *options.LOGIN)
def simulate(
    plant: Annotated[str, Argument(metavar="PLANT", help=options.PLANTS)],
    settings: Settings,
    out: Annotated[Path | None, Option(metavar="FILE", help="Save the readings here.")] = None,
    broker: Annotated[str | None, Option(metavar="URL", help="Or publish them here.")] = None,
    seed: options.Seed = 0,
    steps: Annotated[
        int | None, Option(metavar="N", min=1, help="By default the plant's own duration.")
    ] = None,
    speed: Annotated[str, Option(metavar="N|max", help=_SPEED)] = "max",
    topic: Topic = "plant",
) -> None:
    """Make readings from a simulated plant, and print its true graph."""
    from streamlearn import files
    from streamlearn.cli.report import delay
    from streamlearn.simulate import load_plant

    loaded = load_plant(plant)
    steps = steps or loaded.steps
    if (out is None) == (broker is None):
        raise ConfigError("Say where the readings go: give either --out FILE or --broker URL.")
    if out:
        with terminal.progress_bar() as progress:
            files.write_readings(_reporting(loaded, seed, steps, progress), out)
    else:
        _publish(lambda: loaded.run(seed, steps), settings, topic, speed)

    truth = terminal.table("True edge", "Delay", numeric=("Delay",))
    for edge in loaded.true_edges(steps - 1):
        truth.add_row(terminal.plain(f"{edge.source} -> {edge.target}"), delay(edge.delay_s))
    terminal.out.print(truth)


def _reporting(
    plant: "Plant", seed: int, steps: int, progress: Callable[[str, float, float], None]
) -> "Iterator[Batch]":
    start = None
    for batch in plant.run(seed, steps):
        start = start or batch.time[0]
        progress("simulating", (batch.time[-1] - start) / plant.step_s, steps)
        yield batch


def _publish(
    read: "Callable[[], Chunks]", settings: Settings, topic: str, speed: str | None
) -> None:
    from streamlearn.mqtt.replay import replay

    root, times = convert(topic, TopicPrefix, "--topic"), _parse_speed(speed) if speed else None
    with terminal.progress_bar() as progress:
        sent = replay(read, settings, root, times, lambda done: progress("publishing", done, 1))
    terminal.err.print(f"Published {sent:,} messages to {settings.broker}.")


def _parse_speed(written: str) -> float:
    try:
        speed = math.inf if written == "max" else float(written.removesuffix("x"))
    except ValueError:
        speed = math.nan
    if not speed > 0:
        raise ConfigError(f"--speed: {written!r} is no speed; write a number above 0, or max")
    return speed

"""A survey as a table to read, and as a config to start from."""

import math
from collections.abc import Iterator

import yaml
from rich.console import Group, RenderableType
from rich.table import Table

from streamlearn.cli.survey import SensorFacts, Survey
from streamlearn.cli.terminal import plain, table
from streamlearn.config.durations import spoken
from streamlearn.config.settings import Settings
from streamlearn.history import Column
from streamlearn.readings import Value

_EXAMPLE_CHARACTERS = 40


def findings(survey: Survey) -> RenderableType:
    sensors = survey.sensors()
    if not sensors:
        nothing = "No readings found. On a broker, check --subscribe, or listen for more --seconds."
        return Group(nothing, *_skipped(survey))
    history = survey.pipeline.history()
    windows = history.windows if history else {}
    columns = {(process, c.sensor): c for process, window in windows.items() for c in window}
    step = f"The step would be {spoken(history.step_s)}." if history else "Too few to set a step."
    summary = (
        f"{len({process for process, _ in sensors}):,} processes, {len(sensors):,} sensors, "
        f"{sum(facts.count for facts in sensors.values()):,} readings. {step}"
    )
    return Group(_sensor_table(sensors, columns), "", summary, *_skipped(survey))


def starter_config(survey: Survey, settings: Settings) -> str:
    """It changes nothing as it stands, and lists what was found in comments, ready for use."""
    history = survey.pipeline.history()
    lines = ["# Written by `streamlearn inspect`. Every setting is in docs/configuration.md.", ""]
    lines.append(f"broker: {_quoted(settings.broker)}")
    lines.append(f"subscribe: [{', '.join(map(_quoted, settings.subscribe))}]")
    if roots := sorted({topic.partition("/")[0] + "/#" for topic in +survey.topics}):
        lines.append(f"# Readings came from: {', '.join(map(_quoted, roots))}")
    lines.append(f"prefix: {_quoted(settings.prefix)}")
    chosen = f"  # It would choose {history.step_s:g}s." if history else ""
    lines.append(f"step: {settings.step:g}s" if settings.step else f"step: auto{chosen}")
    lines += ["", "inputs:", "  exclude:  # Take the # from a line to leave that sensor out."]
    for (process, sensor), facts in survey.sensors().items():
        lines.append(f"    # - {_quoted(f'{process}/{sensor}')}  # {_example(facts.example)}")
    return "\n".join(lines) + "\n"


def _sensor_table(
    sensors: dict[tuple[str, str], SensorFacts], columns: dict[tuple[str, str], Column]
) -> Table:
    figures = "Readings", "Every", "Clock"
    rows = table("Process", "Sensor", "Kind", *figures, "Example", numeric=figures)
    previous = None
    for (process, sensor), facts in sensors.items():
        column = columns.get((process, sensor))
        rows.add_row(
            plain(process) if process != previous else "",
            plain(sensor),
            _kind(facts, column),
            f"{facts.count:,}",
            "change" if column and column.held else spoken(p) if (p := facts.period_s) else "",
            _clock(facts),
            _example(facts.example),
        )
        previous = process
    return rows


def _kind(facts: SensorFacts, column: Column | None) -> str:
    if column and column.kind != "auto":
        return column.kind
    return "number" if type(facts.example) in (int, float) else "category"


def _clock(facts: SensorFacts) -> str:
    """How a sensor's own times stand to their arrival."""
    if not len(facts.offsets_s):
        return "table"
    if (offset_s := facts.offset_s) is None:
        return "untimed"
    if abs(offset_s) < 1:
        return "on time"
    return f"{spoken(abs(offset_s))} {'ahead' if offset_s > 0 else 'behind'}"


def _example(value: Value | None) -> str:
    text = f"{value:.10g}" if isinstance(value, float) else str(value)
    return plain(text.lower() if isinstance(value, bool) else text[:_EXAMPLE_CHARACTERS])


def _skipped(survey: Survey) -> Iterator[RenderableType]:
    rows = table("Skipped", "Because", numeric=("Skipped",))
    for reason, count in (+survey.pipeline.counts).most_common():
        if reason != "readings":
            rows.add_row(f"{count:,}", plain(reason))
    if rows.row_count:
        yield from ("", rows)
    if notices := survey.pipeline.take_notices():
        yield from ("", *map(plain, notices))


def _quoted(value: object) -> str:
    return yaml.safe_dump(str(value), default_style='"', allow_unicode=True, width=math.inf).strip()

"""What the pipeline has found, as a table to read and as a config to start from."""

import math
from collections.abc import Iterator

import yaml
from rich.console import Group, RenderableType
from rich.table import Table

from streamlearn.cli.terminal import plain, table
from streamlearn.config.durations import spoken
from streamlearn.config.settings import Settings
from streamlearn.pipeline import Pipeline, SensorSurvey, Survey
from streamlearn.readings import Value

_EXAMPLE_CHARACTERS = 40


def findings(survey: Survey, pipeline: Pipeline) -> RenderableType:
    if not survey.step_s:
        nothing = "No readings found. On a broker, check --subscribe, or listen for more --seconds."
        return Group(nothing, *_skipped(pipeline))
    sensors = survey.sensors
    summary = (
        f"Processes: {len({sensor.process for sensor in sensors}):,}. Sensors: {len(sensors):,}. "
        f"Readings: {sum(sensor.readings for sensor in sensors):,}. "
        f"The step would be {spoken(survey.step_s)}."
    )
    return Group(_sensor_table(sensors), "", summary, *_skipped(pipeline))


def starter_config(survey: Survey, settings: Settings) -> str:
    """It lists what was found in comments, ready for use."""
    chosen = f"  # It would choose {survey.step_s:g}s." if survey.step_s else ""
    lines = [
        "# Written by `streamlearn inspect`. Every setting is in docs/configuration.md.",
        "",
        f"broker: {_quoted(settings.broker)}",
        f"subscribe: [{', '.join(map(_quoted, settings.subscribe))}]",
        f"prefix: {_quoted(settings.prefix)}",
        f"step: {settings.step:.10g}s" if settings.step else f"step: auto{chosen}",
        "",
        "inputs:",
        "  exclude:  # Take the first # from a line to leave that sensor out.",
    ]
    for found in survey.sensors:
        name = _quoted(f"{found.process}/{found.sensor}")
        lines.append(f"    # - {name}  # {found.kind}, such as {_example(found.example)}")
    return "\n".join(lines) + "\n"


def _sensor_table(sensors: list[SensorSurvey]) -> Table:
    figures = "Readings", "Every", "Clock"
    rows = table("Process", "Sensor", "Kind", *figures, "Example", numeric=figures)
    previous = None
    for found in sensors:
        rows.add_row(
            plain(found.process) if found.process != previous else "",
            plain(found.sensor),
            found.kind,
            f"{found.readings:,}",
            "change" if found.held else spoken(found.interval_s) if found.interval_s else "",
            _clock(found.clock_offset_s),
            _example(found.example),
        )
        previous = found.process
    return rows


def _clock(offset_s: float | None) -> str:
    if offset_s is None:
        return ""
    if abs(offset_s) < 1:
        return "on time"
    return f"{spoken(abs(offset_s))} {'ahead' if offset_s > 0 else 'behind'}"


def _example(value: Value | None) -> str:
    if isinstance(value, str):
        return plain(value[:_EXAMPLE_CHARACTERS])
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else f"{value:.10g}"


def _skipped(pipeline: Pipeline) -> Iterator[RenderableType]:
    rows = table("Skipped", "Because", numeric=("Skipped",))
    for reason, count in pipeline.counts.most_common():
        if reason != "readings":
            rows.add_row(f"{count:,}", plain(reason))
    if rows.row_count:
        yield from ("", rows)
    if notices := pipeline.take_notices():
        yield from ("", *map(plain, notices))


def _quoted(value: object) -> str:
    return yaml.safe_dump(str(value), default_style='"', allow_unicode=True, width=math.inf).strip()

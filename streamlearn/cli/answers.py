"""Answers and alerts, as people read them."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from streamlearn.answers import Alert, Cause, Difference, Forecast, Why
from streamlearn.cli.report import delay, edge_name
from streamlearn.cli.terminal import plain, table
from streamlearn.config.durations import spoken
from streamlearn.explain.asking import written
from streamlearn.graph import LiveState, Node

_MOST_TIMES = 10


def why_report(why: Why) -> RenderableType:
    headline = Text(plain(why.summary), "bold")
    if not why.causes:
        return headline
    rows = table("Chance", "Began with", "At", "Path", numeric=("Chance",))
    for cause in why.causes:
        first = cause.path[0]
        chance = f"{cause.probability:.0%}" if cause.probability >= 0.005 else "<1%"
        rows.add_row(chance, plain(first.summary), written(first.time), plain(_path(cause)))
    return Group(headline, "", rows)


def _path(cause: Cause) -> str:
    if not cause.delays_s:
        return "by itself"
    legs = zip(cause.delays_s, cause.path[1:], strict=True)
    return cause.process + "".join(f" -({delay(s)})-> {event.process}" for s, event in legs)


def forecast_report(forecast: Forecast) -> RenderableType:
    headers = [plain(label) for label in forecast.states]
    headers += [f"{plain(sensor)} (90% range)" for sensor in forecast.readings]
    rows, count = table("In", *headers, numeric=("In", *headers)), len(forecast.times)
    for at in sorted({-(-count * part // _MOST_TIMES) - 1 for part in range(1, _MOST_TIMES + 1)}):
        rows.add_row(
            spoken((forecast.times[at] - forecast.data_until).total_seconds()),
            *(f"{chances[at]:.0%}" for chances in forecast.states.values()),
            *(
                f"{band.median[at]:.10g} ({band.low[at]:.10g} to {band.high[at]:.10g})"
                for band in forecast.readings.values()
            ),
        )
    since = f"From the readings up to {written(forecast.data_until)}."
    return Group(Text(plain(forecast.summary), "bold"), since, "", rows)


def difference_report(difference: Difference) -> RenderableType:
    return Group(
        Text(difference.summary, "bold"),
        *(Text(f"+ {edge_name(e)}, {delay(e.delay_s)}", "green") for e in difference.added),
        *(Text(f"- {edge_name(e)}, {delay(e.delay_s)}", "red") for e in difference.removed),
        *(
            Text(f"~ {edge_name(now)}, {delay(now.delay_s)} (was {delay(then.delay_s)})", "yellow")
            for then, now in difference.changed
        ),
    )


def alerts_report(alerts: Sequence[Alert]) -> RenderableType:
    return Group(*map(alert_line, alerts)) if alerts else Text("No alerts.")


def alert_line(alert: Alert) -> Text:
    sign, colour = ("!", "red") if alert.active else (" ", "green")
    return Text(f"{sign} {written(alert.time)}  {plain(alert.summary)}", colour)


def states_report(nodes: Sequence[Node], now: Sequence[LiveState]) -> RenderableType:
    present = {(state.process, state.state) for state in now}
    rows = table("Process", "State", "Meaning", "Share", "", numeric=("Share",))
    for node in nodes:
        for state in node.states:
            cells = map(plain, (node.id, state.label, state.meaning))
            rows.add_row(*cells, f"{state.share:.0%}", "now" * ((node.id, state.label) in present))
        if not node.states:
            note = "too little data so far" if node.status == "learning" else "drifts"
            rows.add_row(plain(node.id), "", note)
    return rows

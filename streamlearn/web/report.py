"""The web view as one file, which holds the answer to each question that the page asks."""

from collections.abc import Callable
from typing import NoReturn

from streamlearn.answers import Questions
from streamlearn.errors import NotReadyError, QuestionError
from streamlearn.graph import Graph
from streamlearn.web.document import render_page

_MOST_FORECASTS = 50  # Each runs the model a thousand times.


def render_report(title: str, graph: Graph, questions: Questions | None) -> str:
    """Samples with no time give a graph, and nothing to ask about it."""
    recorded: list[tuple[list[str], object]] = [(["graph"], graph)]
    if questions:
        recorded += [_record(questions.states, "states"), _record(questions.timeline, "timeline")]
        forecast: Callable[[str], object] = questions.forecast
        if len(graph.nodes) > _MOST_FORECASTS:
            forecast = _no_forecast
        for node in graph.nodes:
            recorded += [
                _record(questions.recent, "recent", node.id),
                _record(questions.why, "why", node.id),
                _record(forecast, "forecast", node.id),
            ]
        recorded += [
            _record(questions.response, "response", edge.source, edge.target)
            for edge in graph.edges
        ]
    return render_page(title, recorded)


def _no_forecast(process: str) -> NoReturn:
    raise QuestionError(
        f"A report of more than {_MOST_FORECASTS} processes holds no forecasts. "
        "The command `streamlearn forecast` gives them."
    )


def _record(ask: Callable[..., object], route: str, *values: str) -> tuple[list[str], object]:
    """A route with its query's values, and what the service would reply."""
    try:
        return [route, *values], ask(*values)
    except (QuestionError, NotReadyError) as error:
        return [route, *values], {"error": str(error)}

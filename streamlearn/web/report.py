"""The web view as one file, which holds the answer to each question that the page asks."""

from collections.abc import Callable

from streamlearn.answers import Questions
from streamlearn.errors import NotReadyError, QuestionError
from streamlearn.graph import Graph
from streamlearn.web.document import render_page


def render_report(title: str, graph: Graph, questions: Questions | None) -> str:
    """Samples with no time give a graph, and nothing to ask about it."""
    recorded: list[tuple[list[str], object]] = [(["graph"], graph)]
    if questions:
        recorded.append(_record(questions.states, "states"))
        for node in graph.nodes:
            recorded += [
                _record(questions.recent, "recent", node.id),
                _record(questions.why, "why", node.id),
                _record(questions.forecast, "forecast", node.id),
            ]
        recorded += [
            _record(questions.response, "response", edge.source, edge.target)
            for edge in graph.edges
        ]
    return render_page(title, recorded)


def _record(ask: Callable[..., object], route: str, *values: str) -> tuple[list[str], object]:
    """A route with its query's values, and what the service would reply."""
    try:
        return [route, *values], ask(*values)
    except (QuestionError, NotReadyError) as error:
        return [route, *values], {"error": str(error)}

"""`streamlearn watch`: what a running service publishes, from its topics alone."""

from typing import TYPE_CHECKING

import msgspec

from streamlearn.answers import Alert
from streamlearn.cli import options, terminal
from streamlearn.cli.answers import alert_line
from streamlearn.cli.report import change_lines, graph_report, headline
from streamlearn.cli.stopping import stop_request
from streamlearn.config.settings import Settings
from streamlearn.graph import Changes, Graph
from streamlearn.readings import Message

if TYPE_CHECKING:
    from streamlearn.mqtt.topics import Topics


@options.with_settings("broker", "prefix", *options.LOGIN)
def watch(settings: Settings, seconds: options.Duration = None) -> None:
    """Show a running service's graph, and its changes and alerts as they come."""
    stopping = stop_request(seconds)
    from streamlearn.mqtt.listening import listen
    from streamlearn.mqtt.topics import Topics

    topics = Topics(settings.prefix)
    viewer = _Viewer(topics)
    terminal.err.print(f"Watching {topics.graph}. Ctrl-C stops.")
    for messages in listen(
        settings.broker, [topics.status, topics.graph, topics.changes, topics.alerts], stopping
    ):
        for message in messages:
            try:
                viewer.show(message)
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                terminal.err.print(terminal.plain(f"Cannot read {message.topic}: {error}"))


class _Viewer:
    """Prints the whole graph when its edges differ, and one line when only its figures do."""

    def __init__(self, topics: "Topics") -> None:
        self._topics = topics
        self._shown: set[tuple[str, str, bool, float]] | None = None

    def show(self, message: Message) -> None:
        if not message.payload:
            return
        if message.topic == self._topics.graph:
            self._show_graph(Graph.from_json(message.payload))
        elif message.topic == self._topics.changes:
            for line in change_lines(msgspec.json.decode(message.payload, type=Changes)):
                terminal.out.print(line)
        elif message.topic == self._topics.alerts:
            terminal.out.print(alert_line(msgspec.json.decode(message.payload, type=Alert)))
        else:
            terminal.out.print(f"The service is {terminal.plain(message.payload.decode())}.")

    def _show_graph(self, graph: Graph) -> None:
        edges = {(e.source, e.target, e.directed, e.delay_s) for e in graph.edges}
        if edges == self._shown:
            terminal.out.print(f"Graph {graph.about.version}: {headline(graph)}", style="dim")
        else:
            terminal.out.print(f"\nGraph {graph.about.version}", graph_report(graph), "")
        self._shown = edges

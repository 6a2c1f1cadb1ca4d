"""`streamlearn demo`: the graph forming beside the true one, with no set-up."""

import logging
import math
import time
from typing import TYPE_CHECKING, Annotated

import msgspec
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text
from typer import Option

from streamlearn.cli import options, terminal
from streamlearn.cli.report import delay, edge_name, headline
from streamlearn.cli.stopping import stop_request
from streamlearn.cli.terminal import plain
from streamlearn.graph import Edge, Graph, LiveState

if TYPE_CHECKING:
    from streamlearn.simulate import Plant

_USUAL_S = 60
_AFTER_FIRST_GRAPH_S = 30


def demo(
    seconds: Annotated[
        float | None, Option(metavar="N", min=0, max=86_400, help="By default about a minute.")
    ] = None,
    plant: Annotated[str, Option(metavar="NAME", help=options.PLANTS)] = "production-line",
    seed: options.Seed = 0,
) -> None:
    """Stream a simulated plant through the service, on a broker of its own."""
    is_told_to_stop = stop_request(seconds)
    from rich.live import Live

    from streamlearn.mqtt.listening import listen
    from streamlearn.mqtt.topics import Topics
    from streamlearn.service.demo import running_demo
    from streamlearn.simulate import load_plant

    logging.getLogger("streamlearn").setLevel(logging.WARNING)
    view = _View(load_plant(plant))

    def stopping() -> bool:
        return is_told_to_stop() or (seconds is None and time.monotonic() > view.complete_at)

    with running_demo(plant, seed, _USUAL_S if seconds is None else seconds) as (
        settings,
        web_view,
        cast,
    ):
        topics = Topics(settings.prefix)
        terminal.out.print(
            f"The plant {plain(view.plant.name)} is streaming through {settings.broker}.\n"
            "The service is told nothing about it. Ctrl-C stops.\n"
            f"See it live at http://{web_view}/\n"
        )
        with Live(console=terminal.out, get_renderable=view.render, refresh_per_second=2):
            for messages in listen(settings.broker, [topics.graph, topics.states], stopping):
                for child in cast:
                    child.check()
                for message in messages:
                    if message.topic == topics.graph:
                        view.show_graph(Graph.from_json(message.payload))
                    elif message.payload:
                        view.show_state(msgspec.json.decode(message.payload, type=LiveState))
    terminal.out.print("\nNext: `streamlearn inspect --broker URL` looks at a broker of your own.")


class _View:
    def __init__(self, plant: "Plant") -> None:
        self.plant = plant
        self.complete_at = math.inf
        """When enough has been shown. The first graph may wait minutes for the compiler."""
        self._began = time.monotonic()
        self._graph: Graph | None = None
        self._states: dict[str, LiveState] = {}
        self._truth = {(e.source, e.target): e.delay_s for e in plant.true_edges(0)}

    def show_state(self, state: LiveState) -> None:
        self._states = {**self._states, state.process: state}  # Another thread draws it.

    def show_graph(self, graph: Graph) -> None:
        from streamlearn.simulate.plant import FIRST_MONDAY

        until = graph.about.data_until
        step = int((until.timestamp() - FIRST_MONDAY) / self.plant.step_s) if until else 0
        self._truth = {(e.source, e.target): e.delay_s for e in self.plant.true_edges(step)}
        if not self._graph:
            self.complete_at = max(self._began + _USUAL_S, time.monotonic() + _AFTER_FIRST_GRAPH_S)
        self._graph = graph
        if not terminal.out.is_terminal:  # A pipe gets the picture only at the end.
            terminal.out.print(self._score())

    def render(self) -> RenderableType:
        return Group(self._edges(), "", self._score(), "", self._live_states())

    def _learned(self) -> dict[tuple[str, str], Edge]:
        return {(e.source, e.target): e for e in self._graph.edges} if self._graph else {}

    def _edges(self) -> Table:
        figures = "Delay", "Strength"
        rows = terminal.table("True edge", "Delay", "Learned edge", *figures, numeric=figures)
        learned, truth = self._learned(), self._truth
        for pair in [*truth, *(pair for pair in learned if pair not in truth)]:
            true = (plain(" -> ".join(pair)), delay(truth[pair])) if pair in truth else ("", "")
            if edge := learned.get(pair):
                found = edge_name(edge), delay(edge.delay_s), f"{edge.strength:.2f}"
                rows.add_row(*true, *found, style="green" if pair in truth else "red")
            else:
                rows.add_row(*true, Text("not yet", "dim"))
        return rows

    def _score(self) -> str:
        elapsed = f"{time.monotonic() - self._began:.0f} s"
        if not self._graph:
            return f"{elapsed}: waiting for the first graph. The very first run also compiles."
        learned = self._learned()
        right = len(learned.keys() & self._truth.keys())
        return (
            f"{elapsed}: found {right} of {len(self._truth)} true edges, and "
            f"{len(learned) - right} false.\nGraph {self._graph.about.version}: "
            f"{headline(self._graph)}"
        )

    def _live_states(self) -> RenderableType:
        rows = terminal.table("Process", "State now")
        for process, state in sorted(self._states.items()):
            rows.add_row(plain(process), plain(state.meaning))
        return rows if self._states else ""

"""A made-up plant that answers every question at once, so the page can be shown anything."""

import math
import random
from datetime import UTC, datetime, timedelta

from streamlearn import answers
from streamlearn.errors import QuestionError
from streamlearn.graph import About, Changes, Edge, Graph, LiveState, Node, State

NOW = datetime(2026, 3, 9, 12, tzinfo=UTC)
MARKUP = "<img src=x onerror=alert(1)>"
STATES = [
    State("off", "current 0", 0.4, {"current": 0}),
    State("on", "current 14", 0.6, {"current": 14}),
]


def minutes(count):
    return NOW + timedelta(minutes=count)


def edge(source, target, delay_s=180, strength=0.3):
    summary = f"{source} moves {target}"
    delays = (delay_s, delay_s + 60)
    return Edge(
        source, target, delay_s > 0, delay_s, delays, strength, 0.97, ["ddin"], NOW, summary
    )


class Plant:
    """Keeps the arguments of the questions that it is asked."""

    def __init__(self, edges, alone=()):
        self.edges, self.alone = list(edges), list(alone)
        self.now, self.alerts, self.asked = {}, [], []

    @classmethod
    def small(cls):
        edges = [edge("pump", "tank"), edge("tank", "valve", 60), edge("valve", "tank", 120)]
        edges += [edge("valve", MARKUP, 0), edge(MARKUP, "constructor")]
        return cls(edges, ["</script><script>alert(2)</script> & #=?"])

    @classmethod
    def of_size(cls, size):
        """Lines of ten processes, most of which hang from an earlier line."""
        rng = random.Random(0)
        names = [f"line {index // 10}/unit {index % 10}" for index in range(size)]
        edges = []
        for index, name in enumerate(names[1:], 1):
            first = index - index % 10
            if index > first or rng.random() < 0.6:
                parent = rng.randrange(max(first, index - 3) if index > first else 0, index)
                edges.append(edge(names[parent], name, 60 * rng.randrange(8), rng.random() ** 3))
        plant = cls(edges, names)
        plant.now = {name: rng.choice(STATES).label for name in names}
        return plant

    @property
    def names(self):
        return sorted({*self.alone, *(end for e in self.edges for end in (e.source, e.target))})

    def graph(self):
        nodes = [Node(name, "ready", ["current", "mode"], STATES) for name in self.names]
        about = About(data_until=NOW, step_s=60, readings=120_000)
        return Graph(about=about, nodes=nodes, edges=self.edges)

    def states(self):
        meanings = {state.label: state.meaning for state in STATES}
        labels = dict.fromkeys(self.names, "off") | self.now
        return [LiveState(name, label, 1, meanings[label], NOW) for name, label in labels.items()]

    def timeline(self):
        return answers.Timeline([Changes(1, minutes(-60), self.edges, [], [])], self.alerts)

    def changes(self, since):
        self.asked.append(("changes", since))
        return answers.Difference(NOW, 1, self.edges, [], [], "")

    def progress(self):
        arrivals = [answers.Arrival("pump", ["current"], 250), answers.Arrival(MARKUP, ["a"], 50)]
        return answers.Progress(300, 60, 200, arrivals, "150 more steps are needed.")

    def why(self, process, at=None):
        self.asked.append(("why", process, at))
        if process not in self.names:
            raise QuestionError(f"There is no process {process!r}.")
        change = answers.Event(process, minutes(-20), f"{process} went on")
        causes = [answers.Cause(process, 0.1, [change], [], "")]
        for parent in [e.source for e in self.edges if e.target == process][:1]:
            path = [answers.Event(parent, minutes(-23), f"{parent} went on"), change]
            causes.insert(0, answers.Cause(parent, 0.9, path, [180], ""))
        return answers.Why(process, change, causes, "")

    def forecast(self, process, ahead=None, held=None):
        self.asked.append(("forecast", process, ahead, held))
        on = [0.9**step for step in range(10)]
        chances = {"off": [1 - chance for chance in on], "on": on}
        summary = f"{process} will {'obey' if held else 'stop'}."
        times = [minutes(step + 1) for step in range(10)]
        return answers.Forecast(process, NOW, held or {}, times, chances, {}, summary)

    def response(self, source, target):
        self.asked.append(("response", source, target))
        mean = [0.2 + 0.7 / (1 + math.exp(6 - 2 * step)) for step in range(-3, 11)]
        curve = answers.Curve(mean, [y - 0.05 for y in mean], [y + 0.05 for y in mean])
        delays = [60 * step for step in range(-3, 11)]
        cause, outcome = f"{source} goes on", f"chance that {target} is on"
        return answers.EdgeResponse(source, target, cause, outcome, 41, delays, curve, 0.4)

    def recent(self, process, steps=300):
        """Off and on by turns of 20 steps, with no current read in the second turn."""
        self.asked.append(("recent", process, steps))
        turns = [step // 20 for step in range(steps)]
        sensors = {
            "current": [None if turn == 1 else 14 * (turn % 2) for turn in turns],
            "mode": [MARKUP if turn % 2 else "idle" for turn in turns],
        }
        spells = [
            answers.Spell(STATES[turn % 2].label, minutes(start), minutes(start + 20))
            for turn, start in enumerate(range(-steps, 0, 20))
        ]
        times = [minutes(step) for step in range(-steps, 0)]
        return answers.Recent(process, times, sensors, spells, STATES)

"""Every setting, with its default. None stands for `auto`."""

from streamlearn.config.durations import Seconds, Span
from streamlearn.config.inputs import Inputs
from streamlearn.config.learning import Cbl, Ddin, Knowledge
from streamlearn.config.section import Section


class Settings(Section):
    broker: str = "mqtt://localhost:1883"
    subscribe: tuple[str, ...] = ("#",)
    prefix: str = "streamlearn"
    state_dir: str | None = None
    http: str = "127.0.0.1:8765"

    step: Seconds | None = None
    max_delay: Span | None = None
    history: Span = Span(20_160)
    relearn_every: Seconds = Seconds(60)

    inputs: Inputs = Inputs()
    knowledge: Knowledge = Knowledge()
    ddin: Ddin = Ddin()
    cbl: Cbl = Cbl()

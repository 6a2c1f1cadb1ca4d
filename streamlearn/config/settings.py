"""Every setting, with its default. None stands for `auto`."""

from streamlearn.config.durations import Seconds, Span
from streamlearn.config.inputs import Inputs
from streamlearn.config.learning import Cbl, Ddin, Knowledge
from streamlearn.config.network import Address, Broker, Http, TopicFilter, TopicPrefix
from streamlearn.config.section import Section


class Settings(Section, frozen=True):
    broker: Broker = Broker(Address("localhost", 1883))
    subscribe: tuple[TopicFilter, ...] = (TopicFilter("#"),)
    prefix: TopicPrefix = TopicPrefix("streamlearn")
    state_dir: str | None = None
    http: Http = Http()

    step: Seconds | None = None
    max_delay: Span | None = None
    history: Span = Span(20_160)
    relearn_every: Seconds = Seconds(60)

    inputs: Inputs = Inputs()
    knowledge: Knowledge = Knowledge()
    ddin: Ddin = Ddin()
    cbl: Cbl = Cbl()

"""Every setting, with its default. None stands for `auto`."""

from typing import Literal

from streamlearn.config.durations import Seconds, Span
from streamlearn.config.inputs import Inputs
from streamlearn.config.learning import Cbl, Ddin, Knowledge
from streamlearn.config.names import Names
from streamlearn.config.network import Address, Broker, Http, TopicFilter, TopicPrefix
from streamlearn.config.scheduler import Scheduler
from streamlearn.config.section import Section


class HomeAssistant(Section, frozen=True):
    discovery: bool = False
    prefix: TopicPrefix = TopicPrefix("homeassistant")


class Settings(Section, frozen=True):
    broker: Broker = Broker(Address("localhost", 1883))
    username: str | None = None
    password_file: str | None = None
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    subscribe: tuple[TopicFilter, ...] = (TopicFilter("#"),)
    prefix: TopicPrefix = TopicPrefix("streamlearn")
    state_dir: str | None = None
    http: Http = Http()
    log_format: Literal["text", "json"] = "text"
    home_assistant: HomeAssistant = HomeAssistant()

    step: Seconds | None = None
    max_delay: Span | None = None
    history: Span = Span(20_160)
    relearn_every: Seconds | None = None
    scheduler: Scheduler | None = None

    inputs: Inputs = Inputs()
    names: Names = {}
    knowledge: Knowledge = Knowledge()
    ddin: Ddin = Ddin()
    cbl: Cbl = Cbl()

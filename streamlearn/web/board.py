"""What the service has to show over HTTP."""

from dataclasses import dataclass, field

from streamlearn.answers import Questions
from streamlearn.web.health import Health


@dataclass
class Board:
    """The service replaces these values whole, so readers need no lock."""

    graph: bytes | None = None
    questions: Questions | None = None
    health: Health = field(default_factory=Health)

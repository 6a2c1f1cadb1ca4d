"""What a client asks of the broker each time it connects."""

import secrets
from dataclasses import dataclass, field


def new_client_id() -> str:
    """23 letters and digits, which is all that a broker must accept."""
    return f"streamlearn{secrets.token_hex(6)}"


@dataclass(frozen=True)
class Session:
    filters: tuple[str, ...] = ()
    client_id: str = field(default_factory=new_client_id)
    persistent: bool = False
    """Whether the broker keeps our filters, and queues messages for us, while we are away."""
    dropped: tuple[str, ...] = ()
    """Filters that the broker may have kept from an earlier run, and should forget."""
    payload_bytes: int = 2**28
    """A larger payload is left out of its message. By default that is MQTT's own limit."""
    status_topic: str | None = None
    """Says online once we are subscribed, and offline once we are gone, however we go."""

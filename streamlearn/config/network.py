"""Addresses and topics as people write them, checked before any socket is opened."""

from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote, urlsplit

_PORTS = {"mqtt": 1883, "tcp": 1883, "mqtts": 8883, "ssl": 8883, "ws": 80, "wss": 443}


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Certificates:
    """The paths of PEM files. With no `ca_file`, the system's authorities are trusted."""

    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None


@dataclass(frozen=True)
class Broker:
    """Where a broker is, and who we are to it. Its text and its errors leave out who we are."""

    address: Address
    tls: bool = False
    username: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)
    websocket_path: str | None = None
    certificates: Certificates = Certificates()
    try_mqtt5: bool = True
    """False for the demo's own broker, which would leave the attempt to time out."""

    @classmethod
    def parse(cls, written: object) -> Self:
        text = str(written).strip()
        try:
            url = urlsplit(text if "://" in text else f"mqtt://{text}")
            address = Address(url.hostname or "", url.port or _PORTS[url.scheme])
            path = (url.path or "/mqtt") if url.scheme in ("ws", "wss") else None
            # An @ in the path means that a slash in the password has cut the URL short.
            stray = "@" in path if path else url.path.strip("/")
            if url.scheme not in _PORTS or stray or url.query or url.fragment:
                raise ValueError
            if not address.host.encode("idna"):
                raise ValueError
        except (ValueError, KeyError):
            raise ValueError(
                "this is no broker URL; write mqtt://HOST:PORT, mqtts://HOST:PORT or "
                "wss://HOST:PORT/PATH, with USER:PASSWORD@ before the host if need be "
                "(percent-encode any / ? # in those)"
            ) from None
        return cls(
            address,
            tls=url.scheme in ("mqtts", "ssl", "wss"),
            username=unquote(url.username) if url.username else None,
            password=unquote(url.password) if url.password else None,
            websocket_path=path,
        )

    def __str__(self) -> str:
        scheme = ("ws" if self.websocket_path else "mqtt") + ("s" if self.tls else "")
        return f"{scheme}://{self.address}{self.websocket_path or ''}"


@dataclass(frozen=True)
class Http:
    """Where to serve HTTP: at `address`, or nowhere if that is None."""

    address: Address | None = Address("127.0.0.1", 8765)
    any_port: bool = True
    """Whether another port will do when that one is taken."""
    token: str | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, written: object) -> Self:
        if written is False or written == "off":
            return cls(None)
        host, _, port = str(written).rpartition(":")
        if not port.isdecimal() or int(port) > 65_535:
            raise ValueError(f"{written!r} is no address; write 127.0.0.1:8765, auto or off")
        return cls(Address(host.strip("[]") or "127.0.0.1", int(port)), any_port=False)


class TopicFilter(str):
    """What a client can subscribe to."""

    @classmethod
    def parse(cls, written: object) -> Self:
        text = _topic_text(written, "topic filter", '"plant/#"')
        levels = text.split("/")
        if "#" in levels[:-1] or any(len(part) > 1 and {"+", "#"} & {*part} for part in levels):
            raise ValueError(
                f"{text!r} is no topic filter; + must be a whole level, and # the whole last level"
            )
        if levels[0] == "$share":
            raise ValueError(
                f"{text!r} would split a sensor's readings between subscribers; "
                "give each service a plain filter of its own"
            )
        return cls(text)


class TopicPrefix(str):
    """The first levels of the topics that a client publishes to."""

    @classmethod
    def parse(cls, written: object) -> Self:
        text = _topic_text(written, "topic prefix", "site1/streamlearn").rstrip("/")
        if not text or text[0] == "$" or {"+", "#"} & {*text}:
            raise ValueError(f"{written!r} is no topic prefix; write one with no +, # or leading $")
        return cls(text)


def _topic_text(written: object, what: str, example: str) -> str:
    if not isinstance(written, str) or not written.isprintable() or not 0 < len(written) <= 1_000:
        raise ValueError(f"{written!r} is no {what}; write text such as {example}")
    return written

"""Who is answered: on loopback, only those who ask for it by name; beyond, those with the token."""

import hmac
import ipaddress
import re
from dataclasses import dataclass

from flask import Request
from werkzeug.exceptions import Forbidden

from streamlearn.config.network import Address
from streamlearn.errors import ConfigError

_TOKEN = re.compile(r"[\w.~+/-]{16,}=*", re.ASCII)  # What a Bearer header can carry.
_HOST = re.compile(r"(?:\[(?P<ipv6>[^]]*)\]|(?P<name>[^:]*))(?::\d+)?")
_ADVICE = "Set STREAMLEARN_HTTP_TOKEN to the output of `openssl rand -hex 16`"


@dataclass(frozen=True)
class Access:
    address: Address
    token: str | None

    def __post_init__(self) -> None:
        if self.token is None and not _is_loopback(self.address.host):
            raise ConfigError(
                f"Other machines could read {self.address}, so it needs a token. "
                f"{_ADVICE}, or serve on 127.0.0.1."
            )
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            raise ConfigError(
                f"The HTTP token needs 16 or more letters, digits or -._~+/ signs. {_ADVICE}."
            )

    def check_host(self, request: Request) -> None:
        """A web page can point a name of its own at loopback, and would then be let in."""
        host = _HOST.fullmatch(request.headers.get("Host", "localhost"))
        local = host and _is_loopback(host["ipv6"] or host["name"] or "")
        if _is_loopback(self.address.host) and not local:
            raise Forbidden("Ask for localhost or 127.0.0.1.")

    def admits(self, request: Request) -> bool:
        """Programs send the token as a Bearer's, and browsers as the Basic password."""
        if self.token is None:
            return True
        sent = request.authorization
        offered = (sent.token or sent.password or "") if sent else ""
        return hmac.compare_digest(offered.encode(), self.token.encode())


def _is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False

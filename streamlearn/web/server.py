"""Serves /healthz and /graph from a thread."""

import ipaddress
import logging
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

import msgspec

from streamlearn.config.network import Address, Http
from streamlearn.errors import ConfigError

log = logging.getLogger(__name__)


@dataclass
class Board:
    """What the service has to show. It replaces these values whole, so readers need no lock."""

    connected: bool = False
    graph: bytes | None = None
    counts: dict[str, int] = field(default_factory=dict)


@contextmanager
def serve_http(http: Http, board: Board) -> Iterator[Address | None]:
    """Serve `board` until the block ends, and yield the address in use."""
    if http.address is None:
        yield None
        return
    with _bind(http.address, http.any_port, board) as server:
        address = Address(http.address.host, server.socket.getsockname()[1])
        log.info("Serving http://%s/healthz and /graph.", address)
        threading.Thread(target=server.serve_forever, args=[0.2], daemon=True).start()
        try:
            yield address
        finally:
            server.shutdown()


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, address: Address, board: Board) -> None:
        self.board = board
        self.address_family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        super().__init__((address.host, address.port), _Handler)

    def handle_error(self, request: object, client_address: object) -> None:
        log.debug("An HTTP request failed.", exc_info=True)


def _bind(address: Address, any_port: bool, board: Board) -> _Server:
    try:
        return _Server(address, board)
    except OSError as error:
        if any_port:
            return _bind(Address(address.host, 0), False, board)
        raise ConfigError(
            f"Cannot serve HTTP on {address}: {error.strerror}. "
            "Name another address with --http, or give --http off."
        ) from None


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        status, body = self._answer(urlsplit(self.path).path, self.server.board)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET  # noqa: N815

    def log_message(self, format: str, *args: object) -> None:
        """A health check every few seconds would drown the log."""

    def _answer(self, path: str, board: Board) -> tuple[HTTPStatus, bytes]:
        # A web page can point a name of its own at loopback, and would then be let in.
        asked_for = urlsplit(f"//{self.headers.get('Host', 'localhost')}").hostname
        if _is_loopback(self.server.socket.getsockname()[0]) and not _is_loopback(asked_for):
            return HTTPStatus.FORBIDDEN, b'{"error":"ask for localhost or 127.0.0.1"}'
        if path == "/healthz":
            status = HTTPStatus.OK if board.connected else HTTPStatus.SERVICE_UNAVAILABLE
            return status, msgspec.json.encode({"connected": board.connected, **board.counts})
        if path != "/graph":
            return HTTPStatus.NOT_FOUND, b'{"error":"ask for /healthz or /graph"}'
        if board.graph is None:
            return HTTPStatus.SERVICE_UNAVAILABLE, b'{"error":"there is no graph yet"}'
        return HTTPStatus.OK, board.graph


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False

"""Serves the web application from threads beside the service's loop."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from wsgiref.types import WSGIApplication

from cheroot.wsgi import Server

from streamlearn.config.network import Address, Http
from streamlearn.errors import ConfigError
from streamlearn.web.board import Board

log = logging.getLogger(__name__)

_THREADS = 32  # A question holds one while it waits, and /healthz must still get through.


@contextmanager
def serve_http(http: Http, board: Board) -> Iterator[Address | None]:
    """Serve `board` until the block ends, and yield the address in use."""
    if http.address is None:
        yield None
        return
    from streamlearn.web.access import Access  # Flask takes time and memory, so only if it is used.
    from streamlearn.web.routes import create_app

    app = create_app(board, Access(http.address, http.token))
    server = _bind(app, http.address, http.any_port)
    try:
        threading.Thread(target=server.serve, name="http", daemon=True).start()
        address = Address(http.address.host, int(server.bind_addr[1]))
        log.info("The web view is at http://%s/", address)
        yield address
    finally:
        server.stop()


class _Server(Server):
    expiration_interval = 0.1  # Also how long it takes to stop.
    max_request_header_size = 64 * 1024
    max_request_body_size = 1024  # No route reads one.

    @staticmethod
    def bind_socket(socket_: socket.socket, bind_addr: Any) -> socket.socket:
        try:
            socket_.bind(bind_addr)
        except OSError:
            socket_.close()  # cheroot would leave it open.
            raise
        return socket_

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        """A client that hangs up is no news."""
        log.debug("%s", msg, exc_info=traceback)


def _bind(app: WSGIApplication, address: Address, any_port: bool) -> Server:
    server = _Server((address.host, address.port), app, _THREADS, request_queue_size=64)
    try:
        server.prepare()
    except OSError as error:
        if any_port:
            return _bind(app, Address(address.host, 0), any_port=False)
        reason = str(error).rpartition("] ")[2].rstrip(")")  # cheroot keeps only the cause's text.
        raise ConfigError(
            f"Cannot serve HTTP on {address}: {reason}. "
            "Name another address with --http, or give --http off."
        ) from None
    return server

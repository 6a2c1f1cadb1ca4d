"""Buffers on the socket that paho hands out. Bare, it makes four system calls for each message."""

import io
import socket
import ssl
from contextlib import suppress
from typing import Any

_READ_BYTES = 2**16


class Buffers:
    def __init__(self) -> None:
        self.unsent = bytearray()
        self.drained = False
        """Whether the last read found the socket empty."""
        self._unread, self._size = io.BytesIO(), 0

    def attach(self, sock: Any) -> None:
        """`sock` is plain, TLS or a WebSocket. A plain one takes new methods only by its class."""
        if isinstance(sock, socket.socket):
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._bare_recv, self._bare_send = sock.recv, sock.send
        methods = {"__slots__": (), "recv": self._recv, "send": self._send}
        sock.__class__ = type("Buffered", (type(sock),), methods)

    @property
    def pending(self) -> bool:
        """Whether there is something to read that `select` cannot see."""
        return self._unread.tell() < self._size

    def flush(self) -> None:
        """Send as much as the socket takes."""
        with suppress(BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
            while self.unsent and (sent := self._bare_send(bytes(self.unsent))):
                del self.unsent[:sent]

    def _recv(self, size: int) -> bytes:
        return self._unread.read(size) or self._refill(size)

    def _refill(self, size: int) -> bytes:
        self.drained = True  # It raises if there is nothing.
        data = self._bare_recv(_READ_BYTES)
        self._unread, self._size, self.drained = io.BytesIO(data), len(data), False
        return self._unread.read(size)

    def _send(self, data: bytes) -> int:
        self.unsent += data
        return len(data)

"""The service's read-only HTTP interface, and the web view."""

from streamlearn.web.board import Board
from streamlearn.web.server import serve_http

__all__ = ["Board", "serve_http"]

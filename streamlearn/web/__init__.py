"""The service's read-only HTTP interface."""

from streamlearn.web.server import Board, serve_http

__all__ = ["Board", "serve_http"]

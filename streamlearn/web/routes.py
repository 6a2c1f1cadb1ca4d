"""The web application. Every route reads, and none changes anything."""

import time
from http import HTTPStatus

import msgspec
from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException, NotFound

from streamlearn.errors import NotReadyError, QuestionError
from streamlearn.web.access import Access
from streamlearn.web.board import Board
from streamlearn.web.document import render_page
from streamlearn.web.health import health_report
from streamlearn.web.metrics import CONTENT_TYPE, metrics_report
from streamlearn.web.questions import question_routes
from streamlearn.web.replies import as_json, refusal
from streamlearn.web.schemas import MESSAGES, schema

_HEADERS = {
    "Cache-Control": "private, no-cache",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "SAMEORIGIN",
}


def create_app(board: Board, access: Access) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.register_blueprint(question_routes(board))
    app.register_error_handler(QuestionError, lambda e: refusal(e, HTTPStatus.BAD_REQUEST))
    app.register_error_handler(NotReadyError, lambda e: refusal(e, HTTPStatus.SERVICE_UNAVAILABLE))
    app.register_error_handler(HTTPException, lambda e: refusal(e.description, e.code))
    app.after_request(_finish)

    @app.before_request
    def guard() -> Response | None:
        access.check_host(request)
        return None if request.endpoint == "healthz" or access.admits(request) else _ask_for_token()

    @app.get("/")
    def page() -> str:
        return render_page("streamlearn")

    @app.get("/graph")
    def graph() -> Response:
        if board.graph is None:
            raise NotReadyError("There is no graph yet.")
        return as_json(msgspec.Raw(board.graph))

    @app.get("/healthz")
    def healthz() -> Response:
        status, details = health_report(board.health, time.monotonic())
        return as_json(msgspec.Raw(details) if access.admits(request) else {}, status)

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(metrics_report(board.health, time.monotonic()), content_type=CONTENT_TYPE)

    @app.get("/schemas/<message>.json")
    def message_schema(message: str) -> Response:
        if message not in MESSAGES:
            raise NotFound(f"The messages are {', '.join(MESSAGES)}.")
        return as_json(schema(message))

    return app


def _ask_for_token() -> Response:
    reply = refusal(
        "Send the service's STREAMLEARN_HTTP_TOKEN as a Bearer token, or as the password.",
        HTTPStatus.UNAUTHORIZED,
    )
    reply.headers["WWW-Authenticate"] = 'Basic realm="streamlearn"'
    return reply


def _finish(reply: Response) -> Response:
    reply.headers.update(_HEADERS)
    if reply.status_code == HTTPStatus.OK:  # The page asks often, and most answers are as before.
        reply.add_etag()
        reply.make_conditional(request)
    return reply

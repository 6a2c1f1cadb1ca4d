"""A route for each question. Values pass as text, and whoever answers reads them."""

from flask import Blueprint, Response, request

from streamlearn.answers import RECENT_STEPS, Questions
from streamlearn.errors import NotReadyError, QuestionError
from streamlearn.web.board import Board
from streamlearn.web.replies import as_json


def question_routes(board: Board) -> Blueprint:
    routes = Blueprint("questions", __name__)

    def asked() -> Questions:
        if board.questions is None:
            raise NotReadyError("The service is starting.")
        return board.questions

    @routes.get("/states")
    def states() -> Response:
        return as_json(asked().states())

    @routes.get("/timeline")
    def timeline() -> Response:
        return as_json(asked().timeline())

    @routes.get("/progress")
    def progress() -> Response:
        return as_json(asked().progress())

    @routes.get("/changes")
    def changes() -> Response:
        return as_json(asked().changes(_required("since")))

    @routes.get("/why")
    def why() -> Response:
        return as_json(asked().why(_required("process"), request.args.get("at")))

    @routes.get("/forecast")
    def forecast() -> Response:
        return as_json(asked().forecast(_required("process"), request.args.get("ahead"), _held()))

    @routes.get("/response")
    def response() -> Response:
        return as_json(asked().response(_required("source"), _required("target")))

    @routes.get("/recent")
    def recent() -> Response:
        return as_json(asked().recent(_required("process"), _steps()))

    return routes


def _required(name: str) -> str:
    if name not in request.args:
        raise QuestionError(f"{request.path} needs {name}=... in its query.")
    return request.args[name]


def _held() -> dict[str, str]:
    held = {}
    for written in request.args.getlist("if"):
        process, _, state = written.rpartition("=")
        if not (process and state):
            raise QuestionError(f"{written!r} holds nothing. Write if=PROCESS=STATE.")
        held[process] = state
    return held


def _steps() -> int:
    written = request.args.get("steps", str(RECENT_STEPS))
    if not (written.isdecimal() and len(written) < 10 and int(written)):
        raise QuestionError(f"{written!r} is no number of steps. Write one such as 300.")
    return int(written)

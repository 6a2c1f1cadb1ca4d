"""The form of every JSON reply."""

from http import HTTPStatus

import msgspec
from flask import Response


def as_json(value: object, status: int = HTTPStatus.OK) -> Response:
    return Response(msgspec.json.encode(value), status, mimetype="application/json")


def refusal(reason: object, status: int) -> Response:
    return as_json({"error": str(reason)}, status)

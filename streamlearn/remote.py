"""Questions to a running service, over its HTTP address."""

import os
from collections.abc import Iterable, Mapping
from contextlib import closing
from datetime import datetime
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from typing import TypeVar
from urllib.parse import urlencode

import msgspec

from streamlearn import answers
from streamlearn.answers import Length, Moment
from streamlearn.config.network import Http
from streamlearn.errors import ConfigError, NotReadyError, QuestionError
from streamlearn.explain.asking import length_s
from streamlearn.graph import Graph, LiveState

Answer = TypeVar("Answer")

_PATIENCE_S = 60


class _Refusal(msgspec.Struct):
    error: str


class RemoteService:
    """The `answers.Questions` of the service at HOST:PORT.

    The `token` is by default that in the environment's STREAMLEARN_HTTP_TOKEN.
    """

    def __init__(self, address: str = str(Http().address), token: str | None = None) -> None:
        try:
            parsed = Http.parse(address.removeprefix("http://").rstrip("/")).address
        except ValueError:
            parsed = None
        if parsed is None:
            raise ConfigError(f"{address!r} is no service's address. Write 127.0.0.1:8765.")
        self._address = parsed
        token = token or os.environ.get("STREAMLEARN_HTTP_TOKEN")
        self._headers = {"Authorization": f"Bearer {token}".encode()} if token else {}

    def graph(self) -> Graph:
        return self._get(Graph, "graph")

    def states(self) -> list[LiveState]:
        return self._get(list[LiveState], "states")

    def why(self, process: str, at: Moment | None = None) -> answers.Why:
        return self._get(answers.Why, "why", process=process, at=at)

    def forecast(
        self, process: str, ahead: Length | None = None, held: Mapping[str, str] | None = None
    ) -> answers.Forecast:
        holds = [("if", f"{name}={value}") for name, value in (held or {}).items()]
        seconds = None if ahead is None else f"{length_s(ahead):f}"
        return self._get(answers.Forecast, "forecast", holds, process=process, ahead=seconds)

    def changes(self, since: Moment) -> answers.Difference:
        return self._get(answers.Difference, "changes", since=since)

    def timeline(self) -> answers.Timeline:
        return self._get(answers.Timeline, "timeline")

    def response(self, source: str, target: str) -> answers.EdgeResponse:
        return self._get(answers.EdgeResponse, "response", source=source, target=target)

    def recent(self, process: str, steps: int = answers.RECENT_STEPS) -> answers.Recent:
        return self._get(answers.Recent, "recent", process=process, steps=steps)

    def progress(self) -> answers.Progress:
        return self._get(answers.Progress, "progress")

    def _get(
        self, kind: type[Answer], path: str, more: Iterable[tuple[str, str]] = (), **given: object
    ) -> Answer:
        query = [
            (key, value.isoformat() if isinstance(value, datetime) else str(value))
            for key, value in given.items()
            if value is not None
        ]
        status, body = self._fetch(f"/{path}?{urlencode([*query, *more], errors='replace')}")
        try:
            if status == HTTPStatus.OK:
                return msgspec.json.decode(body, type=kind)
            reason = msgspec.json.decode(body, type=_Refusal).error
        except msgspec.DecodeError:
            raise ConfigError(
                f"What answers at {self._address} is not streamlearn (HTTP status {status})."
            ) from None
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise ConfigError(f"The service at {self._address} refused us: {reason}")
        raise (QuestionError if status < HTTPStatus.INTERNAL_SERVER_ERROR else NotReadyError)(
            reason
        )

    def _fetch(self, target: str) -> tuple[int, bytes]:
        """It follows no redirect and uses no proxy, so the token goes nowhere else."""
        try:
            with closing(
                HTTPConnection(self._address.host, self._address.port, _PATIENCE_S)
            ) as http:
                http.request("GET", target, headers=self._headers)
                response = http.getresponse()
                return response.status, response.read()
        except (OSError, HTTPException, UnicodeError) as error:
            reason = getattr(error, "strerror", None) or type(error).__name__
            raise NotReadyError(
                f"No service answers at {self._address} ({reason}). Start one with `streamlearn "
                "run`, give its address with --http, or name files to ask instead."
            ) from None
        except ValueError:  # Its own message would show the token.
            raise ConfigError("The token holds a line break. Remove it.") from None

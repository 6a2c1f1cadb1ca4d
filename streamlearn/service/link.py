"""The main process's end of the link, which holds the broker's connection and the journal."""

import logging
from contextlib import suppress
from functools import partial
from typing import Self

import msgspec

from streamlearn.config.settings import Settings
from streamlearn.decode.limits import PAYLOAD_BYTES
from streamlearn.errors import StreamlearnError
from streamlearn.mqtt.session import Session, new_client_id
from streamlearn.mqtt.topics import Topics, reduce_filters
from streamlearn.service.child import Child, ChildDiedError
from streamlearn.service.relay import Reply, Request, relay
from streamlearn.store import StateDirectory, StoreError

log = logging.getLogger(__name__)


class _Identity(msgspec.Struct):
    client_id: str = msgspec.field(default_factory=new_client_id)
    filters: tuple[str, ...] = ()
    """Every filter that the broker may hold for that id."""


class Link:
    """New entries of the journal come after position `end`."""

    def __init__(self, settings: Settings, state: StateDirectory, end: int) -> None:
        self.filters = reduce_filters(map(str, settings.subscribe))
        self._state = state
        known = msgspec.json.decode(state.read("identity") or b"{}", type=_Identity)
        self._client_id = known.client_id
        self._dropped = tuple(old for old in known.filters if old not in self.filters)
        self._save(self.filters + self._dropped)
        status = Topics(settings.prefix).status
        session = Session(self.filters, known.client_id, True, self._dropped, PAYLOAD_BYTES, status)
        self._spawn = partial(Child, "link", relay, settings, session, state.path, end)
        self._child = self._spawn(end)

    def exchange(self, request: Request) -> Reply | None:
        """Publish, and wait briefly for entries. None if the link was killed, and is a new one."""
        try:
            self._child.send(request)
            reply: Reply | StreamlearnError = self._child.receive()
        except ChildDiedError as error:
            if not self._child.was_killed:
                raise
            log.error("%s Starting another.", error)
            self._child.close()
            self._child = self._spawn(request.after)
            return None
        if isinstance(reply, StreamlearnError):
            raise reply
        for level, text in reply.logged:
            log.log(level, "%s", text)
        if reply.connected and self._dropped:
            with suppress(StoreError):
                self._save(self.filters)  # The broker has forgotten the others.
                self._dropped = ()
        return reply

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._child, suppress(ChildDiedError):
            self._child.send(None)
            while True:
                self._child.receive()  # Until it has committed, said offline, and ended.

    def _save(self, filters: tuple[str, ...]) -> None:
        self._state.write("identity", msgspec.json.encode(_Identity(self._client_id, filters)))

"""Writes a recording: one JSON object a message, with its payload byte for byte."""

import base64
from pathlib import Path
from typing import Self

import msgspec

from streamlearn.errors import InputError
from streamlearn.files.opening import errors_naming, open_for_writing
from streamlearn.readings import Message


class RecordingWriter:
    """Refuses a file that already holds something, because traffic cannot be recorded twice."""

    def __init__(self, path: Path) -> None:
        self._origin = f"Cannot record to {path}"
        with errors_naming(self._origin):
            if path.suffix.lower() == ".zip":
                raise InputError("a zip archive cannot grow. Use .jsonl or .jsonl.gz.")
            if path.is_file() and path.stat().st_size:
                raise InputError("it already exists. Choose another name, or remove it.")
            self._file = open_for_writing(path, "ab")

    def write(self, message: Message) -> None:
        try:
            payload = {"payload": message.payload.decode()}
        except UnicodeDecodeError:
            payload = {"payload_base64": base64.b64encode(message.payload).decode()}
        line = {
            "received": message.received,
            "topic": message.topic,
            **payload,
            "retain": message.retain,
        }
        with errors_naming(self._origin):
            self._file.write(msgspec.json.encode(line) + b"\n")

    def flush(self) -> None:
        with errors_naming(self._origin):
            self._file.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with errors_naming(self._origin):
            self._file.close()

"""A JSON Schema for each message, made from the type that encodes it.

`python -m streamlearn.web.schemas` writes them to schemas/.
"""

from pathlib import Path
from typing import Any

import msgspec

from streamlearn.answers import Alert
from streamlearn.graph import Changes, Graph, LiveState

MESSAGES = {"graph": Graph, "changes": Changes, "state": LiveState, "alert": Alert}


def schema(message: str) -> dict[str, Any]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | msgspec.json.schema(MESSAGES[message])


if __name__ == "__main__":
    for name in MESSAGES:
        text = msgspec.json.format(msgspec.json.encode(schema(name)))
        Path("schemas", f"{name}.json").write_bytes(text + b"\n")

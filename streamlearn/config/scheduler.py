"""Where a cluster is, as people write it."""

from contextlib import suppress
from typing import Self
from urllib.parse import urlsplit


class Scheduler(str):
    """The address of a Dask scheduler."""

    @classmethod
    def parse(cls, written: object) -> Self:
        text = str(written).strip()
        with suppress(ValueError):
            url = urlsplit(text if "://" in text else f"tcp://{text}")
            plain = not (url.username or url.path.strip("/"))
            if url.scheme in ("tcp", "tls") and url.hostname and url.port and plain:
                return cls(f"{url.scheme}://{url.netloc}")
        raise ValueError("this is no Dask scheduler; write tcp://HOST:PORT or tls://HOST:PORT")

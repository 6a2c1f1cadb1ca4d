"""The flags that several commands share."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from streamlearn.config.loading import load_settings
from streamlearn.config.settings import Settings

Config = Annotated[
    Path | None, Option(metavar="FILE", help="Settings. By default ./config.yaml, if it exists.")
]
BrokerUrl = Annotated[
    str | None, Option("--broker", metavar="URL", help="Such as mqtt://localhost:1883.")
]
Subscribe = Annotated[
    list[str] | None,
    Option(metavar="FILTER", help="Topics to read; give it once for each. By default all (#)."),
]
Prefix = Annotated[
    str | None, Option(metavar="TOPIC", help="The start of the service's topics: streamlearn.")
]
Step = Annotated[str | None, Option(metavar="TIME", help="The time grid, such as 60s, or auto.")]
MaxDelay = Annotated[
    str | None, Option(metavar="TIME", help="The longest delay to look for, such as 10m, or auto.")
]
Scheduler = Annotated[
    str | None, Option(metavar="URL", help="Learn on a Dask cluster: tcp://HOST:8786.")
]
Duration = Annotated[
    float | None, Option("--seconds", metavar="N", min=0, help="Stop after this long.")
]


def read_settings(config: Path | None, **flags: object) -> Settings:
    if config is None:
        if named := os.environ.get("STREAMLEARN_CONFIG"):
            config = Path(named)
        elif Path("config.yaml").is_file():
            config = Path("config.yaml")
    return load_settings(config, flags, os.environ)

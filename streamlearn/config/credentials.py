"""Who we are to the broker, and who may ask over HTTP. No error here quotes a secret."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import msgspec

from streamlearn.config.network import Certificates
from streamlearn.config.settings import Settings
from streamlearn.errors import ConfigError


def with_credentials(settings: Settings, environ: Mapping[str, str]) -> Settings:
    """`settings` with a `broker` and an `http` that hold all that it takes to use them."""
    broker = settings.broker
    password = environ.get("STREAMLEARN_PASSWORD") or _read(settings.password_file, "password")
    broker = replace(
        broker,
        username=broker.username or settings.username,
        password=broker.password or password,
        certificates=Certificates(settings.ca_file, settings.cert_file, settings.key_file),
    )
    if broker.password and not broker.username:
        raise ConfigError("The broker's password needs a user name. Set STREAMLEARN_USERNAME.")
    if settings.key_file and not settings.cert_file:
        raise ConfigError("key_file needs the certificate that goes with it. Set cert_file.")
    if broker.certificates != Certificates() and not broker.tls:
        raise ConfigError(
            f"Certificates are set, but {broker} is not encrypted. Write mqtts:// or wss://."
        )
    token_file = environ.get("STREAMLEARN_HTTP_TOKEN_FILE")
    token = environ.get("STREAMLEARN_HTTP_TOKEN") or _read(token_file, "HTTP token")
    http = replace(settings.http, token=token)
    return msgspec.structs.replace(settings, broker=broker, http=http)


def _read(path: str | None, secret: str) -> str | None:
    if not path:
        return None
    # The path is left out too, since people put the secret itself there by mistake.
    try:
        return Path(path).expanduser().read_text("utf-8-sig").rstrip("\r\n") or None
    except OSError as error:
        raise ConfigError(f"Cannot read the {secret} file: {error.strerror}.") from None
    except UnicodeError:
        raise ConfigError(f"The {secret} file is not UTF-8 text.") from None

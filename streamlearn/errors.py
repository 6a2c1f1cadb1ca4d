"""Errors that a user can fix. Each message names the cause and what to change."""

from importlib.util import find_spec


class StreamlearnError(Exception):
    """Base of every error that the command line prints without a traceback."""


class ConfigError(StreamlearnError):
    """A setting is unknown, has a bad value, or contradicts another."""


class InputError(StreamlearnError):
    """A file or table cannot be read, or could be read in two ways."""


class BrokerError(StreamlearnError):
    """The broker cannot be reached, or refused us."""


class ClusterError(StreamlearnError):
    """The Dask scheduler cannot be reached, or its workers cannot do the job."""


class QuestionError(StreamlearnError):
    """A question names something unknown, or asks for what the data cannot say."""


class NotReadyError(StreamlearnError):
    """The service cannot answer yet, or just now. The same question may work later."""


class MissingExtraError(StreamlearnError):
    """A feature needs an optional dependency that is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f'{feature} needs the "{extra}" extra. '
            f'In a clone of streamlearn, run: pip install ".[{extra}]"'
        )


def require_extra(extra: str, module: str, feature: str) -> None:
    if not find_spec(module):
        raise MissingExtraError(feature, extra)

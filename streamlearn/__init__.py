"""Learns what drives what, after how long and how surely, from IoT sensor streams."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streamlearn.api import learn, study
    from streamlearn.config.files import FileOptions
    from streamlearn.config.settings import Settings
    from streamlearn.explain.study import Study
    from streamlearn.graph import Graph
    from streamlearn.hmm import OnlineHMM
    from streamlearn.pipeline import Pipeline
    from streamlearn.readings import Message, Reading
    from streamlearn.remote import RemoteService
    from streamlearn.sequences import SequenceModel, learn_sequences

    __version__: str

__all__ = [
    "FileOptions",
    "Graph",
    "Message",
    "OnlineHMM",
    "Pipeline",
    "Reading",
    "RemoteService",
    "SequenceModel",
    "Settings",
    "Study",
    "__version__",
    "learn",
    "learn_sequences",
    "study",
]

# Imported on first use, because the numeric stack takes seconds to load.
_MODULES = {
    "FileOptions": "config.files",
    "Graph": "graph",
    "Message": "readings",
    "OnlineHMM": "hmm",
    "Pipeline": "pipeline",
    "Reading": "readings",
    "RemoteService": "remote",
    "SequenceModel": "sequences",
    "Settings": "config.settings",
    "Study": "explain.study",
    "learn": "api",
    "learn_sequences": "sequences",
    "study": "api",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""A hidden Markov model for each process: fitted to a window, then kept up step by step."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streamlearn.hmm.online import OnlineHMM

__all__ = ["OnlineHMM"]


def __getattr__(name: str) -> Any:
    # Importing river takes a second, and the structure learners do without it.
    if name == "OnlineHMM":
        from streamlearn.hmm.online import OnlineHMM

        return OnlineHMM
    raise AttributeError(name)

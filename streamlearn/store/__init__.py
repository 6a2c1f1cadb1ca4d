"""What a service keeps between runs."""

from streamlearn.store.directory import StateDirectory

__all__ = ["StateDirectory"]

"""What a service keeps between runs: a journal of messages, checkpoints, and a few facts."""

from streamlearn.store.database import StoreError
from streamlearn.store.directory import StateDirectory
from streamlearn.store.journal import Journal

__all__ = ["Journal", "StateDirectory", "StoreError"]

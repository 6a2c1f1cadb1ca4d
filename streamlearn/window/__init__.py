"""Puts readings on one time grid, by their own time, as a window for each process."""

from streamlearn.window.windows import Windows

__all__ = ["Windows"]

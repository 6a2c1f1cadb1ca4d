"""Simulated plants: readings whose true graph is known."""

from streamlearn.simulate.catalogue import load_plant, plant_names
from streamlearn.simulate.plant import Plant
from streamlearn.simulate.truth import TrueEdge

__all__ = ["Plant", "TrueEdge", "load_plant", "plant_names"]

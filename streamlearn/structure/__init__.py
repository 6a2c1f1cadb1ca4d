"""The structure learners: a history in, a model and its influence graph out."""

from streamlearn.structure.learner import Model, learn_structure

__all__ = ["Model", "learn_structure"]

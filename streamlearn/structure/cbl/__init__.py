"""The three-phase learner of Cheng, Bell and Liu, and the score-based pass that can follow it."""

from streamlearn.structure.cbl.independence import IndependenceTest, Verdict
from streamlearn.structure.cbl.phases import CblResult, learn_cbl

__all__ = ["CblResult", "IndependenceTest", "Verdict", "learn_cbl"]

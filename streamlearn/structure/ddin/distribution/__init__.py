"""The learned network as a probability distribution over readings, for either family model."""

from streamlearn.structure.ddin.distribution.building import distribution_of
from streamlearn.structure.ddin.distribution.joint import Distribution

__all__ = ["Distribution", "distribution_of"]

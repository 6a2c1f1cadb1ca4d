"""The learned network as a probability distribution over readings, for either family model."""

from streamlearn.structure.ddin.distribution.building import distribution_of
from streamlearn.structure.ddin.distribution.joint import Distribution, Sample

__all__ = ["Distribution", "Sample", "distribution_of"]

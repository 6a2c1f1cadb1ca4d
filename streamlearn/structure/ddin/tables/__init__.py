"""The paper's family model: a full table over each parent's states at every delay up to alpha."""

from streamlearn.structure.ddin.tables.network import TableNetwork
from streamlearn.structure.ddin.tables.structures import learn_tables

__all__ = ["TableNetwork", "learn_tables"]

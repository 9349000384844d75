"""The simple method that Zhu, Liu and Bi name for the blackboard model."""

from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Graph
from starmesh.reduction.messages import reduce_messages
from starmesh.reduction.published import sparsify
from starmesh.support.arrays import Vertices


def local_ss(
    sites: Sites, terminals: Vertices, epsilon: float, weight_bits: int | None = None
) -> Graph:
    """LocalSS on the blackboard: each site posts a sample of its own graph, and reads nothing.

    Args:
        sites: The sites.
        terminals: The vertices to keep.
        epsilon: The error, which holds with high probability and is not checked.
        weight_bits: Bits that a posted weight keeps after its leading one; all by default.

    Returns:
        A graph whose vertex i is terminals[i].
    """
    return reduce_messages(sites.n, sites.post(sparsify, epsilon, weight_bits), terminals)

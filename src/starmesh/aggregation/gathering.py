"""The trivial baseline: every value goes to the root, which then computes alone."""

import numpy as np

from starmesh.aggregation.candidates import draw, value_range
from starmesh.aggregation.frequencies import Frequencies
from starmesh.congest.network import Network
from starmesh.support.arrays import Integers


def _everything(network: Network) -> Integers:
    with network.phase("gather"):
        return draw(network, *value_range(network))


def select(network: Network, rank: int) -> int:
    """The value of a rank, counted from 1, in Θ(N) rounds at constant degree."""
    return int(_everything(network)[rank - 1])


def frequencies(network: Network) -> Frequencies:
    """The answers to both DISTINCT and MODE, at the same cost."""
    values, counts = np.unique(_everything(network), return_counts=True)
    return Frequencies(len(values), int(values[counts.argmax()]), int(counts.max()))

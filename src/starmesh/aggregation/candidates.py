"""What the selection algorithms share: a shrinking range of values that holds the answer."""

from dataclasses import dataclass

import numpy as np

from starmesh.congest.network import Network
from starmesh.congest.node import Node
from starmesh.congest.primitives.broadcast import Count, Value, announce
from starmesh.congest.primitives.gather import Gathering, gather
from starmesh.congest.primitives.histogram import Histogram
from starmesh.congest.protocol import protocol
from starmesh.congest.state import State
from starmesh.congest.tree import Tree
from starmesh.support.arrays import Integers


class Element(State):
    """A node's input, and whether it may still be the answer."""

    value: int
    excluded: bool


def value_range(network: Network) -> tuple[int, int]:
    """The least and greatest value that the network's word holds."""
    return (-(2**63), 2**63 - 1) if network.value_bits == 64 else (0, 2**network.value_bits - 1)


def locate(counts: list[int], rank: int) -> tuple[int, int]:
    """The bucket that holds a rank, and the rank within it."""
    bucket = int(np.searchsorted(np.cumsum(counts), rank))
    return bucket, rank - sum(counts[:bucket])


@dataclass
class Candidates:
    """The root's knowledge: the answer has `rank` among the `count` values in low..high."""

    low: int
    high: int
    count: int
    rank: int

    def narrow(self, histogram: Histogram, cuts: list[int]) -> int:
        """Keep the bucket that holds the rank, and return it. Bucket i ends with cuts[i]."""
        counts = list(histogram.counts)
        bucket, self.rank = locate(counts, self.rank)
        self.count = counts[bucket]
        self.low = max(histogram.least, cuts[bucket - 1] + 1 if bucket else self.low)
        self.high = min(histogram.greatest, [*cuts, self.high][bucket])
        return bucket


class Draw(State):
    low: Value
    high: Value
    rarity: Count


@protocol
def volunteer(node: Node, order: Draw, me: Element, gathering: Gathering) -> None:
    me.excluded = not order.low <= me.value <= order.high
    if not me.excluded and node.random(order.rarity) == 0:
        gathering.values.push(me.value)


def draw(network: Network, low: int, high: int, rarity: int = 1) -> Integers:
    """Gather a random sample of the values in a range, and mark all others as excluded.

    Args:
        network: A network from `methods.prepare`. Its costs grow by what this takes.
        low: The range's least value.
        high: Its greatest.
        rarity: Each value is taken with probability 1/rarity.

    Returns:
        The sample, sorted.
    """
    announce(network, Draw(low=low, high=high, rarity=rarity))
    network.compute(volunteer)
    return gather(network)


def gather_rate(network: Network, tree: Tree) -> float:
    """Values per round that the root can expect: its largest subtree sets the pace."""
    return network.budget // network.value_bits * tree.n / max(tree.below, default=1)


def finish_by_gathering(network: Network, left: Candidates) -> int:
    """The answer, from fetching all candidates unless they are known to be equal."""
    if left.low == left.high:
        return left.low
    with network.phase("gather"):
        return int(draw(network, left.low, left.high)[left.rank - 1])

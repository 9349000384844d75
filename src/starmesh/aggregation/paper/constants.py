"""The constants that the paper leaves inside its O(·). They change rounds and never answers."""

import math
from dataclasses import dataclass

from starmesh.congest.primitives.walk import walk_length
from starmesh.congest.tree import Tree

MAX_WALK_DEGREE = 16
"""Caps the walk where the root is a hub, whose degree says little of how fast the graph mixes."""


@dataclass(frozen=True)
class Constants:
    samples: int
    """N^c in Algorithm 2."""
    margin: float
    """Standard deviations between the expected place of the answer and each of L and H."""
    walk_steps: int
    pivots: int
    """l in Algorithm 4."""
    small: int
    """The O(log N) elements that are simply sent to one node."""
    direct: bool = False
    """Not the paper's: send each element to its exact place, so that no balancing is needed."""

    @staticmethod
    def suited_to(tree: Tree, direct: bool = False) -> "Constants":
        log_n = max(math.ceil(math.log2(tree.n)), 1)
        return Constants(
            samples=math.isqrt(tree.n),
            margin=2.0,
            walk_steps=walk_length(tree.n, min(len(tree.below), MAX_WALK_DEGREE)),
            pivots=log_n,
            small=8 * log_n,
            direct=direct,
        )

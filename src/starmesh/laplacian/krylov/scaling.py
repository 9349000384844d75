"""Scaling a float64 block lane by lane, which NumPy does slowly for rows this short."""

import numpy as np

from starmesh.laplacian.krylov.lanes import LANES, Block, load, store, widened
from starmesh.support.arrays import Floats, Vertices
from starmesh.support.jit import borrowing_kernel, summing_kernel


def normalise(block: Block) -> Floats:
    """Divide each lane by a power of two that brings its largest entry near 1, and return those."""
    largest = np.zeros(LANES)
    _largest(block, largest)
    units = np.ldexp(1.0, np.clip(np.frexp(largest)[1], -1000, 1000))
    scale(block, 1 / units[None])
    return units


@summing_kernel
def _largest(block: Block, largest: Floats) -> None:
    for v in range(len(block)):
        for lane in range(LANES):
            largest[lane] = max(largest[lane], abs(block[v, lane]))


@borrowing_kernel
def scale(block: Block, factors: Block) -> None:
    """Multiply each lane by its entry in the (1, LANES) `factors`."""
    for v in range(len(block)):
        store(block, v, load(factors, 0) * load(block, v))


@borrowing_kernel
def add_scaled(block: Block, factors: Block, other: Block, roots: Vertices, result: Block) -> None:
    """result = block + factors·other, after shifting `other` to be 0 at each vertex's root."""
    for v in range(len(block)):
        shifted = widened(load(other, v)) - widened(load(other, roots[v]))
        store(result, v, load(block, v) + load(factors, 0) * shifted)

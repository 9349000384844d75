"""Arrays of flags, in whichever of two forms is shorter on the wire."""

import numpy as np

from starmesh.support.arrays import Integers, Mask

Packed = Mask | Integers

SPARSE = 24  # with fewer than one flag in this many set, positions are shorter than bits


def pack(flags: Mask) -> Packed:
    return np.flatnonzero(flags) if np.count_nonzero(flags) * SPARSE < len(flags) else flags


def unpack(packed: Packed, length: int) -> Mask:
    flags = np.zeros(length, np.bool_)
    flags[packed] = True
    return flags

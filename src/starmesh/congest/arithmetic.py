"""Integer functions that give the same answer in compiled and uncompiled steps."""

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros
from numba.extending import overload

WORD = 2**64 - 1
GOLDEN, FIRST_MIXER, SECOND_MIXER = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB


def scramble(seed: int, value: int) -> int:
    """A hash of two 64-bit integers into 0..2^63-1: output `value` of SplitMix64 from `seed`."""
    mixed = (seed + (value + 1) * GOLDEN) & WORD
    mixed = (mixed ^ mixed >> 30) * FIRST_MIXER & WORD
    mixed = (mixed ^ mixed >> 27) * SECOND_MIXER & WORD
    return (mixed ^ mixed >> 31) >> 1


def bits_for(number: int) -> int:
    """The width of a field that holds 0..number."""
    return (number | 1).bit_length()


@overload(scramble)
def _compiled_scramble(seed, value):  # type: ignore[no-untyped-def]
    def wrapping(seed, value):  # type: ignore[no-untyped-def]
        mixed = np.uint64(seed) + np.uint64(value + 1) * np.uint64(GOLDEN)
        mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(FIRST_MIXER)
        mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(SECOND_MIXER)
        return np.int64((mixed ^ mixed >> np.uint64(31)) >> np.uint64(1))

    return wrapping


@overload(bits_for)
def _compiled_bits_for(number):  # type: ignore[no-untyped-def]
    return lambda number: 64 - leading_zeros(np.int64(number) | 1)

"""Random streams that depend on nothing but the study's seed, the run and their purpose."""

import zlib

import numpy as np


def stream(seed: int, run: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng([seed, run, zlib.crc32(purpose.encode())])


def derived_seed(seed: int, run: int, purpose: str) -> int:
    """For code that takes a seed and not a generator."""
    return int(stream(seed, run, purpose).integers(2**31))

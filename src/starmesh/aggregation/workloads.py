"""Distributions of 32-bit values for experiments, and the right answers by NumPy."""

from collections.abc import Callable

import numpy as np

from starmesh.aggregation.catalogue import Query
from starmesh.support.arrays import Integers

TOP = 2**32


def _uniform(n: int, rng: np.random.Generator) -> Integers:
    return rng.integers(TOP, size=n)


def _zipf(n: int, rng: np.random.Generator) -> Integers:
    return rng.zipf(1.2, n) % TOP


def _clustered(n: int, rng: np.random.Generator) -> Integers:
    """Nine in ten lie within 64 of one point, so the leading digits tell them apart slowly."""
    cluster = rng.integers(TOP - 64) + rng.integers(64, size=n)
    return np.where(rng.random(n) < 0.9, cluster, _uniform(n, rng))


def _near_tied(n: int, rng: np.random.Generator) -> Integers:
    """Two values of about 21.5% each, the larger of them one copy ahead, among uniform ones."""
    values, copies = _uniform(n, rng), int(0.215 * n)
    values[:copies], values[copies : 2 * copies + 1] = np.sort(_uniform(2, rng))
    return rng.permutation(values)


WORKLOADS: dict[str, Callable[[int, np.random.Generator], Integers]] = {
    "uniform": _uniform,
    "sorted": lambda n, rng: np.sort(_uniform(n, rng)),
    "distinct": lambda n, rng: rng.permutation(n),
    "repeated": lambda n, rng: rng.choice(_uniform(n // 4 + 1, rng), n),
    "zipf": _zipf,
    "clustered": _clustered,
    "near-tied": _near_tied,
    "equal": lambda n, rng: np.repeat(_uniform(1, rng), n),
}


def true_answer(values: Integers, query: Query, rank: int) -> tuple[int, int | None]:
    """The answer, and for MODE its frequency."""
    if query == "select":
        return int(np.partition(values, rank - 1)[rank - 1]), None
    distinct, counts = np.unique(values, return_counts=True)
    if query == "distinct":
        return len(distinct), None
    return int(distinct[counts.argmax()]), int(counts.max())

"""Random streams of updates, for experiments and tests."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from starmesh.graphs.graph import Graph, union
from starmesh.reduction.dynamic.store import rows
from starmesh.support.errors import InputError


class Update(NamedTuple):
    """A site's edge gains `change` in conductance, which may be negative."""

    site: int
    source: int
    target: int
    change: float


def mixed_updates(
    parts: Sequence[Graph], rng: np.random.Generator, far_share: float = 0.05
) -> Iterator[Update]:
    """Insertions, deletions and weight changes in equal parts, without end.

    Each starts from a uniformly random edge, and is observed at that edge's site. A weight change
    multiplies it by a factor between 1/4 and 4. An insertion copies its weight, and joins one of
    its ends to a neighbour of the other in the first graph or, for `far_share` of insertions, to
    any vertex at all. Either may be new to the site.

    Args:
        parts: Each site's graph at the start.
        rng: Decides the stream.
        far_share: The fraction of insertions that go to a uniformly random vertex.

    Yields:
        Updates that are valid in this order.
    """
    first = union(parts[0].n, (part.edges() for part in parts))
    if first.m == 0:
        raise InputError("a stream of updates needs a graph with an edge")
    weights = {(i, u, v): w for i, part in enumerate(parts) for u, v, w in rows(part.edges())}
    present = list(weights)
    while True:
        kind, index = rng.integers(3), rng.integers(len(present))
        key = site, u, v = present[index]
        weight = weights[key]
        if kind == 0:
            end, middle = (u, v) if rng.random() < 0.5 else (v, u)
            near = first.indices[first.indptr[middle] : first.indptr[middle + 1]]
            is_far = rng.random() < far_share or len(near) == 0
            other = int(rng.integers(first.n) if is_far else near[rng.integers(len(near))])
            key, change = (site, min(end, other), max(end, other)), weight
            # Drawing again until the pair is free could take for ever on a complete graph.
            if other == end:
                continue
            if key not in weights:
                present.append(key)
        elif kind == 1 and len(present) > 1:
            present[index], change = present[-1], -weight
            present.pop()
            del weights[key]
            yield Update(*key, change)
            continue
        else:
            change = weight * 4 ** rng.uniform(-1, 1) - weight
            if not 0 < weight + change < np.inf:
                continue
        weights[key] = weights.get(key, 0.0) + change
        yield Update(*key, change)

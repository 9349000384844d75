"""Connected random regular graphs."""

import numpy as np

from starmesh.graphs.graph import MAX_VERTICES, Edges, Graph
from starmesh.support.arrays import Integers
from starmesh.support.errors import InputError
from starmesh.support.memory import require_memory

SWITCH_ATTEMPTS = 200  # per repeated edge, before the whole pairing is drawn again


def check_degree(n: int, degree: int) -> None:
    """Raise InputError unless some connected graph on n vertices has this degree everywhere."""
    if not 1 <= n <= MAX_VERTICES:
        raise InputError(f"a regular graph needs 1 to {MAX_VERTICES:,} nodes, not {n:,}")
    impossible = f"degree {degree} is impossible on {n:,} node{'s' * (n != 1)}"
    if degree >= n:
        raise InputError(f"{impossible}: it must be at most {n - 1:,}")
    if degree < min(2, n - 1):
        raise InputError(f"{impossible}: a connected network needs at least {min(2, n - 1)}")
    if n * degree % 2:
        raise InputError(f"{impossible}: an odd number of nodes needs an even degree")


def random_regular(n: int, degree: int, rng: np.random.Generator) -> Graph:
    """A connected random regular graph, from the pairing model with switchings.

    Edge ends are paired at random, loops and repeats are switched away, and a disconnected result
    is drawn again. About degree²/4 edges are switched whatever n is, so a large graph is nearly
    uniform.

    Args:
        n: The number of vertices.
        degree: Each one's number of neighbours.
        rng: The source of randomness.

    Returns:
        A simple graph whose weights are all 1.

    Raises:
        InputError: No such graph exists.
        TooLargeError: It would not fit in memory.

    Example:
        >>> random_regular(6, 3, np.random.default_rng(0)).degrees().tolist()
        [3, 3, 3, 3, 3, 3]
    """
    check_degree(n, degree)
    job = f"a graph of {n:,} nodes and degree {degree:,}"
    require_memory(48 * n * degree, job, "use fewer nodes or a lower degree")
    if degree == 2:
        cycle = rng.permutation(n)
        return Graph.from_edges(n, Edges.of(cycle, np.roll(cycle, 1)))
    while True:
        neighbours = _neighbours(n, degree, rng).astype(np.int32).ravel()
        graph = Graph(np.arange(n + 1) * degree, neighbours, np.ones(n * degree))
        if graph.components()[0] == 1:
            return graph


def _neighbours(n: int, degree: int, rng: np.random.Generator) -> Integers:
    """The sorted rows of a simple regular graph. A dense one is a sparse one's complement."""
    if 2 * degree >= n:
        adjacent = ~np.eye(n, dtype=bool)
        np.put_along_axis(adjacent, _neighbours(n, n - 1 - degree, rng), False, axis=1)
        return np.nonzero(adjacent)[1].reshape(n, degree)
    if degree == 0:
        return np.empty((n, 0), np.int64)
    while True:
        ends = rng.permutation(n * degree)
        partner = np.empty_like(ends)
        partner[ends[::2]], partner[ends[1::2]] = ends[1::2], ends[::2]
        rows = (partner // degree).reshape(n, degree)
        ordered = np.sort(rows, axis=1)
        # A loop also shows as a repeat, since both of its ends are in one row.
        flawed = np.flatnonzero((ordered[:, 1:] == ordered[:, :-1]).any(axis=1))
        if all(_repair(vertex, rows, partner, rng) for vertex in flawed.tolist()):
            return np.sort(rows, axis=1)


def _repair(u: int, rows: Integers, partner: Integers, rng: np.random.Generator) -> bool:
    """Replace each repeated edge u-v, and a random x-y, by u-x and v-y. False if stuck."""
    degree = rows.shape[1]
    order = np.argsort(rows[u], kind="stable")
    for port in order[1:][np.diff(rows[u, order]) == 0]:
        end, v = u * degree + port, rows[u, port]
        if np.count_nonzero(rows[u] == v) == 1:
            continue
        for _ in range(SWITCH_ATTEMPTS):
            other = rng.integers(len(partner))
            x, y = other // degree, partner[other] // degree
            if x != u and y != v and {u, x} != {v, y} and x not in rows[u] and y not in rows[v]:
                break
        else:
            return False
        for a, b in ((end, other), (partner[end], partner[other])):
            partner[a], partner[b] = b, a
            rows.flat[a], rows.flat[b] = b // degree, a // degree
    return True

"""Seeded trials of the certified protocol on awkward graphs, judged in 700-digit decimals.

The judge shares no code with the product. benchmarks/protocols.py runs 10,000 of these.
"""

from dataclasses import dataclass
from decimal import Decimal, localcontext

import numpy as np

from starmesh.coordinator.sites import Sites
from starmesh.graphs.assignment import at_random, by_vertex
from starmesh.graphs.graph import Edges, Graph
from starmesh.reduction.methods import reduce

DIGITS = 700  # weights span up to 240 orders of magnitude, and a product of two spans 480
EPSILONS = (0.01, 0.1, 0.3, 0.3, 0.5, 0.5, 0.9, 1.0)


def clique(n, rng):
    return np.array(np.triu_indices(n, 1))


def path(n, rng):
    return np.array([np.arange(n - 1), np.arange(1, n)])


def star(n, rng):
    return np.array([np.zeros(n - 1, int), np.arange(1, n)])


def barbell(n, rng):
    bell = (n - int(rng.integers(4))) // 2
    bar = path(n - 2 * bell + 2, rng) + bell - 1
    return np.hstack([clique(bell, rng), bar, clique(bell, rng) + n - bell])


def components(n, rng):
    ends, piece = clique(n, rng), np.minimum(rng.geometric(0.4, n), 8)
    return ends[:, piece[ends[0]] == piece[ends[1]]]


def random(n, rng):
    ends = clique(n, rng)
    return ends[:, rng.random(ends.shape[1]) < rng.uniform(0.1, 0.9)]


def bipartite(n, rng):
    ends, left = clique(n, rng), rng.integers(2, n - 1)
    return ends[:, (ends[0] < left) & (ends[1] >= left)]


SHAPES = (barbell, star, path, components, clique, random, bipartite)


def weights_for(ends, n, rng):
    """Equal, mild, or over 200 orders of magnitude: by edge, by vertex or by cluster."""
    m, cluster = ends.shape[1], np.arange(n) * 2 // n
    return 10.0 ** rng.choice(
        [
            np.zeros(m),
            rng.uniform(-1, 1, m),
            rng.uniform(-110, 110, m),
            rng.uniform(-60, 60, n)[ends].sum(axis=0),
            np.array([110, -110, 0])[cluster[ends].sum(axis=0)] + rng.random(m),
        ]
    )


@dataclass(frozen=True)
class Trial:
    graph: Graph
    parts: list
    terminals: np.ndarray
    epsilon: float


def trial(seed):
    rng = np.random.default_rng(seed)
    n, sites = int(rng.integers(6, 41)), int(rng.integers(1, 5))
    ends = SHAPES[seed % len(SHAPES)](n, rng)
    graph = Graph.from_edges(n, Edges.of(*ends, weights_for(ends, n, rng)))
    in_blocks = by_vertex(graph, np.arange(n) * sites // n, sites)
    parts = at_random(graph, sites, rng) if rng.random() < 0.3 else in_blocks
    terminals = rng.permutation(n)[: rng.choice([rng.integers(2, n), n])]
    return Trial(graph, parts, terminals, float(rng.choice(EPSILONS)))


def run_trial(seed):
    """Whether the protocol kept its promises, and whether it sent fewer edges than exactness."""
    case = trial(seed)
    sites = Sites.local(case.parts, seed)
    reduce(sites, case.terminals)
    exact_edges = sites.take_ledger().total.edges_sent
    result = reduce(sites, case.terminals, epsilon=case.epsilon)
    sent = sites.ledger.total.edges_sent
    kept = is_within(case.graph, case.terminals, result, case.epsilon)
    return kept and max(sent, exact_edges) <= case.graph.m, sent < exact_edges


def is_within(graph, terminals, result, epsilon):
    """Whether the result is within ε of the graph's Schur complement on the terminals."""
    with localcontext(prec=DIGITS):
        order = np.r_[np.setdiff1d(np.arange(graph.n), terminals), terminals].astype(int)
        exact, found = _weights(graph)[np.ix_(order, order)], _weights(result)
        while len(exact) > len(terminals):
            exact = _star_mesh(exact)
        slack = Decimal(epsilon) * exact
        return _is_semidefinite(slack + (found - exact)) and _is_semidefinite(slack - found + exact)


def _weights(graph):
    return np.frompyfunc(Decimal, 1, 1)(graph.adjacency().toarray())


def _star_mesh(weights):
    """Eliminate the first vertex. Only the part above the diagonal is read or kept right."""
    star, rest = weights[0, 1:], weights[1:, 1:]
    if pivot := star.sum():
        for i in np.flatnonzero(star):
            rest[i, i + 1 :] += star[i] / pivot * star[i + 1 :]
    return rest


def _is_semidefinite(weights):
    while len(weights) > 1:
        star = weights[0, 1:]
        if star.sum() <= 0 and star.any():
            return False
        weights = _star_mesh(weights)
    return True

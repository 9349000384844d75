import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from starmesh.graphs import assignment
from starmesh.graphs.graph import Edges, Graph
from starmesh.support.errors import InputError

RULES = {
    "sectors": lambda graph, points, sites, rng: assignment.by_sectors(graph, points, sites),
    "strips": lambda graph, points, sites, rng: assignment.by_strips(graph, points, sites),
    "random": lambda graph, points, sites, rng: assignment.at_random(graph, sites, rng),
    "metis": lambda graph, points, sites, rng: assignment.by_metis(graph, sites),
}


def star_into_last(n):
    """Each other vertex is the lower end of one edge, which shows who owns it."""
    return Graph.from_edges(n + 1, Edges.of(range(n), [n] * n))


def owned(parts):
    return [part.edges().sources.tolist() for part in parts]


@pytest.mark.parametrize("rule", RULES)
@given(st.integers(0, 2**32), st.integers(1, 40), st.sampled_from([1, 2, 3, 5, 10]))
def test_every_edge_goes_to_exactly_one_site(rule, seed, n, sites):
    rng = np.random.default_rng(seed)
    graph = Graph.from_edges(n, Edges.of(*rng.integers(n, size=(2, 3 * n)), rng.random(3 * n)))
    parts = RULES[rule](graph, rng.normal(size=(n, 2)), sites, rng)
    assert len(parts) == sites
    assert sum(part.m for part in parts) == graph.m
    total = sum(part.adjacency().toarray() for part in parts)
    np.testing.assert_array_equal(total, graph.adjacency().toarray())


def test_sectors_are_equal_angles():
    points = np.array([[1, -1], [1, 1], [-1, -1], [-1, 1], [1, -1e-300], [0, 0]], float)
    assert owned(assignment.by_sectors(star_into_last(5), points, 4)) == [[1], [3], [2], [0, 4]]


def test_ten_strips_are_five_in_two_bands():
    points = np.array([[x, -y] for x in range(5) for y in range(2)], float)
    parts = assignment.by_strips(Graph.from_edges(10, Edges.of(range(9), [9] * 9)), points, 10)
    assert owned(parts) == [[1], [0], [3], [2], [5], [4], [7], [6], [], [8]]
    with pytest.raises(InputError, match="multiple of 5"):
        assignment.by_strips(star_into_last(9), points, 7)


def test_metis_cuts_a_path_once():
    path = Graph.from_edges(100, Edges.of(range(99), range(1, 100)))
    left, right = assignment.by_metis(path, 2)
    assert len(np.intersect1d(left.touched(), right.touched())) == 1

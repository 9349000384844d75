import tracemalloc

import networkx as nx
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


def from_networkx(graph):
    graph = nx.convert_node_labels_to_integers(graph)
    return Graph.from_edges(len(graph), Edges.of(*zip(*graph.edges, strict=True)))


@pytest.mark.parametrize("graph", [nx.karate_club_graph(), nx.star_graph(40), nx.path_graph(9)])
@pytest.mark.parametrize("sites", [2, 8, 16, 33, 40, 100])
def test_metis_leaves_no_site_empty_while_there_are_edges(graph, sites):
    owner = assignment.metis_owners(from_networkx(graph), sites)
    assert len(set(owner)) == min(sites, graph.number_of_edges())


@pytest.mark.parametrize(("n", "sites"), [(300, 4), (479, 12), (480, 12), (2000, 12)])
def test_each_seed_gives_metis_a_partition_of_its_own(n, sites):
    graph = from_networkx(nx.random_regular_graph(4, n, seed=0))
    owners = [tuple(assignment.metis_owners(graph, sites, seed)) for seed in (0, 1, 2, 3, 1)]
    assert len(set(owners)) == 4
    assert owners[1] == owners[4]


def test_many_sites_need_no_more_memory_than_the_edges():
    n, sites = 100_000, 1000
    path = Graph.from_edges(n, Edges.of(range(n - 1), range(1, n)))
    edges, owner = path.edges(), np.arange(n - 1) % sites
    tracemalloc.start()
    parts = assignment.edges_per_site(edges, owner, sites)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 64 * n
    assert parts[7].sources.tolist() == list(range(7, n - 1, sites))


@pytest.mark.parametrize("owner", [[0, 2], [-1, 0], [0.5, 1], [0]])
def test_an_edge_without_a_site_is_refused(owner):
    with pytest.raises(InputError, match="site"):
        assignment.by_edge(star_into_last(2), np.array(owner), 2)

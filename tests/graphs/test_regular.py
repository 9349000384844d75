import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from topologies import to_networkx

from starmesh.graphs.regular import random_regular
from starmesh.support.errors import InputError, TooLargeError


def assert_regular(n, degree, seed):
    graph = random_regular(n, degree, np.random.default_rng(seed))
    matrix = graph.adjacency().toarray()
    assert (matrix == matrix.T).all()
    assert not matrix.diagonal().any()
    assert (np.count_nonzero(matrix, axis=1) == degree).all()
    assert (np.diff(graph.indices.reshape(n, degree)) > 0).all()
    assert nx.is_connected(to_networkx(graph))


def test_every_possible_degree_on_few_nodes():
    for n in range(1, 13):
        for degree in range(min(2, n - 1), n):
            if n * degree % 2 == 0:
                assert_regular(n, degree, seed=n)


@given(st.integers(13, 80), st.integers(2, 79), st.integers(0, 2**32))
def test_graphs_are_simple_regular_and_connected(n, degree, seed):
    assume(degree < n and n * degree % 2 == 0)
    assert_regular(n, degree, seed)


def test_second_eigenvalue_is_near_the_ramanujan_bound():
    graph = random_regular(600, 4, np.random.default_rng(0))
    assert np.linalg.eigvalsh(graph.adjacency().toarray())[-2] == pytest.approx(12**0.5, abs=0.1)


def test_all_seventy_cubic_graphs_on_six_vertices_occur():
    rng = np.random.default_rng(0)
    graphs = {random_regular(6, 3, rng).indices.tobytes() for _ in range(1500)}
    assert len(graphs) == 70


@pytest.mark.parametrize(
    ("n", "degree", "cause"),
    [(5, 3, "even degree"), (4, 4, "at most 3"), (6, 1, "at least 2"), (0, 0, "1 to")],
)
def test_impossible_degrees_are_refused(n, degree, cause):
    with pytest.raises(InputError, match=cause):
        random_regular(n, degree, np.random.default_rng(0))


def test_a_graph_beyond_memory_is_refused():
    with pytest.raises(TooLargeError):
        random_regular(2**30, 2**20, np.random.default_rng(0))

import numpy as np
import pytest
from oracles import dense_schur, random_graph

from starmesh.reduction.dynamic.walks import Walks
from starmesh.support.errors import TooLargeError


def test_the_paths_average_to_the_schur_complement_as_terminals_are_added():
    graph = random_graph(12, 25, seed=3)
    walks = Walks(graph, np.arange(12) < 5, 4000, np.random.default_rng(0))
    for vertex in 5, 6, 7:
        walks.add_terminal(vertex)
        kept = np.flatnonzero(walks.terminal)
        assert len(kept) < 12
        paths, found = walks.edges(), np.triu(graph.adjacency().toarray())
        found[paths.sources, paths.targets] += paths.weights
        exact = np.triu(dense_schur(graph, kept))
        assert found[np.ix_(kept, kept)] == pytest.approx(exact, rel=0.1, abs=0.01 * exact.max())


def test_too_many_walks_are_refused():
    with pytest.raises(TooLargeError, match="random walks"):
        Walks(random_graph(12, 25, seed=3), np.arange(12) < 5, 10**6, np.random.default_rng(0))

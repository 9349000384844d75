"""Connected networks of many shapes, for the CONGEST tests."""

import networkx as nx
import numpy as np
from hypothesis import strategies as st

from starmesh.graphs.graph import Edges, Graph
from starmesh.graphs.regular import random_regular


def regular(n, degree=4, seed=0):
    return random_regular(n, min(degree, n - 1), np.random.default_rng(seed))


def from_networkx(graph):
    graph = nx.convert_node_labels_to_integers(graph)
    ends = np.array(graph.edges, int).reshape(-1, 2)
    return Graph.from_edges(len(graph), Edges.of(*ends.T))


def to_networkx(graph):
    return nx.from_scipy_sparse_array(graph.adjacency())


SHAPES = {
    "regular": regular(300),
    "path": from_networkx(nx.path_graph(150)),
    "star": from_networkx(nx.star_graph(200)),
    "grid": from_networkx(nx.grid_2d_graph(12, 17)),
    "barbell": from_networkx(nx.barbell_graph(40, 30)),
    "scale-free": from_networkx(nx.barabasi_albert_graph(400, 2, seed=0)),
}


@st.composite
def connected_graphs(draw, most=40):
    """A random tree with some more edges, and its vertices in random order."""
    n = draw(st.integers(1, most))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    reach = draw(st.sampled_from([1, 3, n]))
    tree = [(v, rng.integers(max(v - reach, 0), v)) for v in range(1, n)]
    extra = rng.integers(n, size=(draw(st.integers(0, 2 * n)), 2))
    ends = rng.permutation(n)[np.vstack([np.array(tree, int).reshape(-1, 2), extra])]
    return Graph.from_edges(n, Edges.of(*ends.T))

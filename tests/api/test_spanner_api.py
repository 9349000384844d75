import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

from starmesh.api.spanners import spanner
from starmesh.support.errors import InputError


def test_labels_and_lengths_come_back():
    west = nx.Graph([("a", "b", {"km": 4.0}), ("b", "c", {"km": 4.0})])
    east = nx.Graph([("a", "c", {"km": 7.0}), ("c", "d", {"km": 1.0}), ("a", "b", {"km": 9.0})])
    pairs = [("a", "b"), ("b", "c"), ("a", "c")]
    loose = spanner([west, east], 1, pairs=pairs, weight="km")
    assert sorted(loose.graph.edges(data="km")) == [("a", "b", 4), ("b", "c", 4)]
    assert (loose.max_stretch, set(loose.graph)) == (1, set("abcd"))
    assert spanner([west, east], 0.9, pairs=pairs, weight="km").graph.number_of_edges() == 3


def test_a_matrix_gives_a_matrix_and_measuring_is_not_counted():
    clique = sp.csr_array(1 - np.eye(30))
    measured = spanner(clique, 1, sources=[0, 1], sites=3, method="cheapest")
    silent = spanner(clique, 1, sources=[0, 1], sites=3, method="cheapest", measure=False)
    assert (measured.graph.shape, measured.graph.nnz) == ((30, 30), 58)
    assert (measured.max_stretch, silent.max_stretch) == (1, None)
    assert measured.traffic == silent.traffic


def test_a_percentage_is_of_each_distance():
    roads = nx.Graph()
    roads.add_weighted_edges_from([("a", "b", 54), ("b", "c", 54), ("a", "c", 100)])
    loose, tight = (spanner(roads, stretch, terminals=[*roads]) for stretch in ("8%", "7.9%"))
    assert (loose.graph.number_of_edges(), loose.max_stretch, loose.total_length) == (2, 8, 108)
    assert (tight.graph.number_of_edges(), tight.max_stretch, tight.total_length) == (3, 0, 208)


def test_one_terminal_needs_no_edge():
    assert spanner(nx.path_graph(3), 0, terminals=[1]).graph.number_of_edges() == 0


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({}, "one of sources"),
        ({"sources": [0], "terminals": [0, 1]}, "one of sources"),
        ({"sources": [7]}, "source 7 is not in the graph"),
        ({"pairs": [0, 1]}, "each pair needs two"),
    ],
)
def test_bad_demands(keywords, cause):
    with pytest.raises(InputError, match=cause):
        spanner(nx.path_graph(3), 2, **keywords)

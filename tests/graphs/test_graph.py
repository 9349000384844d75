import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from starmesh.graphs.graph import Edges, Graph
from starmesh.support.errors import InputError

N = 9
rows = st.lists(st.tuples(st.integers(0, N - 1), st.integers(0, N - 1), st.integers(0, 5)))


def build(rows, parallel="sum"):
    return Graph.from_edges(N, Edges.of(*np.reshape(rows, (-1, 3)).T), parallel)


@given(rows, st.sampled_from([sum, min]))
def test_parallel_edges_merge_and_loops_go(rows, merge):
    groups = {}
    for u, v, weight in rows:
        if u != v and (weight or merge is min):
            groups.setdefault((min(u, v), max(u, v)), []).append(weight)
    graph = build(rows, merge.__name__)
    edges = graph.edges()
    found = list(zip(edges.sources, edges.targets, edges.weights, strict=True))
    assert found == [(*pair, merge(group)) for pair, group in sorted(groups.items())]
    dense = graph.adjacency().toarray()
    assert np.array_equal(dense, dense.T)
    assert np.array_equal(graph.strengths(), dense.sum(axis=1))


@given(rows, st.sets(st.integers(0, N - 1)))
def test_components_and_subgraphs_match_networkx(rows, chosen):
    graph = build(rows)
    dense = graph.adjacency().toarray()
    count, labels = graph.components()
    found = [set(np.flatnonzero(labels == label)) for label in range(count)]
    assert found == list(nx.connected_components(nx.from_numpy_array(dense)))
    vertices = np.array(sorted(chosen), np.int32)
    assert np.array_equal(
        graph.induced(vertices).adjacency().toarray(), dense[vertices][:, vertices]
    )


@pytest.mark.parametrize("row", [(0, N, 1), (-1, 0, 1), (0, 1, -1), (0, 1, np.nan), (0, 1, np.inf)])
def test_an_impossible_edge_is_named(row):
    with pytest.raises(InputError, match=f"edge {row[0]}-{row[1]}"):
        build([row])

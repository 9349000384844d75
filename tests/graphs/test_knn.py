import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from starmesh.graphs import knn
from starmesh.support.errors import InputError, TooLargeError


def mutual_by_sorting(points, k):
    squared = sum((axis[:, None] - axis) ** 2 for axis in points.T)
    near = np.zeros(squared.shape, bool)
    np.put_along_axis(near, np.argsort(squared, kind="stable")[:, :k], True, axis=1)
    return near & near.T & ~np.eye(len(points), dtype=bool), squared


@pytest.mark.parametrize("method", [knn.rows_by_tree, knn.rows_by_scan])
@given(
    seed=st.integers(0, 2**32),
    n=st.sampled_from([1, 2, 7, 60, 300, 700]),
    dimensions=st.integers(1, 5),
    values=st.sampled_from([1, 2, 5, 1000]),  # few values make many ties and repeated points
    scale=st.sampled_from([1.0, 0.1, 1e-9, 1e9]),
    share=st.floats(0, 1),
)
def test_rows_match_a_full_sort(method, seed, n, dimensions, values, scale, share):
    points = np.random.default_rng(seed).integers(values, size=(n, dimensions)) * scale
    k = max(1, round(share * n))
    mutual, squared = mutual_by_sorting(points, k)
    indptr, indices, distances = method(points, k)
    np.testing.assert_array_equal(np.diff(indptr), mutual.sum(axis=1))
    np.testing.assert_array_equal(indices, np.nonzero(mutual)[1])
    np.testing.assert_array_equal(distances, squared[mutual])


@pytest.mark.parametrize(
    ("similarity", "weight"), [("gaussian", np.exp(-4 / 18)), ("reciprocal", np.exp(-0.25 / 18))]
)
def test_kernels(similarity, weight):
    graph = knn.mutual_knn(np.array([[0.0], [2.0]]), 2, 3.0, similarity)
    assert graph.weights == pytest.approx([weight, weight], rel=1e-15)


def test_a_weight_that_underflows_is_no_edge():
    graph = knn.mutual_knn(np.array([[0.0], [0.0], [1e-3], [1.0]]), 4, 1.0, "reciprocal")
    edges = graph.edges()
    assert list(zip(edges.sources, edges.targets, strict=True)) == [(0, 3), (1, 3), (2, 3)]


@pytest.mark.parametrize(
    ("points", "k", "sigma", "message"),
    [
        ([[0.0], [np.nan]], 1, 1, "finite"),
        ([[0.0], [1.0]], 3, 1, "k must be"),
        ([[0.0], [1.0]], 2, 0, "sigma"),
    ],
)
def test_bad_input(points, k, sigma, message):
    with pytest.raises(InputError, match=message):
        knn.mutual_knn(np.array(points), k, sigma, "gaussian")


def test_a_graph_that_cannot_fit_is_refused():
    with pytest.raises(TooLargeError, match="smaller k"):
        knn.mutual_knn(np.zeros((2_000_000, 1)), 2_000_000, 1, "gaussian")
